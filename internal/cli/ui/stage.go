package ui

import (
	"fmt"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

// stageView is all that a person is shown of a stage before the question.
type stageView struct {
	record.Stage
	rendering   string      // the engine's
	tallied     plan.Counts // by that rendering
	diagnostics []diag.Diagnostic
	preview     *stage.Outlook // set if it is to be shown with this stage
	previewed   bool           // as in Text
	between     bool           // as in Text
}

// staged reports whether the run takes more than this stage.
func (v stageView) staged() bool { return v.Early || v.Number > 1 }

func (v stageView) page() (p page) {
	if o := v.preview; o != nil {
		p = append(p, plain("\n"+expectedStages(o.Preview, o.Obstacle)))
		p = append(p, laterStages(o.Preview, withDiffs(sectionsNotIn(o.Rendering, v.rendering), o.TrialDiffs))...)
	}
	switch {
	case v.Early:
		p = append(p, plain("\n"), styled(bold, fmt.Sprintf("Stage %d", v.Number)),
			plain("  Unblocks:\n"+listed("    ", v.Blockers, blockerInShort)),
			plain("  Targets:\n"+listed("    ", optionalLast(v.Targets), targetInShort)))
	case v.Number > 1:
		p = append(p, plain("\n"), styled(bold, fmt.Sprintf("Stage %d (last)", v.Number)))
	}
	rendering := v.rendering
	if v.previewed {
		rendering = printed.WithoutTally(rendering)
	}
	if rendering != "" {
		p = append(p, fromEngine("\n"+rendering+reset))
	}
	p = append(p, diagnosticsPage(v.diagnostics, false)...)
	if v.preview != nil {
		total := totalLines(v.preview.Preview)
		p = append(p, styled(bold, "\n"+total[0]), plain(listed("  ", total[1:], strings.Clone)))
	}
	if v.staged() {
		p = append(p, styled(bold, "\n"+standing(v.Stage, v.tallied, v.rendering)))
	}
	if v.Early && v.between {
		p = append(p, plain("Your -between command runs after each early stage.\n"))
	}
	// Warnings come after the plan, so that they stand next to the question.
	for _, group := range warningGroups(v.Stage) {
		p = append(p, plain("\n"), styled(group.style, group.heading), plain(listed("  ", group.entries, strings.Clone)+group.footnote))
	}
	return p
}

// standing says which stage this is and what it comes to, for the line above the question.
func standing(s record.Stage, tallied plan.Counts, rendering string) string {
	counts := countsOf(s.Changes)
	counts.Invoke = len(s.Actions)
	if len(s.Changes) == 0 {
		counts = tallied
	}
	switch {
	case !s.Early && counts == plan.Counts{} && rendering == "":
		return fmt.Sprintf("Stage %d of %[1]d.", s.Number) // a saved plan that was not read
	case !s.Early:
		return fmt.Sprintf("Stage %d of %[1]d: %s", s.Number, toDo(counts))
	}
	return fmt.Sprintf("Stage %d of %d expected: %s", s.Number, max(s.Expected, s.Number+1), toDo(counts))
}

func blockerName(b record.Blocker) string {
	name := b.Address
	if b.Argument != "" {
		name += fmt.Sprintf(" (%s, %s)", b.Argument, b.Place)
	}
	if b.Forecast {
		name += " [forecast]"
	}
	return name
}

func blockerInShort(b record.Blocker) string {
	text := blockerName(b)
	if b.WaitsFor != "" {
		text += "\n      " + waitsFor(b.ByReference) + b.WaitsFor
	}
	if b.Through != "" {
		text += " through " + b.Through
	}
	if b.Others > 0 {
		text += fmt.Sprintf(", and %d more", b.Others)
	}
	return text
}

func waitsFor(byReference bool) string {
	if byReference {
		return "may wait for "
	}
	return "waits for "
}

// optionalLast keeps optional targets from crowding what has to be there out of a list that is cut short.
func optionalLast(targets []record.Target) []record.Target {
	var own, optional []record.Target
	for _, t := range targets {
		if t.Reason == record.Eager {
			optional = append(optional, t)
		} else {
			own = append(own, t)
		}
	}
	return append(own, optional...)
}

func targetInShort(t record.Target) string {
	if t.Reason == record.Fallback {
		t.Why = "the blocked expression refers to it, so it may be needed"
	}
	if t.Why != "" {
		return fmt.Sprintf("%s (%s): %s", t.Addr, t.Reason, t.Why)
	}
	return fmt.Sprintf("%s (%s)", t.Addr, t.Reason)
}

func changeInShort(c record.Change) string { return c.Action + " " + c.Addr.String() }
