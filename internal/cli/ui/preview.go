package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
)

// totals is a preview counted, with what the engine planned apart from what tfstage expects.
type totals struct {
	planned, tried, expected plan.Counts
	patterns                 int // blocks whose keys cannot be told
	unknown, mayGo           int // existing objects that cannot be planned, or only if their keys remain
}

func totalsOf(p record.Preview) (t totals) {
	t.planned.Invoke = len(p.Actions)
	for _, c := range p.Changes {
		switch {
		case c.Certainty == record.ByEngine:
			t.planned = t.planned.With(c.Action)
		case c.Trial:
			t.tried = t.tried.With(c.Action)
		default:
			t.expected = t.expected.With(cmp.Or(c.Expected, c.Action))
		}
		switch {
		case c.Unplanned():
			t.unknown++
		case c.Certainty == record.Unknown:
			t.mayGo++
		case !c.Addr.Exact():
			t.patterns++
		}
	}
	return t
}

func (t totals) all() plan.Counts { return t.planned.Plus(t.tried).Plus(t.expected) }

// totalLines returns the one "Plan:" line of a blocked run, and then what it is made of.
func totalLines(p record.Preview) []string {
	t := totalsOf(p)
	lines := []string{"Plan: " + toDo(t.all()), "Planned by the engine: " + toDo(t.planned)}
	if t.tried != (plan.Counts{}) {
		lines = append(lines, "Planned in a trial plan: "+toDo(t.tried))
	}
	if t.expected != (plan.Counts{}) {
		lines = append(lines, "Forecast by tfstage: "+toDo(t.expected))
	}
	if t.patterns > 0 {
		lines = append(lines, fmt.Sprintf("The forecast has %s with [*]. Each counts as one, and may be more or none.", plural(t.patterns, "block")))
	}
	if t.unknown > 0 {
		lines = append(lines, plural(t.unknown, "existing object")+" cannot be planned yet.")
	}
	if t.mayGo > 0 {
		lines = append(lines, plural(t.mayGo, "existing object")+" may be deleted instead, since the keys cannot be told yet.")
	}
	for _, part := range p.Untried {
		lines = append(lines, untriedText(part))
	}
	if p.Partial {
		lines = append(lines, "This is only the first stage: the values of the failed plan could not be read.")
	}
	return lines
}

func untriedText(part record.Untried) string {
	if part.Address == "" {
		return "There is no trial plan: " + part.Reason + "."
	}
	return "The trial plan leaves out " + part.Address + " and what depends on it: " + part.Reason + "."
}

// laterStages returns all that comes after the first stage. sections is the engine's rendering of it.
func laterStages(p record.Preview, sections []printed.Section) (later page) {
	stageOf := map[addr.Addr]int{}
	for _, c := range p.Changes {
		stageOf[c.Addr] = c.Stage
	}
	first := p.Stages[0].Number
	rendered, shown := map[int][]string{}, map[addr.Addr]bool{}
	for _, s := range sections {
		number := stageOf[s.Addr]
		if number <= first {
			number = p.LastStage
		}
		rendered[number] = append(rendered[number], strings.TrimRight(s.Text, "\n"))
		shown[s.Addr] = true
	}
	for number := first + 1; number <= p.LastStage; number++ {
		unrendered := slices.DeleteFunc(slices.Clone(p.Changes), func(c record.PreviewChange) bool { return c.Stage != number || shown[c.Addr] })
		if rendered[number] == nil && len(unrendered) == 0 {
			continue
		}
		later = append(later, plain("\n"), styled(bold, fmt.Sprintf("Later, in stage %d of %d expected:", number, p.LastStage)))
		if rendered[number] != nil {
			later = append(later, fromEngine("\n"+strings.Join(rendered[number], "\n\n")+"\n"+reset))
		}
		later = append(later, plain(changeList(unrendered)))
	}
	return later
}

var changeHeadings = []struct {
	fits          func(record.PreviewChange) bool
	mark, heading string
}{
	{func(c record.PreviewChange) bool {
		return c.Certainty == record.ByEngine || c.Trial && c.Does() != plan.NoOp
	}, "!", "Planned, but missing from the engine's output:"},
	{func(c record.PreviewChange) bool { return c.Certainty == record.ByForecast && !c.Trial }, "+", "To be created, once the blockers are cleared:"},
	{record.PreviewChange.Unplanned, "?", "These exist, and cannot be planned yet:"},
	{func(c record.PreviewChange) bool { return c.Does() == plan.NoOp }, "?", "Each of these stays as it is, if its key remains:"},
}

// changeList lists changes in full, since one approval can stand for all of them.
func changeList(changes []record.PreviewChange) (text string) {
	for _, h := range changeHeadings {
		var lines strings.Builder
		for _, c := range changes {
			if h.fits(c) {
				fmt.Fprintf(&lines, "    %s %s%s\n", h.mark, c.Addr, remark(c))
			}
		}
		if lines.Len() > 0 {
			text += fmt.Sprintf("\n  %s\n%s", h.heading, &lines)
		}
	}
	return text
}

func remark(c record.PreviewChange) string {
	switch {
	case c.Expected != "":
		return " (expected: " + c.Expected + ")"
	case c.Certainty == record.ByEngine || c.Trial && c.Does() != plan.NoOp:
		return " (" + c.Action + ")"
	}
	return ""
}
