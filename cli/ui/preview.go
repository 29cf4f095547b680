package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
)

// stagesOf returns the early stages of a preview followed by the last, which has no targets.
func stagesOf(p record.Preview) []record.Stage {
	return append(slices.Clip(p.Stages), record.Stage{Number: p.LastStage})
}

// expectedAction returns what a change is counted as.
func expectedAction(c record.PreviewChange) plan.Action { return cmp.Or(c.Expected, c.Action) }

// countsWith adds a change to a tally. The engine counts an import beside what else is done to its object.
func countsWith(counts plan.Counts, c record.PreviewChange) plan.Counts {
	if c.Imports && expectedAction(c) != plan.Import {
		counts = counts.With(plan.Import)
	}
	return counts.With(expectedAction(c))
}

func totalOf(p record.Preview) plan.Counts {
	total := plan.Counts{Invoke: len(p.Actions)}
	for _, c := range p.Changes {
		total = countsWith(total, c)
	}
	return total
}

// totalLine is the one "Plan:" line of a blocked run.
func totalLine(p record.Preview) string { return "Plan: " + toDo(totalOf(p)) }

// totalNotes says how the total may turn out otherwise.
func totalNotes(p record.Preview) (notes []string) {
	var patterns []addr.Addr
	var unplanned, mayGo, valueless, unseen int
	for _, c := range p.Changes {
		switch {
		case c.Unplanned():
			unplanned++
		case c.Certainty == record.Unknown:
			mayGo++
		case c.ImportsUnseen():
			unseen++
		case c.Certainty == record.Foreseen && !c.Trial:
			valueless++
		}
		if !c.Addr.Exact() {
			patterns = append(patterns, c.Addr)
		}
	}
	if blocks := list.Unique(patterns); len(blocks) < len(patterns) {
		notes = append(notes, fmt.Sprintf("The total may change: %d changes with [*] count as one each, "+
			"until the number of their instances is known.", len(patterns)))
	} else if len(patterns) == 1 {
		notes = append(notes, fmt.Sprintf("The total may grow: the number of %s is not known yet, and counts as one.", patterns[0]))
	} else if len(patterns) > 1 {
		notes = append(notes, fmt.Sprintf("The total may grow: %d blocks with [*] count as one each, until the number of their instances is known.", len(patterns)))
	}
	if p.Partial {
		notes = append(notes, "The total will grow: it has only the first stage, since the values of the failed plan could not be read.")
	}
	if unplanned > 0 {
		notes = append(notes, "The total may grow: "+plural(unplanned, "existing object")+" cannot be planned yet.")
	}
	if mayGo > 0 {
		notes = append(notes, "Some keys cannot be told yet, so "+plural(mayGo, "existing object")+" marked \"if its key remains\" may be deleted instead.")
	}
	if valueless > 0 {
		notes = append(notes, "No values are shown yet for "+plural(valueless, "creation")+".")
	}
	if unseen > 0 {
		notes = append(notes, "The total may grow: "+plural(unseen, "import")+" cannot be planned yet. "+
			"-continue also updates an imported object to match the configuration, but stops before it replaces one.")
	}
	return append(notes, list.Map(p.Untried, untriedText)...)
}

func untriedText(part record.Untried) string {
	if part.Address == "" {
		return "There is no trial plan: " + part.Reason + "."
	}
	return "The trial plan leaves out " + part.Address + " and what depends on it: " + part.Reason + "."
}

// timeNotes says what the expected times stand for.
func timeNotes(times *record.Times) []string {
	switch {
	case times == nil:
		return nil
	case times.Defaulted > 0:
		return []string{"The times leave out planning, and use a default duration for " + plural(times.Defaulted, "change") + "."}
	}
	return []string{"The times leave out planning."}
}

// needsNotes says which flags an apply of the preview needs.
func needsNotes(needs record.Needs) (notes []string) {
	if needs.AllowEarlyDestroy {
		notes = append(notes, "The apply needs -allow-early-destroy, or approval at a terminal.")
	}
	if needs.MaxStages > 0 {
		notes = append(notes, fmt.Sprintf("The apply needs -max-stages=%d or more to finish in one run.", needs.MaxStages))
	}
	return notes
}

var changeHeadings = []struct {
	fits          func(record.PreviewChange) bool
	mark, heading string
}{
	{func(c record.PreviewChange) bool {
		return c.Certainty == record.ByEngine || c.Trial && c.Action != plan.NoOp
	}, "!", "Planned, but no diff was printed:"},
	{func(c record.PreviewChange) bool {
		return c.Certainty == record.Foreseen && !c.Trial && !c.ImportsUnseen()
	}, "+", "To be created, once the blockers are cleared:"},
	{record.PreviewChange.ImportsUnseen, "<", "To be imported, and updated if need be, once the blockers are cleared:"},
	{record.PreviewChange.Unplanned, "?", "These exist, and cannot be planned yet:"},
	{func(c record.PreviewChange) bool { return c.Action == plan.NoOp }, "?", "Each of these stays as it is, if its key remains:"},
}

// changeList lists the changes that have no diff. It is never cut, since one approval can stand for all of them.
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
	case c.OrCreate:
		return " (or created, if no import names it)"
	case c.Expected != "":
		return " (expected: " + string(c.Expected) + ")"
	case c.Certainty == record.ByEngine || c.Trial && c.Action != plan.NoOp:
		return " (" + string(c.Action) + ")"
	}
	return ""
}

// Rendered returns an early stage and its preview as plan prints them.
func Rendered(s step.Step) string {
	c := closing{stageView: viewOf(s), preview: &s.Preview.Preview, withPreview: true}
	screen := fitted(c.blocks(theEnd, previewWarnings(c.Stage, *c.preview), 0), screenRows, 0)
	var text strings.Builder
	for _, part := range append(new(shown).allStages(c.stageView, s.Preview), screen...) {
		text.WriteString(part.printable(true, 0))
	}
	return text.String()
}

// WriteRendered prints what Rendered has returned. It comes from a file, so it is made safe for a terminal again.
func WriteRendered(w io.Writer, text string, colour bool) error {
	_, err := io.WriteString(w, clean(text, colour))
	return err
}

// WriteTotalNotes says how a preview may turn out otherwise.
func WriteTotalNotes(w io.Writer, p record.Preview) error {
	return WriteText(w, strings.Join(list.Map(totalNotes(p), func(note string) string { return "tfstage: " + note + "\n" }), ""))
}
