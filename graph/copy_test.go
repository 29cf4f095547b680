package graph

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

func copyOf(t *testing.T, files map[string]string, blocked string, existing []string, modules ...string) *TrialCopy {
	t.Helper()
	var objects []*plan.Object
	for _, text := range existing {
		a, err := addr.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, &plan.Object{Addr: a, Values: []byte(`{"id":"old"}`)})
	}
	v := open(t, files, modules...).View(Facts{Values: plan.New(planned(t).Changes, objects).As(plan.FullPlan), Failed: []Node{{Name: blocked}}})
	filled, err := v.Copy(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range filled.Files {
		_, diags := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
		if strings.HasSuffix(name, ".json") {
			_, diags = hcljson.Parse(content, name)
		}
		if diags.HasErrors() {
			t.Fatalf("%v in\n%s", diags, content)
		}
	}
	return filled
}

func TestTheKeysThatACopyGets(t *testing.T) {
	const unknown, standIn = "jsondecode(timestamp())", `"tfstage-stand-in" = `
	for name, tc := range map[string]struct {
		argument string
		existing []string
		want     string
	}{
		"keys that can be told":         {argument: `for_each = try({ k = { port = 22, from = a.a.x } }, {})`, want: `{"k" = {"from" = ` + unknown + `, "port" = 22}}`},
		"what each element has":         {argument: `for_each = { (a.a.x) = { port = 22, n = 1 }, (a.b.x) = { port = 22, n = 2 } }`, want: `{` + standIn + `{"n" = 1, "port" = 22}, "tfstage-stand-in-1" = {"n" = 2, "port" = 22}}`},
		"elements that look alike":      {argument: `for_each = { (a.a.x) = 1, (a.b.x) = 1 }`, want: `{` + standIn + `1}`},
		"a count with known entries":    {argument: `count = length(concat([1, 2], a.a.x, [3]))`, want: "4"},
		"no key from a secret entry":    {argument: `for_each = toset(flatten([for x in a.a.x : sensitive([upper("secret")])]))`, want: ""},
		"told keys beside a new one":    {argument: `for_each = merge({ k = 1 }, { (a.a.x) = 2 })`, existing: []string{`u.u["k"]`, `u.u["old"]`}, want: `{"k" = 1, ` + standIn + `2}`},
		"a set with a new element":      {argument: `for_each = toset(["k", a.a.x])`, want: `{"k" = "k", ` + standIn + unknown + `}`},
		"a filter keeps what it may":    {argument: `for_each = { for k in ["k", "l"] : k => 1 if a.a.x == k }`, existing: []string{`u.u["k"]`, `u.u["old"]`}, want: `{"k" = 1, ` + standIn + `1}`},
		"any key may stay":              {argument: `for_each = toset(split(",", a.a.x))`, existing: []string{`u.u["old"]`}, want: `{"old" = `},
		"a count that may grow":         {argument: `count = length(a.a.x)`, existing: []string{"u.u[0]", "u.u[1]"}, want: "3"},
		"an id is never empty":          {argument: `count = w.w.id != "" ? 2 : 0`, existing: []string{"u.u[2]"}, want: "2"},
		"a switch that is on":           {argument: `count = a.a.x ? 1 : 0`, existing: []string{"u.u[0]"}, want: "1"},
		"a reference keeps its type":    {argument: `for_each = { (a.a.x) = a.b.name }`, want: `{` + standIn + `a.b.name}`},
		"a secret is not written":       {argument: `for_each = { (a.a.x) = sensitive(upper("secret")) }`, want: `{` + standIn + `sensitive(jsondecode(var.tfstage_secrets)[0])}`},
		"nor one in a branch":           {argument: `for_each = a.a.x ? sensitive({ k = upper("secret") }) : {}`, want: `{` + standIn + `jsondecode(var.tfstage_secrets)[0]}`},
		"nor a count that tells of one": {argument: `count = a.a.x ? sensitive(3) : 4`, want: "1"},
		"text stays text":               {argument: `for_each = { (a.a.x) = "$${a}\n\"" }`, want: `{` + standIn + `"$${a}\n\""}`},
	} {
		t.Run(name, func(t *testing.T) {
			filled := copyOf(t, map[string]string{"main.tf": "resource \"u\" \"u\" {\n" + tc.argument + "\n}\nresource \"w\" \"w\" {}"}, "u.u", tc.existing)
			content := string(filled.Files["main.tf"])
			if _, keys, _ := strings.Cut(content, "== 1 ? "); !strings.HasPrefix(keys, tc.want) || strings.Contains(content, "SECRET") {
				t.Errorf("want the keys %s in\n%s", tc.want, content)
			}
		})
	}
}

