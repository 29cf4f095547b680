package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// totals is a preview counted, with what the engine planned apart from what tfstage expects.
type totals struct {
	planned, expected plan.Counts
	patterns, unknown int // blocks whose keys cannot be told; existing objects that cannot be planned
}

func totalsOf(p record.Preview) (t totals) {
	t.planned.Invoke = len(p.Actions)
	for _, c := range p.Changes {
		if c.Certainty == record.ByEngine {
			t.planned = t.planned.With(c.Action)
			continue
		}
		t.expected = t.expected.With(cmp.Or(c.Expected, c.Action))
		if c.Certainty == record.Unknown {
			t.unknown++
		} else if !c.Addr.Exact() {
			t.patterns++
		}
	}
	return t
}

// totalLines returns the one "Plan:" line of a blocked run, and then what it is made of.
func totalLines(p record.Preview) []string {
	t := totalsOf(p)
	lines := []string{"Plan: " + toDo(t.planned.Plus(t.expected)), "Planned by the engine: " + toDo(t.planned)}
	if t.expected != (plan.Counts{}) {
		lines = append(lines, "Forecast by tfstage: "+toDo(t.expected))
	}
	if t.patterns > 0 {
		lines = append(lines, fmt.Sprintf("The forecast has %s with [*]. Each counts as one, and may be more or none.", plural(t.patterns, "block")))
	}
	if t.unknown > 0 {
		lines = append(lines, plural(t.unknown, "existing object")+" cannot be planned yet.")
	}
	if p.Partial {
		lines = append(lines, "This is only the first stage: the values of the failed plan could not be read.")
	}
	return lines
}

// laterStages returns all that comes after the first stage. sections is the engine's rendering of it.
func laterStages(p record.Preview, sections []section) (later page) {
	stageOf := map[addr.Addr]int{}
	for _, c := range p.Changes {
		stageOf[c.Addr] = c.Stage
	}
	first := p.Stages[0].Number
	rendered, shown := map[int]string{}, map[addr.Addr]bool{}
	for _, s := range sections {
		number := stageOf[s.addr]
		if number <= first {
			number = p.LastStage
		}
		rendered[number] += strings.TrimRight(s.text, "\n") + "\n\n"
		shown[s.addr] = true
	}
	for number := first + 1; number <= p.LastStage; number++ {
		unrendered := slices.DeleteFunc(slices.Clone(p.Changes), func(c record.PreviewChange) bool { return c.Stage != number || shown[c.Addr] })
		if rendered[number] == "" && len(unrendered) == 0 {
			continue
		}
		later = append(later, plain("\n"), styled(bold, fmt.Sprintf("Later, in stage %d of %d expected:", number, p.LastStage)))
		if rendered[number] != "" {
			later = append(later, fromEngine("\n"+strings.TrimRight(rendered[number], "\n")+"\n"+reset))
		}
		later = append(later, plain(changeList(unrendered)))
	}
	return later
}

var certaintyHeadings = []struct {
	certainty     record.Certainty
	mark, heading string
}{
	{record.ByEngine, "!", "Planned, but missing from the engine's output:"},
	{record.ByForecast, "+", "To be created, once the blockers are cleared:"},
	{record.Unknown, "?", "These exist, and cannot be planned yet:"},
}

// changeList lists changes in full, since one approval can stand for all of them.
func changeList(changes []record.PreviewChange) (text string) {
	for _, h := range certaintyHeadings {
		var lines strings.Builder
		for _, c := range changes {
			if c.Certainty == h.certainty {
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
	case c.Certainty == record.ByEngine:
		return " (" + c.Action + ")"
	}
	return ""
}
