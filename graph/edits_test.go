package graph

import (
	"errors"
	"strings"
	"testing"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// firstEdit returns the files with the best edit for the keys of t.keyed, or nothing.
func firstEdit(t *testing.T, text string) string {
	t.Helper()
	blocked := Node{Name: "t.keyed"}
	// The files are the user's own only outside the folder that init fills.
	root := open(t, map[string]string{"main.tf": text}).deps.Resolve(".")
	g := Open(root, t.TempDir(), "default", Dialect{Rules: Rules{Refines: true}})
	v := g.View(Facts{Values: planned(t).As(plan.FullPlan), Failed: []Node{blocked}})
	t.Cleanup(func() {
		if err := errors.Join(g.InternalErrors()...); err != nil {
			t.Error(err)
		}
	})
	b := v.Trace(record.Blocker{Kind: record.UnknownKeys}, blocked)[0]
	for e := range v.Edits(b, b.Prerequisites[0], nil) {
		return string(e.Files["main.tf"])
	}
	return ""
}

func TestEditsOfKeys(t *testing.T) {
	const (
		named = `locals { all = { p = a.a, q = a.b } }` + "\n"
		loop  = named + `resource "t" "keyed" { for_each = toset([for one in local.all : one.x]) }` + "\n"
		two   = `resource "t" "keyed" { for_each = toset([a.a.x, a.b.x]) }` + "\n"
	)
	for name, c := range map[string]struct{ text, want string }{
		"two computed keys": {
			`resource "t" "keyed" { for_each = { (a.a.x) = 1, (a.b.x) = 2 } }`, "{ a = 1, b = 2 }\n\n  depends_on = [a.a, a.b]",
		},
		"an empty local":    {`locals { none = "" }` + "\n" + `resource "t" "keyed" { count = length(compact([local.none, a.a.id])) }`, ""},
		"an optional local": {`locals { some = "s" }` + "\n" + `resource "t" "keyed" { count = length(compact([local.some, a.a.id])) }`, ""},
		"the same id twice": {`resource "t" "keyed" { count = length(distinct([a.a.id, a.a.id])) }`, ""},
		"what may be equal": {`resource "t" "keyed" { count = length(distinct([a.a.x, a.b.x])) }`, ""},
		"lookup()":          {two + `resource "t" "user" { v = lookup(t.keyed, a.a.x, { id = "none" }).id }`, ""},
		"lookup in a local": {two + `locals { keyed = t.keyed }` + "\n" + `output "o" { value = local.keyed[a.a.x].id }`, ""},
		"lookup in a dynamic block": {
			two + "resource \"t\" \"user\" {\ndynamic \"d\" {\nfor_each = [a.a.x]\ncontent { v = t.keyed[d.value].id }\n}\n}", "",
		},
		"a computed key":        {`resource "t" "keyed" { for_each = { (a.a.x) = 1, b = 2 } }`, `{ a = 1, b = 2 }`},
		"empty elements":        {`resource "t" "keyed" { count = length(distinct(compact([a.a.id, "", a.b.id]))) }`, `length([a.a.id, a.b.id])`},
		"lookup by a reference": {two + `output "o" { value = t.keyed[a.b.x].id }`, `t.keyed["b"].id`},
		"lookup by an element":  {loop + `output "o" { value = t.keyed[local.all["p"].x] }`, `t.keyed["p"]`},
		"lookup in a loop": {
			loop + `output "o" { value = [for e in local.all : t.keyed[e.x]] }`, `[for key, e in local.all : t.keyed[key]]`,
		},
		"lookup in another loop": {loop + `output "o" { value = [for e in [a.a] : t.keyed[e.x]] }`, ""},
		"lookup by each.value": {
			loop + "resource \"t\" \"user\" {\nfor_each = local.all\nv = t.keyed[each.value.x].id\n}", `v = t.keyed[each.key].id`,
		},
		"lookup in a block that follows": {
			two + `resource "t" "next" { for_each = t.keyed }` + "\n" + `output "o" { value = t.next[a.a.x] }`, `t.next["a"]`,
		},
		"a block with the same set": {
			two + "resource \"t\" \"twin\" {\nfor_each = toset([a.a.x, a.b.x])\nv = [each.key, t.keyed[each.key].id]\n}",
			"for_each = { a = a.a.x, b = a.b.x }\nv = [each.value, t.keyed[each.key].id]",
		},
		"a next level that reads its own key": {
			two + "resource \"t\" \"next\" {\nfor_each = toset([for k in t.keyed : k.id])\nv = each.key\n}", `{ a = a.a.x, b = a.b.x }`,
		},
		"a name from the key":      {two + "resource \"t\" \"next\" {\nfor_each = t.keyed\nname = \"${each.key}${a.c.x}\"\n}", ""},
		"the keys as an argument":  {two + `resource "t" "list" { ids = keys(t.keyed) }`, ""},
		"the count as an argument": {two + `resource "t" "list" { size = length(t.keyed) }`, `{ a = a.a.x, b = a.b.x }`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := firstEdit(t, c.text); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("want an edit with %q, got:\n%s", c.want, got)
			}
		})
	}
}
