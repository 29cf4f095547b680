package ui

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"tfstage/internal/addr"
	"tfstage/runner"
	"tfstage/stage"
)

// The bytes that each part of a summary may take. Together they stay under
// 60,000, which leaves room in a pull request's comment.
const (
	messageBudget   = 4_000
	tableBudget     = 8_000
	deletionsBudget = 12_000
	diagramBudget   = 8_000
	changesBudget   = 16_000
)

// escaped makes text that a user wrote inert in Markdown, tables and HTML.
func escaped(text string) string {
	var safe strings.Builder
	inWord := false
	for _, r := range clean(text, false) {
		wordy := unicode.IsLetter(r) || unicode.IsDigit(r)
		switch {
		// An underscore that follows a letter cannot open emphasis.
		case wordy || r == '_' && inWord || strings.ContainsRune(" .,;-/='\"()", r):
			safe.WriteRune(r)
		case r == '\n':
			safe.WriteString("<br>")
		default:
			fmt.Fprintf(&safe, "&#%d;", r)
		}
		inWord = wordy
	}
	return safe.String()
}

func code(a addr.Addr) string { return "<code>" + escaped(a.String()) + "</code>" }

// within joins as many lines as fit the budget, and counts the others.
func within(budget int, lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		if text.Len()+len(line) > budget {
			fmt.Fprintf(&text, "\n… and %d more.\n", len(lines)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// WriteSummary writes a run as Markdown for a pull request or a job summary.
func WriteSummary(w io.Writer, r *stage.Result, how Invocation) error {
	var text strings.Builder
	fmt.Fprintf(&text, "\n## tfstage %s: %s\n\n%s\n", how.Command, r.Outcome, within(messageBudget, verdict(r, how)))
	if len(r.Stages) > 0 {
		rows, deletions, changes := stageLines(r.Stages)
		fmt.Fprintf(&text, "| Stage | Status | Targets | Add | Change | Destroy | Seconds |\n| --- | --- | --- | ---: | ---: | ---: | ---: |\n%s\n", within(tableBudget, rows))
		if len(deletions) > 0 {
			fmt.Fprintf(&text, "### Deletions and replacements\n\n%s\n", within(deletionsBudget, deletions))
		}
		fmt.Fprintf(&text, "```mermaid\n%s```\n\n", runDiagram(r.Stages, diagramBudget))
		fmt.Fprintf(&text, "<details><summary>%s</summary>\n\n%s\n</details>\n", plural(len(changes), "change"), within(changesBudget, changes))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func verdict(r *stage.Result, how Invocation) []string {
	var lines []string
	switch {
	case r.Stop != nil:
		lines = append(lines, "Stopped: "+escaped(r.Stop.Message)+".\n")
	case r.Outcome == stage.Incomplete:
		lines = append(lines, "**Partial:** more stages remain.")
	case how.Command == "plan":
		lines = append(lines, "Nothing is blocked: this plan is complete.")
	case how.Command == "explain":
		lines = append(lines, "Nothing is blocked.")
	default:
		lines = append(lines, closingLine(r, how))
	}
	for _, a := range r.Owed {
		lines = append(lines, "- Replacement still owed: "+code(a))
	}
	for _, problem := range r.Problems() {
		lines = append(lines, "- Error: "+escaped(problem.Summary+" "+problem.Place))
	}
	return lines
}

func plannedCounts(changes []stage.Change) (counts runner.Counts) {
	for _, c := range changes {
		counts = counts.Plus(map[string]runner.Counts{"create": {Add: 1}, "update": {Change: 1}, "delete": {Remove: 1}, "replace": {Add: 1, Remove: 1}}[c.Action])
	}
	return counts
}

func stageLines(stages []*stage.Stage) (rows, deletions, changes []string) {
	for _, s := range stages {
		counts := plannedCounts(s.Changes)
		if s.Applied != nil {
			counts = s.Applied.Counts
		}
		targets := "everything else"
		if s.Early() {
			targets = code(s.Targets[0].Addr)
		}
		if len(s.Targets) > 1 {
			targets += fmt.Sprintf(" and %d more", len(s.Targets)-1)
		}
		rows = append(rows, fmt.Sprintf("| %d | %s | %s | %d | %d | %d | %.1f |",
			s.Number, strings.ReplaceAll(status(s), "_", " "), targets, counts.Add, counts.Change, counts.Remove, s.Duration.Seconds()))
		for _, c := range s.Changes {
			line := fmt.Sprintf("- Stage %d: %s %s", s.Number, c.Action, code(c.Addr))
			if !c.Applied {
				line += " (not applied)"
			}
			if changes = append(changes, line); c.Destroys() {
				deletions = append(deletions, line)
			}
		}
	}
	for _, c := range stages[len(stages)-1].Later {
		deletions = append(deletions, fmt.Sprintf("- Later: %s %s", c.Action, code(c.Addr)))
	}
	return rows, deletions, changes
}
