package graph

import (
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

func TestAUUIDIsFollowedToItsUsers(t *testing.T) {
	const (
		apps     = "locals {\ntoken = uuid()\napps = { web = { token = local.token } }\n}\n"
		user     = `resource "t" "user" { v = local.text }` + "\n"
		call     = "module \"m\" {\nsource = \"./m\"\nv = each.value.token\nfor_each = "
		inModule = `module.m["web"].t.user`
	)
	rendering := func(name, variables string) string {
		return user + "variable \"any\" {}\n" + `locals { text = templatefile("${path.module}/` + name + `", ` + variables + `) }`
	}
	for name, c := range map[string]struct{ text, user, want string }{
		"each.value":            {apps + "resource \"t\" \"user\" {\nfor_each = local.apps\nv = each.value\n}", `t.user["web"]`, "local.token"},
		"only each.key":         {apps + "resource \"t\" \"user\" {\nfor_each = local.apps\nv = each.key\n}", `t.user["web"]`, ""},
		"a module's each.value": {apps + call + "local.apps\n}", inModule, "local.token"},
		"in a call's for_each":  {call + "{ web = { token = uuid() } }\n}", inModule, `module.m["web"].var.v`},
		"a data source's each.value": {
			apps + user + "data \"d\" \"d\" {\nfor_each = local.apps\nv = each.value\n}\nlocals { text = data.d.d }", "t.user", "local.token",
		},
		"a template":                   {rendering("fresh.tpl", "{ names = [1] }"), "t.user", "local.text"},
		"a template of a variable":     {rendering("fresh.tpl", "{ names = var.any }"), "t.user", "local.text"},
		"a template of some variables": {rendering("fresh.tpl", "var.any"), "t.user", "local.text"},
		"a template that has the word": {rendering("steady.tpl", "{}"), "t.user", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := open(t, map[string]string{
				"main.tf":    c.text,
				"m/main.tf":  "variable \"v\" {}\n" + `resource "t" "user" { v = var.v }`,
				"fresh.tpl":  "${timestamp()} %{ for name in names }${uuid()}%{ endfor }",
				"steady.tpl": "uuid() ${timestamp()}",
			}, "m")
			a, err := addr.Parse(c.user)
			if err != nil {
				t.Fatal(err)
			}
			if got := addr.List(g.FreshValues(a, plan.Create)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
