package graph

import (
	"fmt"
	"strings"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
)

// doubling returns locals in which l0 is step applied forty times to first.
func doubling(first, step string) string {
	text := "locals {\nl40 = " + first + "\n"
	for i := range 40 {
		text += fmt.Sprintf("l%d = %s\n", i, strings.ReplaceAll(step, "@", fmt.Sprintf("local.l%d", i+1)))
	}
	return text + "}\n"
}

func TestValuesThatWouldFillMemoryAreRefused(t *testing.T) {
	one := func(expr string) string { return "locals { l0 = " + expr + " }\n" }
	for name, locals := range map[string]string{
		"setproduct": one(`setproduct(range(1000), range(1000), range(100))`),
		"format":     one(`format("%9000000000s", "x")`),
		"verbs":      one(`format(replace(format("%9000s", ""), " ", "%[1]v"), setproduct(range(300), range(300)))`),
		"indent":     one(`indent(9000000000, "a\nb")`),
		"replace":    doubling(`"aa"`, `replace(@, "a", @)`),
		"template":   doubling(`"aa"`, `"${@}${@}"`),
		"concat":     doubling(`["a"]`, `concat(@, @)`),
		"nesting":    doubling(`["a"]`, `[@, @]`),
		"loops":      one(`[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : { k = c }]]]`),
	} {
		t.Run(name, func(t *testing.T) {
			config := locals + `resource "u" "u" { for_each = { for x in a.a.x : jsonencode(local.l0) => x } }`
			got, v := trace(t, open(t, map[string]string{"main.tf": config}))
			if err := v.Degraded(); got != "a~" || err == nil || !strings.Contains(err.Error(), "past a limit") || v.InternalErrors() != nil {
				t.Errorf("sources %q, error %v and bugs %v; want a~ and a limit", got, err, v.InternalErrors())
			}
		})
	}
}

func TestAnUnansweredQuestionLeavesTheOthersAlone(t *testing.T) {
	_, v := trace(t, open(t, map[string]string{"main.tf": `
locals {
  huge  = length(setproduct(range(1000), range(1000), range(100)))
  stamp = "${timestamp()}${local.huge}"
}
resource "u" "u" { count = a.a.x + local.huge }
resource "null_resource" "plain" { triggers = timestamp() }
resource "null_resource" "huge" { triggers = local.stamp }
`}))
	plain, huge := addr.Addr{Name: "null_resource.plain"}, addr.Addr{Name: "null_resource.huge"}
	if !v.Unanswered(huge) {
		t.Error("the answer depends on what was asked before")
	}
	// The second time, nothing half-evaluated may be left to give an answer.
	for range 2 {
		clear(v.unanswered)
		if v.AlwaysReplaced(huge) != nil || !v.Unanswered(huge) {
			t.Error("a question past a limit counts as answered")
		}
		if v.AlwaysReplaced(plain) == nil || v.Unanswered(plain) {
			t.Error("a question within the limits was not answered")
		}
	}
}

func TestAPanicIsABugAndQuotesNoValue(t *testing.T) {
	_, v := trace(t, open(t, map[string]string{"main.tf": `resource "u" "u" { count = a.a.x }`}))
	if v.ask(func() { panic("hunter2") }) || len(v.bugs) != 1 {
		t.Fatalf("bugs %v, want one", v.bugs)
	}
	fault := v.InternalErrors()[0].(*bug.Error) //nolint:errorlint // it is not wrapped
	if strings.Contains(fault.Error()+fault.Stack, "hunter2") || !strings.Contains(fault.Stack, "limits_test.go") {
		t.Errorf("%v with the stack:\n%s", fault, fault.Stack)
	}
	v.bugs = nil
}

// keyed returns a configuration whose blocked block has a key that the engine never works out.
func keyed(key string) string {
	return `resource "u" "u" { for_each = { for x in a.a.x : jsonencode(` + key + `) => x } }` + "\n"
}

func wantLimit(t *testing.T, files map[string]string, limit string) {
	t.Helper()
	files["m/empty.tf"] = ""
	got, v := trace(t, open(t, files, "m"))
	if err := v.Degraded(); got != "a~" || err == nil || !strings.Contains(err.Error(), limit) {
		t.Errorf("sources %q and error %v; want a~ and the limit on %s", got, err, limit)
	}
}

