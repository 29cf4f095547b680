package wording

import (
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// These are about the settings file and its stages.

// TargetNamesNothing is a target that is neither in the configuration nor in the state.
func TargetNamesNothing(t record.DeclaredTarget, nearest string) error {
	if nearest != "" {
		nearest = "the nearest is " + nearest + ". "
	}
	return stop.Refusef("%s: the target %s names nothing in the configuration or the state; %sCorrect it, or take it out if it is gone", t.Place, t.Addr, nearest)
}

// TargetComesEarlier is a target that cannot wait for its stage.
func TargetComesEarlier(stage string, t record.DeclaredTarget, earlier string) error {
	return stop.Refusef("%s: stage %q cannot apply %s after stage %q, which already has to include it; put %[2]q first, or take the target out", t.Place, stage, t.Addr, earlier)
}

// StagesNeedValues is a blocked plan of which nothing tells what the declared stages have to do.
func StagesNeedValues(errs []diag.Diagnostic) error {
	return stop.Refusef("the plan is blocked, and declared stages need its values, which could not be read; " +
		"Terraform saves them from 1.5 on. Apply with -target and -settings=none instead").With(errs)
}

// OtherSettings is a settings file other than the one that a saved stage was planned with.
func OtherSettings(file string) error {
	if file == "" {
		return stop.Refusef("the plan was reviewed with a tfstage.hcl, and this run has none; check out what was planned and leave out -settings=none, or plan again")
	}
	return stop.Refusef("%s is not as it was when the plan was reviewed; check out what was planned, or plan again", file)
}

// DestroysOutOfOrder is an object that a stage of a destroy would take along before its turn.
func DestroysOutOfOrder(a addr.Addr) error {
	return stop.Refusef("the next stage of the destroy would also delete %s, which a declared stage still needs; "+
		"add what it depends on to the targets of its stage, or destroy all at once with -settings=none", a)
}

// DestroysNothing is a stage of a destroy whose own plan is empty.
func DestroysNothing(a addr.Addr) error {
	return stop.Failf("no progress: the full destroy deletes %s, but a stage for it does not; destroy all at once, with -settings=none and no -first", a)
}

// NotAsDeclared is a saved plan that changes the target of a declared stage, and is not known to be that stage.
func NotAsDeclared(file string, a addr.Addr, stage string) error {
	return stop.Refusef("%s changes %s, which belongs to stage %q, but it was planned without the settings or has lost %[1]s.tfstage. "+
		"Plan again, or pass -settings=none to apply it without the stages and their commands", file, a, stage)
}
