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
