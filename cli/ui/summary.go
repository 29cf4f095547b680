package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
	"tfstage/stage/step"
)

// This file is the layout of a summary. review.go has its facts, diffs.go its diffs, and limit.go what is cut.

// Details is what -summary-details adds.
type Details struct {
	NoDiffs     string // why the engine's text cannot be used, if it cannot
	CheckOutput string // the end of what a failed check printed, without the plan's secrets
}

// WriteSummary writes a run as Markdown for a pull request or a job summary.
func WriteSummary(w io.Writer, r *stage.Result, how Invocation) error {
	_, err := io.WriteString(w, summaryOf(r, how))
	return err
}

func summaryOf(r *stage.Result, how Invocation) string {
	v := reviewOf(r, how)
	top := "\n## " + summaryTitle(r, how, v) + "\n\n" + reason(r, how) + paragraphs(standing(r, how))
	if len(v.rows) == 0 {
		return top
	}
	v.total.Invoke = len(v.actions)
	top += "**Plan: " + toDo(v.total) + "**\n\n" + v.table() + paragraphs(summaryNotes(r, how, v))
	cautions := titled("Warnings", partBudget, warningLines(v.warnings)) +
		titled("Commands", partBudget, list.Map(v.commands, commandLine))

	pieces, cuts := fit(changePieces(v), diffPieces(r, how, v), summaryLimit-len(top)-len(cautions))
	text := top + cuts + changeSection("Deletions and replacements", pieces, deletions) + cautions +
		changeSection("Other changes", pieces, updates)
	if lines := linesOf(pieces, creations); len(lines) > 0 {
		text += folded(plural(len(lines), "creation"), strings.Join(lines, ""))
	}
	return text + diffSections(pieces, v.rows)
}

func summaryTitle(r *stage.Result, how Invocation, v review) string {
	command := "tfstage " + how.Command
	if how.Destroy && how.Command != "destroy" {
		command += " -destroy"
	}
	switch {
	case how.Applies || r.Stop != nil:
	case len(v.rows) > 1:
		return fmt.Sprintf("%s: %d stages expected", command, len(v.rows))
	case plansNothing(r, how):
		return command + ": no changes"
	case len(v.rows) == 1:
		return command + ": 1 stage"
	}
	return command + ": " + string(r.Outcome)
}

func plansNothing(r *stage.Result, how Invocation) bool {
	changes := slices.ContainsFunc(r.Stages, func(s step.Step) bool { return s.Early || s.Plan.HasChanges })
	return how.Command == "plan" && !how.Remote && !changes
}

// reason says why a run has stopped.
func reason(r *stage.Result, how Invocation) string {
	if r.Stop == nil {
		return ""
	}
	text := "**Stopped:** " + escaped(clipped(r.Stop.Message, longestText)) + ".\n\n"
	var problems []string
	for _, problem := range r.Problems() {
		problems = append(problems, "- Error: "+escaped(clipped(problem.Summary+" "+problem.Place, longestText)))
	}
	if len(problems) > 0 {
		text += within(partBudget, problems) + "\n"
	}
	if how.Details != nil && strings.TrimSpace(how.Details.CheckOutput) != "" {
		// Spelling out control characters can make it longer.
		output := clipped(clean(how.Details.CheckOutput, false), partBudget)
		text += "The check printed:\n\n" + fenced("text", output) + "\n"
	}
	return text
}

// standing says how the run has ended, and what it leaves to do.
func standing(r *stage.Result, how Invocation) (lines []string) {
	switch {
	case r.Stop != nil:
	case how.Remote:
		lines = append(lines, "The engine ran this command itself, so the changes are only in its own output.")
	case r.Outcome == stop.Incomplete && (how.Applies || r.Preview == nil || len(r.Preview.Stages) == 0):
		lines = append(lines, "**Partial:** more stages remain.")
	case how.Applies:
		lines = append(lines, closingLine(r, how))
	case how.Command == "explain" && r.Outcome == stop.Converged:
		lines = append(lines, "Nothing is blocked.")
	}
	if !how.Applies && r.Preview != nil {
		needs := r.Preview.Needs
		if r.Stop != nil && r.Stop.Cause == stop.EarlyDestroy {
			needs.AllowEarlyDestroy = false // the reason has just said so
		}
		for _, need := range needsNotes(needs) {
			lines = append(lines, "**"+need+"**")
		}
	}
	if r.CommandDue > 0 {
		lines = append(lines, fmt.Sprintf("**A command is still due** after stage %d.", r.CommandDue))
	}
	for _, a := range halfReplaced(list.Map(r.Stages, step.Step.Record), plan.Delete) {
		lines = append(lines, "**Deleted, and not created again:** "+code(a.String()))
	}
	for _, address := range r.WaitingRuns {
		lines = append(lines, "Run left waiting: "+code(address))
	}
	for _, a := range r.Pending {
		lines = append(lines, "Replacement still pending: "+code(a.String()))
	}
	return lines
}

// summaryNotes says what the totals and the lists do not tell.
func summaryNotes(r *stage.Result, how Invocation, v review) (notes []string) {
	if how.Command == "plan" && len(v.rows) == 1 && len(v.changes)+len(v.actions) == 0 && !plansNothing(r, how) {
		notes = append(notes, "No resource changes, but the apply writes outputs or refreshed values to the state.")
	}
	if how.Details != nil && how.Details.NoDiffs != "" {
		notes = append(notes, "The diffs are left out, since "+how.Details.NoDiffs+".")
	}
	return list.Map(append(notes, v.notes...), escaped)
}

func paragraphs(texts []string) string {
	return within(partBudget, list.Map(texts, func(text string) string { return text + "\n" }))
}

func commandLine(after record.After) string {
	command := code(clipped(after.Command, longestText))
	return fmt.Sprintf("- After stage %d, %s runs: %s", after.Stage, escaped(after.Name), command)
}

func warningLines(warnings []block) (lines []string) {
	for _, b := range warnings {
		lines = append(lines, "- "+escaped(strings.TrimPrefix(b.heading, warningLead)))
		for _, e := range b.entries {
			text := strings.TrimLeft(e.text, " ")
			lines = append(lines, e.text[:len(e.text)-len(text)]+"- "+escaped(text))
		}
	}
	return lines
}

func changePieces(v review) (pieces []piece) {
	for _, c := range v.changes {
		text := c.text()
		if len(v.rows) > 1 {
			text = fmt.Sprintf("Stage %d: %s", c.Stage, text)
		}
		pieces = append(pieces, piece{class: classOf(c), text: "- " + text + "\n"})
	}
	for _, action := range v.actions {
		pieces = append(pieces, piece{class: updates, text: "- invoke " + code(action.Address) + "\n"})
	}
	return pieces
}

func linesOf(pieces []piece, of class) []string {
	lines := list.Filter(pieces, func(p piece) bool { return p.class == of && !p.isDiff() })
	return list.Map(lines, func(p piece) string { return p.text })
}

func changeSection(title string, pieces []piece, of class) string {
	if lines := linesOf(pieces, of); len(lines) > 0 {
		return "### " + title + "\n\n" + strings.Join(lines, "") + "\n"
	}
	return ""
}
