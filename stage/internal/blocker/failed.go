package blocker

import (
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/stop"
)

// This file words the engine's failures that no stage cures.

const (
	lockAdvice = "the state is locked: wait for its holder to end, or pass -lock-timeout. tfstage never forces a lock"
	// SplitAdvice is the way out of a cycle that no stage clears.
	SplitAdvice = "Split the change in two, so that the deletions in the cycle come apart from the rest"
)

func says(errs []diag.Diagnostic, phrases ...string) bool {
	return slices.ContainsFunc(errs, func(d diag.Diagnostic) bool { return d.Says(phrases...) })
}

func saysLocked(errs []diag.Diagnostic) bool {
	return says(errs, "acquiring the state lock", "Error locking state")
}

// PlanFailed returns the error for a failed plan. A hint, if given, goes on from the advice to fix the cause.
func PlanFailed(errs []diag.Diagnostic, hint ...string) error {
	failure := stop.Failf("the plan failed; fix the cause above and run again%s", strings.Join(hint, ""))
	switch {
	case saysLocked(errs):
		failure = stop.Failf("the plan failed; %s", lockAdvice)
	case slices.ContainsFunc(errs, SaysCycle):
		failure = stop.Failf("the plan failed on a cycle which no stage clears. %s", SplitAdvice)
	case says(errs, "terraform init", "tofu init"):
		failure = stop.Failf(`the plan failed; the folder is not initialised for this configuration; ` +
			`run "{command}", then run again`).Naming("init")
	}
	return failure.Because(stop.PlanFailed).With(errs)
}

// Incurable returns the error for a failed plan unless all of its errors are blockers.
func (d Diagnosis) Incurable() error {
	switch {
	case len(d.Unrelated) == 0:
		return nil
	case len(d.Blockers) == 0:
		return PlanFailed(d.Errors, hintFor(d.View, d.Errors))
	}
	return stop.Refusef("no stage can cure the error above, so nothing more is applied; fix it and run again%s",
		hintFor(d.View, d.Unrelated)).Because(stop.PlanFailed).With(d.Unrelated)
}

// ApplyFailed returns the error for a stage whose apply ended with errors.
func ApplyFailed(stage int, errs []diag.Diagnostic) error {
	advice := "fix the cause and run again: the next run goes on from the real state"
	switch {
	case saysLocked(errs):
		advice = lockAdvice
	case says(errs, "Saved plan is stale", "created against an older state"):
		advice = "the state changed after it was planned, so nothing in it was applied; run again for a new plan"
	}
	return stop.Failf("stage %d failed; %s", stage, advice).With(errs)
}

// DrivenByVCS returns an error if the engine has refused because only a repository may change the workspace.
func DrivenByVCS(errs []diag.Diagnostic) error {
	if !says(errs, "not allowed for workspaces with a VCS connection") {
		return nil
	}
	return stop.Refusef("this workspace takes its changes from a repository, so nothing can be saved or applied from " +
		`here. If its runs are blocked, "{command}" gives the targets of stage 1: set them as -target flags in the ` +
		"workspace's variable TF_CLI_ARGS_plan for one run, and remove it afterwards").Naming("plan").With(errs)
}

// SaysTargeted reports whether an apply's diagnostics show that its plan was limited to targets.
func SaysTargeted(diagnostics []diag.Diagnostic) bool {
	return says(diagnostics, "Applied changes may be incomplete")
}
