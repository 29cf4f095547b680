package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tfstage/internal/model/bug"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Resources a.a, a.b and a.c are planned, each with an unknown "x" and "id", and a known "name".
func planned(t *testing.T) *plan.Plan {
	t.Helper()
	var changes []string
	for _, name := range []string{"a", "b", "c"} {
		changes = append(changes, fmt.Sprintf(`{"mode":"managed","type":"a","name":%q,"change":{"actions":["create"],"after":{"name":"n"},"after_unknown":{"x":true,"id":true}}}`, name))
	}
	values, err := plan.Decode([]byte(`{"resource_changes":[` + strings.Join(changes, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func open(t *testing.T, files map[string]string, modules ...string) *Graph {
	t.Helper()
	type record struct{ Key, Dir string }
	var manifest struct{ Modules []record }
	for _, key := range modules {
		manifest.Modules = append(manifest.Modules, record{key, key})
	}
	text, _ := json.Marshal(manifest)
	dir := t.TempDir()
	files["modules/modules.json"] = string(text)
	files["main.tf"] += "\nresource \"a\" \"a\" {}\nresource \"a\" \"b\" {}\nresource \"a\" \"c\" {}\n"
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return openDir(t, dir)
}

// openDir fails the test if any question about the configuration meets a panic.
func openDir(t *testing.T, dir string) *Graph {
	g := Open(dir, dir, "default", Dialect{Rules: Rules{Refines: true, ShortCircuits: true, PreciseTry: true}})
	t.Cleanup(func() {
		for _, err := range g.InternalErrors() {
			if fault := (*bug.Error)(nil); errors.As(err, &fault) {
				t.Errorf("%v\n%s", fault, fault.Stack)
			}
		}
	})
	return g
}

// trace prints the sources of block u.u, with "?" after a doubtful one and "~" after one found by reference.
func trace(t *testing.T, g *Graph) (string, *View) {
	t.Helper()
	blocked := []Node{{Name: "u.u"}}
	v := g.View(Facts{Values: planned(t).As(plan.FullPlan), Failed: blocked})
	var prerequisites []string
	reported := v.Trace(record.Blocker{Kind: record.UnknownKeys}, blocked...)
	for _, b := range append(reported, v.Hidden(reported)...) {
		for _, s := range b.Prerequisites {
			name := strings.TrimPrefix(s.Addr.Name, "a.")
			if s.ByReference {
				name += "~"
			} else if s.Confidence != record.Sure {
				name += "?"
			}
			if !b.Expected || !slices.Contains(prerequisites, name) {
				prerequisites = append(prerequisites, name)
			}
		}
	}
	return strings.Join(prerequisites, " "), v
}

// The engine tests use terraform_data, whose results can be told in advance. These cannot.
func TestSourcesOfValuesThatCannotBeForeseen(t *testing.T) {
	for keys, want := range map[string]string{
		`{ for z in a.a.x : z => a.b.x }`:                                            "a",
		`{ for z in a.a.x : "${z}${a.b.x}" => a.c.x }`:                               "a b?",
		`{ for p in flatten([for z in a.a.x : [{ k = z, v = a.b.x }]]) : p.k => p }`: "a",
		`merge(a.a.x, { k = a.b.x })`:                                                "a",
		`merge([for z in a.a.x : { (z) = a.b.x }]...)`:                               "a",
		`toset(keys(zipmap(a.a.x, [a.b.x])))`:                                        "a",
		`toset(concat(a.a.x, [a.b.x]))`:                                              "a b",
		`a.a.x ? { k = a.b.x } : {}`:                                                 "a",
		`a.a.x ? a.b.x : a.c.x`:                                                      "a b? c?",
		`toset(range(a.a.x ? length(a.b.x) : 1))`:                                    "a? b?",
		`a.a.name == "n" ? a.b.x : a.c.x`:                                            "b",
		`{ for k in ["k"] : k => 1 if(false && a.a.x) || a.b.x }`:                    "b",
		`{ for k in ["k"] : k => 1 if "id-${a.a.x}" != "" && a.b.x }`:                "b",
		`lookup({ k = { v = a.b.x } }, a.a.x, {})`:                                   "a",
		`try({ k = a.a.x }.other, a.b.x, a.c.x)`:                                     "b",
		`provider::p::f({ k = a.a.x })`:                                              "a",
		`try({ (a.a.x) = a.b.x }["k"], {})`:                                          "a b?",
		`newer_builtin(a.a.name) ? a.b.x : a.c.x`:                                    "b? c?",
		`future.t.n.result`:                                                          "c",
		`{ k = a.a.x }`:                                                              "a~",
	} {
		if got, _ := trace(t, open(t, map[string]string{"main.tf": "future \"t\" \"n\" { input = a.c.x }\nresource \"u\" \"u\" {\n for_each = " + keys + "\n}"})); got != want {
			t.Errorf("%s waits for %q, want %q", keys, got, want)
		}
	}
}

func TestPastALimitTheAnswerIsByReference(t *testing.T) {
	var chain strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&chain, "l%d = local.l%d\n", i, i+1)
	}
	for name, config := range map[string]string{
		"nested expressions": "locals {\n" + chain.String() + "l20000 = a.a.x\n}",
		"instances":          "resource \"v\" \"v\" { count = 1e9 + 0 * length([u.u]) }\nlocals { l0 = length(v.v) + a.a.x }",
	} {
		got, v := trace(t, open(t, map[string]string{"main.tf": config + "\nresource \"u\" \"u\" { count = local.l0 }"}))
		if err := v.Degraded(); got != "a~" || err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: sources %q and error %v, want a~ and the limit named", name, got, err)
		}
	}
}

func TestValuesThatDoubleAtEachStepStayCheap(t *testing.T) {
	config := "resource \"u\" \"u\" { count = length(try(local.l0, [])) }\nlocals {\nl60 = a.a.x\n"
	for i := range 60 {
		config += fmt.Sprintf("l%d = a.b.x ? [local.l%d, local.l%[2]d] : local.l%[2]d\n", i, i+1)
	}
	if got, _ := trace(t, open(t, map[string]string{"main.tf": config + "}"})); got != "b a?" {
		t.Errorf("sources %q, want b a?", got)
	}
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	for want, g := range map[string]*Graph{
		"larger than 32 MiB": open(t, map[string]string{"big.tf": strings.Repeat(" ", 33<<20)}),
		"more than 100 deep": open(t, map[string]string{}, strings.Repeat("m.", 100)+"m"),
		"cannot parse":       open(t, map[string]string{"new.tf": "syntax from the future"}),
	} {
		if trace(t, g); g.Err() == nil || !strings.Contains(g.Err().Error(), want) {
			t.Errorf("error %v, want one that says %q", g.Err(), want)
		}
	}
}

func TestAModuleThatNoTraceEntersIsNotParsed(t *testing.T) {
	g := open(t, map[string]string{
		"main.tf":       "module \"aside\" { input = a.b.x }\nmodule \"below\" { input = u.u }\nresource \"u\" \"u\" { count = a.a.x }",
		"aside/main.tf": "not even HCL {", "below/main.tf": "variable \"input\" {}\nresource \"v\" \"v\" { count = length(var.input) }",
	}, "aside", "below")
	if got, _ := trace(t, g); got != "a" || g.HasDerivedProviders() || g.Err() != nil {
		t.Errorf("sources %q and error %v, want a and none", got, g.Err())
	}
}

func TestAnIDIsNotRuledOutAsANumber(t *testing.T) {
	g := open(t, map[string]string{"main.tf": `resource "u" "u" { count = a.a.x }
resource "p" "p" { depends_on = [u.u] }
resource "w" "w" { count = p.p.id == 1 ? 1 : 0 }`})
	if got, _ := trace(t, g); got != "a p.p?" {
		t.Errorf("sources %q, want a p.p?", got)
	}
}

func TestAProviderBlockIsFoundHoweverItIsSpaced(t *testing.T) {
	for _, opening := range []string{`provider "p"`, `provider p`, `provider"p"`, `provider /* here */ "p"`} {
		if !open(t, map[string]string{"main.tf": opening + " { host = a.a.x }"}).HasDerivedProviders() {
			t.Errorf("%s is missed", opening)
		}
	}
}
