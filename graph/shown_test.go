package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Block u.u is blocked, so the engine has planned neither p.late nor terraform_data.late.
const behindABlocker = `
resource "u" "u" { count = a.a.x }
resource "p" "late" {
  depends_on = [u.u]
  text       = "hunter"
  number     = 2
  on         = true
  tags       = { hunter = "hunter" }
  login { password = "hunter" }
}
data "p" "late" {
  depends_on = [u.u]
  text       = "hunter"
}
resource "terraform_data" "late" {
  depends_on = [u.u]
  input      = { open = "k", closed = p.late.text }
}
resource "terraform_data" "stored" {}
resource "terraform_data" "seed" { input = { password = "hunter" } }
resource "p" "planned" { login = terraform_data.seed.output }
resource "p" "open" {
  for_each = toset(["k"])
  text     = p.late.text
}
resource "p" "closed" { for_each = toset([p.late.text]) }
`

const plannedBeforeIt = `{"resource_changes": [
{"mode": "managed", "type": "a", "name": "a", "change": {"actions": ["create"], "after": {"name": "n"}, "after_unknown": {"x": true}}},
{"mode": "managed", "type": "p", "name": "planned", "change": {"actions": ["create"], "after": {}, "after_unknown": {"login": true}}},
{"mode": "managed", "type": "terraform_data", "name": "seed", "change": {"actions": ["create"], "after": {}, "after_unknown": {"output": true}}},
{"mode": "managed", "type": "terraform_data", "name": "stored", "change": {"actions": ["no-op"],
  "after": {"output": {"open": "k", "closed": "hunter"}}, "after_sensitive": {"input": {"closed": true}}}}],
"prior_state": {"values": {"root_module": {"resources": [{"mode": "managed", "type": "w", "name": "old", "index": "kept", "values": {}}]}}}}`

func viewBehindABlocker(t *testing.T, files map[string]string, modules ...string) *View {
	t.Helper()
	values, err := plan.Decode([]byte(plannedBeforeIt))
	if err != nil {
		t.Fatal(err)
	}
	files["main.tf"] += behindABlocker
	return open(t, files, modules...).View(Facts{Values: values.As(plan.FullPlan), Failed: []Node{{Name: "u.u"}}})
}

func predictedOf(v *View, name string) string {
	var found []string
	for _, c := range v.Predicted() {
		if c.Addr.Name == name {
			found = append(found, strings.Replace(c.Addr.String(), name, "", 1))
		}
	}
	return strings.Join(found, " ")
}

func TestAKeyIsPredictedOnlyIfItCannotBeSensitive(t *testing.T) {
	for argument, want := range map[string]string{
		`for_each = toset([p.late.text])`:                                `[*]`,
		`for_each = toset([data.p.late.text])`:                           `[*]`,
		`for_each = toset([p.late.login[0].password])`:                   `[*]`,
		`for_each = toset([p.planned.login.password])`:                   `[*]`,
		`for_each = p.late.tags`:                                         `[*]`,
		`for_each = { for k in ["a", "b"] : "${k}${p.late.text}" => 1 }`: `[*]`,
		`for_each = toset(split("n", upper(p.late.text)))`:               `[*]`,
		`for_each = merge(p.late.tags, { k = 1 })`:                       `[*]`,
		`for_each = toset([{ hunter = "hunter" }[p.late.text]])`:         `[*]`,
		`for_each = toset([a.a.x ? p.late.text : p.late.text])`:          `[*]`,
		`for_each = toset([terraform_data.late.output.closed])`:          `[*]`,
		`for_each = toset([terraform_data.late.input.closed])`:           `[*]`,
		`for_each = toset([terraform_data.stored.output.closed])`:        `[*]`,
		`for_each = toset(keys(p.closed))`:                               `[*]`,
		`for_each = p.closed`:                                            `[*]`,
		`count = p.late.number`:                                          `[*]`,
		`count = p.late.on ? 0 : 1`:                                      `[*]`,
		`count = contains([p.late.text], "hunter") ? 1 : 0`:              `[*]`,
		`count = can(regex("^h", p.late.text)) ? 1 : 0`:                  `[*]`,
		`for_each = { k = p.late.text }`:                                 `["k"]`,
		`for_each = tomap({ k = p.late.text })`:                          `["k"]`,
		`for_each = merge({ k = p.late.text }, {})`:                      `["k"]`,
		`for_each = toset([terraform_data.late.output.open])`:            `["k"]`,
		`for_each = toset([terraform_data.stored.output.open])`:          `["k"]`,
		`for_each = toset(keys(p.open))`:                                 `["k"]`,
		`for_each = { for k, v in p.open : k => v.text }`:                `["k"]`,
		`for_each = toset([a.a.name])`:                                   `["n"]`,
		`for_each = toset([nonsensitive(p.late.text)])`:                  `["hunter"]`,
		`count = length(values(p.open)[*].text)`:                         `[0]`,
	} {
		v := viewBehindABlocker(t, map[string]string{"main.tf": "resource \"w\" \"w\" {\n depends_on = [u.u]\n" + argument + "\n}"})
		if got := predictedOf(v, "w.w"); got != want {
			t.Errorf("%s gives %s, want %s", argument, got, want)
		}
		if slices.ContainsFunc(v.Hidden(nil), func(b record.Blocker) bool { return b.Flaw != nil }) {
			t.Errorf("%s is refused", argument)
		}
	}
}

