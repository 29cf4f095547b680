package ui

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
	"tfstage/stage/step"
)

func TestCleanLetsOnlyHarmlessColoursThrough(t *testing.T) {
	const text = "\x1b[32mok\x1b[8m\x1b]0;x\a\u009b\u202e\rx\r\n\t\xff"
	const rest = `ok\u001b]0;x\u0007\u009b\u202e\u000dx` + "\n\t\ufffd"
	if plain, coloured := clean(text, false), clean(text, true); plain != rest || coloured != "\x1b[32m"+rest {
		t.Errorf("got %q and %q", plain, coloured)
	}
}

func TestASummaryIsBoundedEscapedAndFreeOfValues(t *testing.T) {
	result := &stage.Result{Outcome: stop.Failed, Stop: &stop.Error{
		Message: "stopped", Diagnostics: []diag.Diagnostic{{Summary: "Denied", Detail: "hunter2", Raw: "hunter2", File: "main.tf", Line: 3}},
	}}
	for number := range 100 {
		s := record.Stage{Number: number + 1}
		for i := range 100 {
			a := addr.Addr{Name: "a.b", Key: addr.Name(fmt.Sprintf("%d </details> | [x](y) @me _z_ ``` %s", i, strings.Repeat("<", 50)))}
			s.Targets, s.Changes = append(s.Targets, record.Target{Addr: a}), append(s.Changes, record.Change{Addr: a, Action: "delete"})
			s.Warnings = append(s.Warnings, record.Warning{Kind: record.EarlyDestroy, Addr: a, Dependents: []addr.Addr{a}})
		}
		result.Stages = append(result.Stages, step.Step{Stage: s})
	}
	var report strings.Builder
	if WriteReport(&report, result, Invocation{}) != nil {
		t.Fatal("cannot write")
	}
	text := summaryOf(result, Invocation{Command: "apply", Applies: true})
	if len(text) >= 60_000 || !strings.Contains(text, "more.") || !strings.Contains(text, "Denied main.tf&#58;3") {
		t.Errorf("the summary has %d bytes, or does not say what it left out", len(text))
	}
	for phrase, want := range map[string]int{"</details>": 0, "```": 0, "[x]": 0, "@me": 0, "hunter2": 0} {
		if got := strings.Count(text, phrase); got != want {
			t.Errorf("%q appears %d times, want %d", phrase, got, want)
		}
	}
	if strings.Contains(report.String(), "hunter2") {
		t.Error("the report holds a diagnostic's detail")
	}
}

func TestCleanSpellsOutEveryControlCharacter(t *testing.T) {
	for r := range rune(0x3000) {
		control := r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
		if got := clean(string(r), true); (got != string(r)) != control {
			t.Errorf("%U became %q", r, got)
		}
	}
}