func TestNumbersThatWouldTakeHoursToWriteAreRefused(t *testing.T) {
	const digits = "1000 digits in one number"
	for _, key := range []string{
		`"x${1e99999999}"`, `"x${1e-99999999}"`, `-1e99999999`,
		`1e99999999 % 7`, `0.5 == 1e-99999999`, `{ a = 1 }[1e99999999]`,
		`"x${"1e99999999" + 0}"`, `"1e99999999" % 7`, `"1p99999999" * 1`,
		`tonumber("1e-99999999")`, `ceil("1e99999999")`,
		`range(2)["1e99999999"]`, `[1]["1e99999999"]`,
		`sum(["1e99999999"])`, `range("1e99999999", "2e99999999", "1e99999999")`,
		`convert(["1e99999999"], set(number))`,
		`convert(jsondecode("{\"a\":[[\"1e99999999\"]]}"), object({ a = tuple([set(number)]) }))`,
		`convert({}, object({ a = optional(string, 1e99999999) }))`,
		`format("%d", "1e99999999")`, `format("%% %[2]s %[1]f", "1e99999999", "a")`, `formatlist("%d", "1e99999999")`,
		`formatlist("%d", ["1e99999999"])`, `jsondecode("[1e99999999]")`,
		`yamldecode("1.0e+99999999")`, `yamldecode("1e99999999: a")`,
		`tonumber(format("1%09000000d", 0))`, `parseint(format("1%09000000d", 0), 10)`,
		`jsondecode(format("1%09000000d", 0))`,
		`"%{for n in [1e99999999]}${n}%{endfor}"`,
	} {
		t.Run(key, func(t *testing.T) { wantLimit(t, map[string]string{"main.tf": keyed(key)}, digits) })
	}
	const block = `{"resource": {"u": {"u": {"count": "${length(a.a.x) + local.l0}"}}}, "locals": {"l0": 1e99999999}}`
	called := func(argument, declaration string) map[string]string {
		return map[string]string{
			"main.tf":   keyed("module.m.n") + "module \"m\" {\nsource = \"./m\"\n" + argument + "\n}",
			"m/main.tf": "variable \"n\" { " + declaration + " }\noutput \"n\" { value = var.n }",
		}
	}
	for name, files := range map[string]map[string]string{
		"squares":   {"main.tf": keyed("local.l0") + doubling("10", "@ * @")},
		"fractions": {"main.tf": keyed("local.l0") + doubling("0.1", "@ * @")},
		"json":      {"main.tf.json": block},
		"default":   called("", "default = [1e99999999]"),
		"argument":  called(`n = "1e99999999"`, "type = number"),
	} {
		t.Run(name, func(t *testing.T) { wantLimit(t, files, digits) })
	}
}

func TestLargeNumbersAndTextLikeThemAreWithinTheLimits(t *testing.T) {
	for _, key := range []string{
		`"x${1e999}${1e-999}"`, `parseint(sha512("a"), 16) % 7`,
		`format("%s-%d", "12e45678", 1)`, `{ "12e45678" = 1 }["12e45678"]`,
		`toset(["12e45678"])`, `jsondecode("\"12e45678\"")`, `yamldecode("'12e45678': a")`,
	} {
		if got, v := trace(t, open(t, map[string]string{"main.tf": keyed(key)})); got != "a" || v.Degraded() != nil {
			t.Errorf("%s: sources %q and error %v; want a and none", key, got, v.Degraded())
		}
	}
}

func TestATemplateInThePlaceOfAnAddressIsNotWorkedOut(t *testing.T) {
	config := "resource \"u\" \"u\" {\ncount = a.a.x\ndepends_on = [\"x${1e99999999}\"]\n}"
	if got, _ := trace(t, open(t, map[string]string{"main.tf": config})); got != "a" {
		t.Errorf("sources %q, want a", got)
	}
}

func TestWorkOnLargeValuesCountsTowardsTheSteps(t *testing.T) {
	const locals = `locals { text = format("%9000000s", "") }`
	for _, work := range []string{`startswith(local.text, "a")`, `local.text == "a"`} {
		key := "[for a in range(1000) : " + work + "]"
		t.Run(work, func(t *testing.T) {
			wantLimit(t, map[string]string{"main.tf": keyed(key) + locals}, "evaluation steps")
		})
	}
}

// With work that grows as the square of the length, this would not end.
func TestLongListsAreWithinTheLimits(t *testing.T) {
	const locals = `locals { long = flatten([for a in range(50) : [for b in range(1000) : "${a}-${b}"]]) }`
	key := `[toset(local.long), distinct(local.long), matchkeys(local.long, local.long, local.long)]`
	got, v := trace(t, open(t, map[string]string{"main.tf": keyed(key) + locals}))
	if got != "a" || v.Degraded() != nil {
		t.Errorf("sources %q and error %v; want a and none", got, v.Degraded())
	}
}
