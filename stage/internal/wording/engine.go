package wording

import (
	"fmt"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
)

// These are about the engine's own runs, and what changes between them.

const (
	lockAdvice  = "the state is locked: wait for its holder to end, or pass -lock-timeout. tfstage never forces a lock"
	splitAdvice = "Split the change in two, so that the deletions in the cycle come apart from the rest"
	pushAdvice  = `Push it first, with "%s", then run again.`
)

func locked(errs []diag.Diagnostic) bool {
	return says(errs, "acquiring the state lock", "Error locking state")
}

// PlanFailed is errors that no stage cures.
func PlanFailed(errs []diag.Diagnostic) error { return PlanFailedWith(errs, "") }

// PlanFailedWith is the same with a hint, which may be empty.
func PlanFailedWith(errs []diag.Diagnostic, hint string) error {
	failure := stop.Failf("the plan failed; fix the cause above and run again%s", hint)
	switch {
	case locked(errs):
		failure = stop.Failf("the plan failed; %s", lockAdvice)
	case says(errs, "Cycle:") && says(errs, " (destroy", " (forget"):
		failure = stop.Failf("the plan failed on a cycle which no stage clears. %s", splitAdvice)
	case says(errs, "terraform init", "tofu init"):
		failure = naming(stop.Failed, `the plan failed; the folder is not initialised for this configuration; run "%s", then run again`, "init")
	}
	return failure.Because(stop.PlanFailed).With(errs)
}

// PlanUnsavable is a backend that saves no plans.
func PlanUnsavable(errs []diag.Diagnostic) error {
	return stop.Failf("this backend cannot save a plan").Because(stop.PlanUnsavable).With(errs)
}

// DrivenByVCS is a remote workspace that only its repository may change.
func DrivenByVCS(errs []diag.Diagnostic) error {
	return naming(stop.Refused, "this workspace takes its changes from a repository, so nothing can be saved or applied from here. "+
		`If its runs are blocked, "%s" gives the targets of stage 1: set them as -target flags in the workspace's variable TF_CLI_ARGS_plan `+
		"for one run, and remove it afterwards", "plan").With(errs)
}

var needs = map[plan.Need]string{
	plan.ToCheck:         "-check, -check-preview, -continue and -until-empty need it. Leave those out",
	plan.ToOrder:         "-first and declared stages need it. Leave those out",
	plan.ToChangeEarly:   "an early stage that does more than create cannot be checked without it. Stage by hand with -target",
	plan.ToTrustProvider: "without it, a provider that is configured from a changing resource cannot be trusted. Apply that resource first with -target",
}

// NoJSON is a plan whose JSON is needed, and cannot be had.
func NoJSON(lack *plan.NoJSON, need plan.Need) error {
	if lack.OldEngine != "" {
		return stop.Refusef("a -check or -check-preview needs a plan as JSON, which %s cannot give; leave the flag out, or use Terraform 0.12 or later", lack.OldEngine)
	}
	return stop.Refusef("%s; %s, or use a token with that access", lack, needs[need])
}

// ApplyFailed is a stage whose apply ended with errors.
func ApplyFailed(stage int, errs []diag.Diagnostic) error {
	advice := "fix the cause and run again: the next run goes on from the real state"
	switch {
	case locked(errs):
		advice = lockAdvice
	case says(errs, "Saved plan is stale", "created against an older state"):
		advice = "the state changed after it was planned, so nothing in it was applied; run again for a new plan"
	}
	return stop.Failf("stage %d failed; %s", stage, advice).With(errs)
}

// FailedTwice is an error that a second plan did not cure.
func FailedTwice(subject string, errs []diag.Diagnostic) error {
	return stop.Failf("%s failed in the same way twice, so another plan will not help; fix the cause above", subject).With(errs)
}

// StateUnsaved is an apply whose state the backend did not take.
func StateUnsaved(stage int, errs []diag.Diagnostic) error {
	text := fmt.Sprintf("the backend did not take the state of stage %d, so it was written to errored.tfstate. %s An apply before that would fork the state", stage, pushAdvice)
	return naming(stop.Failed, text, "state", "push", "errored.tfstate").Because(stop.StateUnsaved).With(errs)
}

// StateUnpushed is the state of such an apply, still not pushed.
func StateUnpushed() error {
	return naming(stop.Refused, "errored.tfstate holds a state that the backend did not take, and an apply now would fork the state. "+
		pushAdvice+" If it is pushed already or of no use, move it away", "state", "push", "errored.tfstate")
}

// FilesChanged is inputs that changed between two plans.
func FilesChanged(files []string) error {
	return stop.Refusef("%s changed during the run, so nothing more is applied; review the change, then run again", strings.Join(files, ", "))
}

// BackendChanged is a folder that was pointed at another state.
func BackendChanged() error {
	return stop.Refusef("the folder was initialised for another backend during the run, so nothing more is applied; check which state is meant, then run again")
}

// KeepsChanging is inputs or a state that would not hold still for one stage.
func KeepsChanging() error {
	return stop.Failf("the inputs or the state keep changing between two plans; wait for whoever changes them, then run again")
}

// TooManyStages is the user's limit, reached.
func TooManyStages(limit int) error {
	return stop.Failf("more stages remain, and -max-stages=%d is reached; run again, or raise it. \"tfstage explain\" shows what is still blocked", limit).As(stop.Incomplete)
}

// ReplacementUnrecorded is a pending replacement that could not be written down.
func ReplacementUnrecorded(stage int, err error) error {
	return stop.Failf("stage %d triggers a replacement that a later stage has to make, and that cannot be recorded: %s; make the folder writable and run again", stage, err)
}

// Interrupted is a signal.
func Interrupted() *stop.Error {
	return stop.Failf("interrupted; no further stage was started").As(stop.Interrupted)
}

// Bug is a panic in tfstage.
func Bug(err error) error {
	return stop.Failf("%s; please report it, with the stack that -verbose shows", err)
}
