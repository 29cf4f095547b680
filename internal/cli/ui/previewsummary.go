package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// previewSummary returns the Markdown for a blocked plan: all that is proposed, of which nothing has been applied.
func previewSummary(run report) string {
	p := *run.Preview
	var text strings.Builder
	fmt.Fprintf(&text, "\n## tfstage %s: a proposal in %s\n\n", run.Command, plural(len(p.Stages)+1, "stage"))
	total := totalLines(p)
	fmt.Fprintf(&text, "**%s**\n\n- %s\n\n", total[0], strings.Join(mapped(total[1:], escaped), "\n- "))
	if p.ContinueStops != "" {
		fmt.Fprintf(&text, "**Warning:** %s.\n\n", escaped(p.ContinueStops))
	}
	if p.Times != nil {
		fmt.Fprintf(&text, "Expected time of each stage: %s.\n\n", strings.Join(mapped(p.Times.Seconds, about), ", "))
	}
	for _, address := range run.Waiting {
		fmt.Fprintf(&text, "Run left waiting: %s\n\n", code(address))
	}
	text.WriteString("| Stage | Targets | Planned | Forecast | Cannot be planned yet |\n| --- | --- | ---: | ---: | ---: |\n")
	stages := withLast(p.Stages)
	stages[len(stages)-1].Number = p.LastStage
	text.WriteString(within(tableBudget, mapped(stages, func(s record.Stage) string {
		counts := map[record.Certainty]int{}
		for _, c := range p.Changes {
			if c.Stage == s.Number {
				counts[columnOf(c)]++
			}
		}
		return fmt.Sprintf("| %d | %s | %d | %d | %d |", s.Number, targetsCell(s), counts[record.ByEngine], counts[record.ByForecast], counts[record.Unknown])
	})) + "\n")
	deletions := slices.DeleteFunc(slices.Clone(p.Changes), func(c record.PreviewChange) bool {
		return !plan.Action(cmp.Or(c.Expected, c.Action)).Destroys()
	})
	if len(deletions) > 0 {
		fmt.Fprintf(&text, "### Deletions and replacements\n\n%s\n", within(deletionsBudget, mapped(deletions, previewLine)))
	}
	if warnings := warningLines(p.Stages[:1]); len(warnings) > 0 {
		fmt.Fprintf(&text, "### Cautions\n\n%s\n", within(warningsBudget, warnings))
	}
	fmt.Fprintf(&text, "```mermaid\n%s```\n\n%s", runDiagram(stages, diagramBudget), previewDetails(p, changesBudget))
	return text.String()
}

// columnOf counts what a trial has planned as planned.
func columnOf(c record.PreviewChange) record.Certainty {
	if c.Trial {
		return record.ByEngine
	}
	return c.Certainty
}

func previewDetails(p record.Preview, budget int) string {
	lines := mapped(p.Changes, previewLine)
	for _, action := range p.Actions {
		lines = append(lines, "- Invoke "+code(action.Address))
	}
	return fmt.Sprintf("<details><summary>The preview: %s</summary>\n\n%s\n</details>\n", plural(len(lines), "change"), within(budget, lines))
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
	case c.Certainty == record.ByForecast && !c.Trial:
		return fmt.Sprintf("- Stage %d: create %s (forecast)", c.Stage, address)
	case plan.Action(c.Action) == plan.Update || plan.Action(c.Action) == plan.Replace:
		return fmt.Sprintf("- Stage %d: %s %s: %s", c.Stage, c.Action, address, escaped(strings.Join(c.Attributes, ", ")))
	}
	return fmt.Sprintf("- Stage %d: %s %s", c.Stage, c.Action, address)
}
