package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// previewSummary returns the Markdown for a blocked plan: all that is proposed, of which nothing has been applied.
func previewSummary(run report) string {
	p := *run.Preview
	var text strings.Builder
	fmt.Fprintf(&text, "\n## tfstage %s: %s expected\n\n**%s**\n\n", run.Command, plural(len(p.Stages)+1, "stage"), totalLine(p))
	for _, need := range needsNotes(p.Needs) {
		fmt.Fprintf(&text, "**%s**\n\n", need)
	}
	notes := list.Map(slices.Concat(totalNotes(p), timeNotes(p.Times)), func(note string) string { return "- " + escaped(note) })
	text.WriteString(within(messageBudget, notes) + "\n")
	for _, address := range run.Waiting {
		fmt.Fprintf(&text, "Run left waiting: %s\n\n", code(address))
	}
	stages := stagesOf(p)
	text.WriteString(markdownTable(previewRows(p)) + "\n")
	text.WriteString(titled("Commands", previewBudget, list.Map(p.Commands, func(after record.After) string {
		return fmt.Sprintf("- After stage %d, %s runs: %s", after.Stage, escaped(after.Name), code(after.Command))
	})))
	deletions := list.Filter(p.Changes, func(c record.PreviewChange) bool {
		return plan.Action(expectedAction(c)).Destroys()
	})
	text.WriteString(titled("Deletions and replacements", deletionsBudget, list.Map(deletions, previewLine)))
	text.WriteString(titled("Warnings", warningsBudget, warningLines(previewWarnings(withoutLater(p.Stages[0]), p))))
	fmt.Fprintf(&text, "```mermaid\n%s```\n\n%s", runDiagram(stages, diagramBudget), previewDetails(p, changesBudget))
	return text.String()
}

func markdownTable(rows []tableRow) string {
	heading, rule := "|", "|"
	for _, c := range columnsFor(rows) {
		heading, rule = heading+" "+c.title+" |", rule+" ---: |"
	}
	return heading + " Why it is separate |\n" + rule + " --- |\n" + within(tableBudget, list.Map(rows, func(row tableRow) string {
		cells := list.Map(columnsFor(rows), func(c column) string { return c.cell(row) })
		return "| " + strings.Join(cells, " | ") + " | " + escaped(row.why) + " |"
	}))
}

func previewDetails(p record.Preview, budget int) string {
	lines := list.Map(p.Changes, previewLine)
	for _, action := range p.Actions {
		lines = append(lines, "- Invoke "+code(action.Address))
	}
	return folded("The preview: "+plural(len(lines), "change"), budget, lines)
}

func previewLine(c record.PreviewChange) string {
	address := code(c.Addr.String())
	if c.Deposed != "" {
		address += " (deposed object)"
	}
	if c.Trial && c.Certainty == record.Unknown {
		address += " (if its key remains)"
	}
	switch {
	case c.Does() == plan.NoOp:
		return fmt.Sprintf("- Stage %d: no change to %s", c.Stage, address)
	case c.Unplanned():
		return fmt.Sprintf("- Stage %d: %s cannot be planned yet%s", c.Stage, address, remark(c))
	case c.Certainty == record.Foreseen && !c.Trial:
		return fmt.Sprintf("- Stage %d: create %s (expected)", c.Stage, address)
	case plan.Action(c.Action) == plan.Update || plan.Action(c.Action) == plan.Replace:
		return fmt.Sprintf("- Stage %d: %s %s: %s", c.Stage, c.Action, address, escaped(strings.Join(c.Attributes, ", ")))
	}
	return fmt.Sprintf("- Stage %d: %s %s", c.Stage, c.Action, address)
}
