package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
	"tfstage/stage/step"
)

// applies returns the stages that reached the engine's apply.
func applies(r *stage.Result) []step.Step {
	return list.Filter(r.Stages, func(s step.Step) bool { return s.Applied != nil })
}

func appliedChanges(s record.Stage) []record.Change {
	return list.Filter(s.Changes, func(c record.Change) bool { return c.Applied })
}

func total(r *stage.Result) (sum plan.Counts) {
	for _, s := range applies(r) {
		sum = sum.Plus(s.Applied.Counts)
	}
	return sum
}

// closingLine totals all stages in the engine's own form.
func closingLine(r *stage.Result, how Invocation) string {
	if how.Destroy {
		return fmt.Sprintf("Destroy complete! Resources: %d destroyed.", total(r).Remove)
	}
	return "Apply complete! Resources: " + tally(total(r)) + "."
}

// endingPage says how a run ended, what is left to do, and how to go on.
func endingPage(r *stage.Result, how Invocation) (p page) {
	switch {
	case r.Stop != nil:
		p = stopPage(r.Stop, how)
		if how.Applies {
			p = append(p, plain("\n"+kept(r)).onStderr(true))
		}
	case how.Command == "plan" && r.Outcome == stop.Incomplete:
		partial := fmt.Sprintf("This plan is partial: stage %d comes first, then the rest is planned again.", r.Stages[0].Number)
		p = page{plain("\n"), styled(yellow, partial), plain(planEnding(r, how))}
	case how.Command == "plan":
		p = page{plain(planEnding(r, how))}
	case how.Applies && r.Outcome == stop.Incomplete:
		p = page{plain("\n"), styled(yellow, "More stages remain: the configuration is only partly applied.")}
	case how.Applies:
		p = completePage(r, how)
	}
	if len(r.Pending) > 0 && (how.Applies || r.Stop != nil) {
		text := "\nThese replacements are still pending; the next run makes them:\n"
		if r.Unstored {
			text = "\nThese replacements are still pending; the next run in this folder makes them:\n"
		}
		text += listed("  ", r.Pending, addr.Addr.String, inReport)
		p = append(p, plain(text).onStderr(true))
	}
	if len(r.WaitingRuns) > 0 {
		text := "\nThese remote runs are left waiting, or are still running. Discard any that is not to be applied:\n  " + strings.Join(r.WaitingRuns, "\n  ")
		p = append(p, plain(text+"\n").onStderr(true))
	}
	if how.Applies && how.Resume != "" && (r.Outcome != stop.Converged || len(r.Pending) > 0) {
		p = append(p, plain(nextStep(r, how)).onStderr(r.Stop != nil))
	}
	return p
}

// stopPage has a line that starts with "Error: ", from which on tools such as tfcmt take the reason.
func stopPage(cause *stop.Error, how Invocation) page {
	p := append(diagnosticsPage(cause.Diagnostics, false), plain("\n").onStderr(true))
	byUser := cause.Outcome == stop.Declined || cause.Outcome == stop.Interrupted
	if len(diag.Errors(cause.Diagnostics)) == 0 && !byUser && how.Command != "explain" {
		p = append(p, styled(red, "Error: the "+how.Command+" has stopped").onStderr(true))
	}
	return append(p, styled(red, "tfstage: "+cause.Message).onStderr(true))
}

func nextStep(r *stage.Result, how Invocation) string {
	when := "To go on from here"
	switch {
	case slices.ContainsFunc(applies(r), func(s step.Step) bool { return s.Applied.StateUnsaved }):
		when = "Only once errored.tfstate is pushed"
	case how.Refused && len(r.Pending) > 0 && r.Unstored:
		return "\nIn another folder, pass each of them with -replace.\n"
	case how.Refused:
		return ""
	}
	return "\n" + when + ", run:\n  " + how.Resume + "\n"
}

func completePage(r *stage.Result, how Invocation) page {
	line, outputs, stages := closingLine(r, how), "", applies(r)
	if len(stages) > 0 {
		last := stages[len(stages)-1].Applied
		if last.Outputs != "" {
			outputs = last.Outputs + reset
		}
		if len(stages) == 1 && !how.Destroy && last.Summary != "" {
			line = last.Summary
		}
	}
	// The colour starts on the line before, as the engine's does, so that scripts still find this one.
	return page{styled(green, "\n"+line), fromEngine(outputs)}
}

// halfReplaced returns the objects whose replacement got no further than its first half: a deletion or a creation.
func halfReplaced(stages []record.Stage, half plan.Action) []addr.Addr {
	found := map[addr.Addr]bool{}
	for _, s := range stages {
		unfinished := map[addr.Addr]bool{}
		for _, c := range s.Changes {
			unfinished[c.Addr] = unfinished[c.Addr] || c.Action == plan.Replace && !c.Applied
		}
		for _, c := range s.Changes {
			if c.Applied && c.Action == half && unfinished[c.Addr] {
				found[c.Addr] = true
			} else if c.Applied {
				delete(found, c.Addr)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), addr.Addr.Compare)
}

// kept says what exists now that the run has stopped short.
func kept(r *stage.Result) string {
	stages := slices.DeleteFunc(applies(r), func(s step.Step) bool {
		return s.Applied.Failed && len(s.Applied.Begun)+len(s.Applied.Done) == 0 && !s.Applied.StateUnsaved
	})
	if len(stages) == 0 {
		return "No stage was applied.\n"
	}
	text := "Applied and kept (nothing is rolled back):\n"
	if gone := halfReplaced(list.Map(stages, step.Step.Record), plan.Delete); len(gone) > 0 {
		text = "Deleted, and not created again:\n" + listed("  ", gone, addr.Addr.String, inReport) + "\n" + text
	}
	for _, s := range stages {
		part := ""
		if s.Applied.Failed {
			part = ", in part"
		}
		text += fmt.Sprintf("  Stage %d%s: %s\n", s.Number, part, tally(s.Applied.Counts))
		stage := s.Record()
		text += listed("    ", appliedChanges(stage), changeInShort, inReport)
		begun := slices.SortedFunc(maps.Keys(s.Applied.Begun), addr.Addr.Compare)
		unfinished := list.Filter(begun, func(a addr.Addr) bool { return s.Applied.Done[a] == "" && a.Managed() })
		text += listed("    ", unfinished, func(a addr.Addr) string { return notFinished(stage, a) }, inReport)
	}
	return text
}

// notFinished names an object whose change failed. Only one that was being created can be left tainted.
func notFinished(s record.Stage, a addr.Addr) string {
	inPlace := func(c record.Change) bool { return c.Addr == a && (c.Action == plan.Update || c.Action == plan.Delete) }
	if slices.ContainsFunc(s.Changes, inPlace) {
		return "not finished: " + a.String()
	}
	return "not finished, and may exist as tainted: " + a.String()
}

func planEnding(r *stage.Result, how Invocation) string {
	switch {
	case len(r.Stages) == 0:
		return "\nNo changes. The state is empty, so there is nothing to destroy.\n"
	case how.Out == "":
		return ""
	case r.Outcome == stop.Incomplete:
		return fmt.Sprintf("Saved the plan to: %s\nApply it, then plan again:\n    %s\n"+
			"Or apply every stage that stays inside this preview:\n    %s\n", how.Out, how.ApplyOut, how.ApplyAll)
	default:
		return fmt.Sprintf("\nSaved the plan to: %s\n\nTo apply exactly this plan, run:\n    %s\n", how.Out, how.ApplyOut)
	}
}