func TestACopyGetsTheArgumentsThatOnlyTheKeysHide(t *testing.T) {
	filled := copyOf(t, map[string]string{"main.tf": `locals { rules = [for id in distinct([a.a.x]) : { port = 22, from = id }] }
resource "u" "u" {
  count = length(local.rules)
  port  = lookup(local.rules[count.index], "port", 0)
  from  = local.rules[count.index].from
  later = lookup({ port = local.rules[count.index].port, other = a.b.x }, "port", 0)
  text  = <<-END
    port ${local.rules[count.index].port}
  END
}`}, "u.u", nil)
	if content := string(filled.Files["main.tf"]); strings.Count(content, "== 1 ? [22] :") != 1 || !strings.Contains(content, `== 1 ? ["port 22\n"] :`) || strings.Count(content, ": null]") != 4 {
		t.Errorf("want the count, the element, the port and the text alone filled in\n%s", content)
	}
}

func TestACopyTellsTheOriginalsAddressesAndLines(t *testing.T) {
	filled := copyOf(t, map[string]string{
		"main.tf":        "\ufeffmodule \"m\" {\r\n  source = \"./m\"\r\n  count  = length(a.a.x)\r\n}\r\nlocals { last = 1 }\r\n",
		"m/data.tf":      `data "d" "one" { name = "n" }`,
		"m/more.tf.json": `{"data": {"d": {"two": {}}}, "resource": {"u": {"u": {"for_each": "${toset([\"\u00e9\", data.d.one.x])}", "name": "\"${each.key}\""}}}}`,
	}, "module.m", []string{`module.m[0].u.u["é"]`}, "m")
	for inCopy, want := range map[string]struct {
		original string
		presence plan.Presence
	}{
		`module.m[0].u.u["é"]`:                {`module.m[0].u.u["é"]`, plan.IfKeyRemains},
		`module.m[1].u.u["tfstage-stand-in"]`: {`module.m[*].u.u[*]`, plan.Perhaps},
		`a.a`:                                 {`a.a`, plan.Certain},
	} {
		a, _ := addr.Parse(inCopy)
		if original, presence := filled.Original(a); original.String() != want.original || presence != want.presence {
			t.Errorf("%s is %s, with presence %d; want %v", inCopy, original, presence, want)
		}
	}
	before, _, _ := strings.Cut(string(filled.Files["main.tf"]), "locals { last")
	if line, text := filled.Line("main.tf", strings.Count(before, "\n")+1); line != 5 || text != "locals { last = 1 }" {
		t.Errorf("the locals are at line %d, %q", line, text)
	}
	if deferred := strings.Count(string(filled.Files["m/data.tf"])+string(filled.Files["m/more.tf.json"]), "terraform_data.tfstage_wait"); deferred != 2 {
		t.Errorf("%d data sources wait in an instance that may never exist, want 2", deferred)
	}
}

func TestACopyLeavesOutWhatCouldDoHarm(t *testing.T) {
	filled := copyOf(t, map[string]string{
		"main.tf": `module "m" {
  source = "./m"
  count  = length(a.a.x)
}
provider "behind" { host = module.m[0].host }
provider "waiting" { host = a.b.x }
provider "set" { tag = "${a.b.name} ${timestamp()}" }`,
		"m/main.tf": `ephemeral "e" "token" {}`,
	}, "module.m", nil, "m")
	if got := filled.UnsetProviders; len(got) != 2 || got[0].Name != "provider.behind" || got[1].Name != "provider.waiting" {
		t.Errorf("it leaves out the providers %v", got)
	}
	if !filled.UnsafeCalls[Node{Name: "module.m"}] || !strings.Contains(string(filled.Files["main.tf"]), "== 1 ? 0 :") {
		t.Errorf("the module has an instance in\n%s", filled.Files["main.tf"])
	}
}