func TestAKeyInTheStateShowsAndKeepsItsObject(t *testing.T) {
	v := viewBehindABlocker(t, map[string]string{"main.tf": `resource "w" "old" { for_each = toset(["kept", p.late.text]) }`})
	for _, c := range v.Predicted() {
		if c.MayBeDeleted || c.Destroys() {
			t.Errorf("%s is expected to go", c.Addr)
		}
	}
	if got := predictedOf(v, "w.old"); !strings.Contains(got, `["kept"]`) || !strings.Contains(got, "[*]") || strings.Contains(got, "hunter") {
		t.Errorf("predicted %s, want the old key and [*]", got)
	}
}

func TestNoAnswerHoldsAPrivateKey(t *testing.T) {
	v := viewBehindABlocker(t, map[string]string{
		"main.tf": `
module "m" {
  for_each = toset(["${p.late.text}1", "${p.late.text}2"])
  name     = each.key
}
resource "w" "outer" { count = length(module.m["hunter1"].found) }`,
		"m/main.tf": `
variable "name" {}
resource "w" "named" {
  for_each = toset([var.name])
  manifest = { kind = "K" }
  lifecycle {
    precondition { condition = var.name != "hunter2" }
  }
}
data "w" "lookup" {
  for_each = w.named
  id       = each.value.id
}
resource "w" "inner" { count = length(w.named[var.name].id) }
output "found" { value = data.w.lookup[var.name].ids }`,
	}, "m")
	var answers, waits []string
	reported := v.Trace(record.Blocker{Kind: record.UnknownKeys}, Node{Name: "u.u"})
	for _, b := range append(reported, v.Hidden(reported)...) {
		for _, s := range b.Prerequisites {
			waits = append(waits, fmt.Sprintf("%s < %s", b.Addr, s.Addr))
			answers = append(answers, fmt.Sprint(s.Path))
		}
	}
	slices.Sort(waits)
	if got, want := strings.Join(waits, "; "), "module.m[*].w.inner < module.m[*].w.named[*]; u.u < a.a; w.outer < module.m[*].w.named[*]"; got != want {
		t.Errorf("the waits are %s, want %s", got, want)
	}
	blocks := v.Blocks(Node{Path: "m", Name: "w.named"})
	documents := v.Documents([]string{"manifest"}, func(Field) bool { return true })
	if got := fmt.Sprint(blocks, v.Pending(blocks[0]), len(documents), documents[0].Addr); got != "[module.m[*].w.named] [module.m[*].w.named[*]] 1 module.m[*].w.named[*]" {
		t.Errorf("the blocks, their pending instances and their documents are %s", got)
	}
	if got := predictedOf(v, "w.named"); got != "module.m[*].[*]" {
		t.Errorf("predicted %s, want one entry with no key", got)
	}
	if !slices.ContainsFunc(v.Predicted(), func(c *plan.Change) bool { return c.FailsAt != "" }) {
		t.Error("the false precondition is not found")
	}
	for _, answer := range answers {
		if strings.Contains(answer, "hunter") {
			t.Errorf("a path holds a key: %s", answer)
		}
	}
}

func TestAForecastIsInDoubtWhereAHiddenKeyWouldWidenIt(t *testing.T) {
	for count, want := range map[string]record.Confidence{`w.w[p.late.text].x`: record.Possible, `sum(values(w.w)[*].x)`: record.Likely} {
		v := viewBehindABlocker(t, map[string]string{"main.tf": `resource "w" "w" { for_each = toset(["k", p.late.text]) }` + "\nresource \"w\" \"user\" { count = " + count + " }"})
		for _, b := range v.Advanced(v.Values()).Hidden(nil) {
			if b.Addr.Name == "w.user" {
				if s := b.Prerequisites[0]; len(b.Prerequisites) != 1 || s.Addr.Key != addr.AnyKey || s.Confidence != want {
					t.Errorf("%s waits for %v, want w.w[*] with doubt %d", count, b.Prerequisites, want)
				}
				count = ""
			}
		}
		if count != "" {
			t.Errorf("%s is no blocker", count)
		}
	}
}

func TestTheStateOfAnOldEngineGivesNoKeyUntilAPlanHasAcceptedIt(t *testing.T) {
	state, err := plan.Decode([]byte(`{"values": {"root_module": {"resources": [
		{"mode": "managed", "type": "p", "name": "p", "values": {"result": "hunter"}, "sensitive_values": {}},
		{"mode": "data", "type": "p", "name": "p", "values": {"result": "hunter"}, "sensitive_values": {}}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"p.p.result", "data.p.p.result"} {
		g := open(t, map[string]string{
			"main.tf":   "resource \"p\" \"p\" {}\ndata \"p\" \"p\" {}\nmodule \"m\" { for_each = toset([" + key + "]) }",
			"m/main.tf": `resource "w" "w" {}`,
		}, "m")
		g.rules = Rules{}
		v, n := g.View(Facts{Values: state}), Node{Path: "m", Name: "w.w"}
		if got := fmt.Sprint(v.Blocks(n), v.WithValues(state).Blocks(n)); got != `[module.m[*].w.w] [module.m["hunter"].w.w]` {
			t.Errorf("%s gives %s, want a key only after the plan", key, got)
		}
	}
}
