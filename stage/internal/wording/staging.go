package wording

import (
	"fmt"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// These say why no series of stages gets past a blocker, or gives the outcome of one apply.

// InvalidKeys is a blocker with a flaw.
func InvalidKeys(b record.Blocker) error {
	switch {
	case b.Flaw.Sensitive:
		return stop.Refusef("%s is derived from a sensitive value, which is not allowed even once it is known; "+
			"key it by something else, or wrap the value in nonsensitive() if it may be shown", subject(b))
	case b.Flaw.Null:
		return stop.Refusef("%s is null or has a null key, which is not allowed; leave the null out, for example with compact()", subject(b))
	}
	return stop.Refusef("%s comes from %s at %s, which is unknown in every plan, so no stage can help; "+
		"pass the value in as a variable, or keep it in a resource such as time_static or random_uuid", subject(b), b.Flaw.Call.Function, b.Flaw.Call.Place)
}

// AlwaysReplaced is a prerequisite that would be unknown again after its stage.
func AlwaysReplaced(b record.Blocker, prerequisite addr.Addr, call record.Call) error {
	return stop.Refusef("%s waits for %s, which %s at %s replaces in every plan, so it would be unknown again after each stage; "+
		"trigger the replacement by something that changes only when it should", subject(b), prerequisite, call.Function, call.Place)
}

// ChangesAgain is a prerequisite that is pending again after its stage.
func ChangesAgain(b record.Blocker, prerequisite addr.Addr) error {
	return stop.Failf("no progress: %s waits for %s, which was just applied and has a change pending again; "+
		"stop it from differing in every plan, for example with ignore_changes", subject(b), prerequisite)
}

// NoProgress is a blocker with no dependency that is pending.
func NoProgress(b record.Blocker, errs []diag.Diagnostic) error {
	return stop.Failf("no progress: %s is still unknown, and nothing that it refers to has a new change to apply. "+
		"Look among its dependencies for something that differs in every plan, or use keys that are known at plan time", subject(b)).With(errs)
}

// UnrelatedError is an error beside the blockers. hint may be empty.
func UnrelatedError(errs []diag.Diagnostic, hint string) error {
	return stop.Refusef("no stage can cure the error above, so nothing more is applied; fix it and run again%s", hint).Because(stop.PlanFailed).With(errs)
}

// mostSuggested keeps a hint from naming all that shares a value, such as a region.
const mostSuggested = 3

// MayLookFor is a hint at the pending resources that a failed read may be looking for.
func MayLookFor(namesakes []addr.Addr) string {
	if len(namesakes) == 0 || len(namesakes) > mostSuggested {
		return ""
	}
	return fmt.Sprintf(". The read has an argument in common with %s, which is yet to be applied; if that is what it looks for, pass %s",
		list(namesakes), cmdline.AddressFlags("first", namesakes))
}

// MayLackAccess is a hint at the pending resources that a failed refresh may need.
func MayLackAccess(grants []addr.Addr) string {
	switch {
	case len(grants) == 0:
		return ""
	case len(grants) > mostSuggested:
		return fmt.Sprintf(". If it lacks access that a pending change gives, name that change with -first, as in %s. These are pending: %s",
			cmdline.AddressFlags("first", grants[:1]), list(grants))
	}
	return fmt.Sprintf(". If it lacks access that a pending change gives, pass %s", cmdline.AddressFlags("first", grants))
}

// NotApplied is a hint at the instances that a refresh-only plan has failed on.
func NotApplied(missing []addr.Addr) string {
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf(". -refresh-only goes by the state, and these are not applied yet: %s. Apply them first, or refresh without that change", list(missing))
}

// EndlessCycle is a cycle in a later plan that no stage clears.
func EndlessCycle(cycles []diag.Diagnostic) error {
	return stop.Refusef("the last stage would fail on the cycle above, which no stage clears, so nothing was applied. "+
		"%s. A trial plan found that; if it is wrong, pass -trial-plan=false", splitAdvice).With(cycles)
}

// NamesNothing is a declared prerequisite that is nowhere to be found.
func NamesNothing(a addr.Addr, nearest string) error {
	if nearest != "" {
		return stop.Refusef("-first=%s names nothing in this configuration; the nearest is %s", a, nearest)
	}
	return stop.Refusef("-first=%s names nothing in this configuration; check the address", a)
}

// SettingsGone is a destroy through a provider whose settings cannot be known.
func SettingsGone(provider record.Blocker, errs []diag.Diagnostic) error {
	return stop.Refusef("the destroy can only be planned without refresh, but the settings of %s (%s) come from %s, which is gone. "+
		"The provider may then reach another server and delete things there. If you are sure of where it connects, pass -refresh=false; "+
		"if its objects went with %[3]s, remove them with \"tfstage state rm\"", provider.Addr, provider.Place, provider.Prerequisites[0].Addr).With(errs)
}

const moveApart = "Apply the two apart: first what its keys come from, with the old address and no moved block, and then the move"

// MoveBlocked is a pending move into a blocked resource that not even a refresh-only stage can make.
func MoveBlocked(to addr.Addr, errs []diag.Diagnostic) error {
	return stop.Refusef("%s has a pending move and cannot be planned yet, and a refresh-only stage could not make the move. %s", to, moveApart).With(errs)
}

// MoveNeedsProvider is the same where that stage would not be safe.
func MoveNeedsProvider(to, provider addr.Addr) error {
	return stop.Refusef("%s has a pending move and cannot be planned yet, and a refresh-only stage would start %s without its settings. %s", to, provider, moveApart)
}

// CreateFirstLost is a replacement that inherits create_before_destroy only from a blocked resource.
func CreateFirstLost(a addr.Addr) error {
	return stop.Refusef("one apply would create the new %s before deleting the old one, because a resource that depends on it sets create_before_destroy. "+
		"That resource cannot be planned yet, and no helper can stand in for it in this run, so a stage would delete first. Set create_before_destroy on %s itself", a, a.Block())
}

// Protected is an object with prevent_destroy that is to be deleted or replaced.
func Protected(a addr.Addr, action plan.Action) error {
	return stop.Refusef("the run would have to %s %s, which has prevent_destroy, so it could never finish; "+
		"undo the change that brings that about, or lift prevent_destroy", action, a)
}

// WillFail is a blocked instance that the engine will refuse to plan.
func WillFail(a addr.Addr, place string) error {
	return stop.Refusef("the plan of %s will fail at %s, where a precondition is false or a replace_triggered_by names a resource with no instance. "+
		"The run would stop part-way; put that right, then run again", a, place)
}

// ActionLost is an action that one apply would invoke, and that a stage would drop.
func ActionLost(lost plan.Invocation) error {
	return stop.Refusef("one apply would invoke %s for %s, but the stage would drop it for good; "+
		"keep that resource out of what the blocked keys come from, or stage by hand and use -invoke", lost.Action, lost.Trigger)
}

// NotTargeted is a change that the user's -target or -exclude leaves out.
func NotTargeted(c *plan.Change) error {
	return stop.Refusef("the stage would %s %s, which your -target or -exclude leaves out; widen those flags", c.Action(), c.Addr)
}

// ActionsDiffer is an instance that a stage would treat otherwise than the full plan.
func ActionsDiffer(full, stage *plan.Change) error {
	return stop.Refusef("one apply would %s %s, but the stage would %s it; stage by hand with -target", full.Action(), full.Addr, stage.Action())
}

// DiffersInCopy is a value that came out otherwise in the copy that a stage is planned from.
func DiffersInCopy(a addr.Addr) error {
	return stop.Refusef("%s gets other values than in the full plan", a)
}

// ReservedName is a block that would pass for a helper, and so be left out of totals and checks.
func ReservedName(place record.Place) error {
	return stop.Refusef("%s: names that start with %s are kept for tfstage's own resources; rename that block", place, addr.HelperPrefix)
}

// DeletesItself is a prerequisite that would be missing again after its stage.
func DeletesItself(a addr.Addr) error {
	return stop.Refusef("with create_before_destroy, %s would write its file and then delete the old one of the same name, so it would be missing after each stage. "+
		"Give the new file another name, or take create_before_destroy off it and off what depends on it", a)
}
