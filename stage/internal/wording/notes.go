package wording

import (
	"fmt"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// These word what a run tells on its way, without stopping.

// StateChanged is a write to the state by someone else.
const StateChanged = "Someone else has changed the state since the last plan, so everything is planned again."

// OptionalDropped is a stage that could not be planned with its optional targets.
const OptionalDropped = "The stage cannot be planned with its optional targets, so it goes on without them. -verbose shows why."

// NoDurations is -strategy=fastest with nothing to go by.
const NoDurations = "No earlier run tells how long changes take, so the stages are chosen by default durations: minutes for databases, clusters and the like, " +
	"and seconds for the rest. Pass an earlier -report as -timings to do better."

// TakenOver is the replacements that a run takes over.
func TakenOver(addrs []addr.Addr) string {
	return fmt.Sprintf("An earlier stage left the replacement of %s pending, so this run plans with -replace for that.", list(addrs))
}

// AlreadyReplaced is a replacement that the user asks for again in a loop of saved stages.
func AlreadyReplaced(a addr.Addr) string {
	return fmt.Sprintf("An earlier saved stage has replaced %s, so that -replace is left out until the last stage is applied.", a)
}

// Widened is a stage whose prerequisites were found by reference. limit is what ended
// tracing by value, if anything did; tried is an earlier stage that was for the same blocker, or 0.
func Widened(b record.Blocker, limit error, tried int) string {
	why := fmt.Sprintf("tfstage cannot tell exactly what %s waits for", b.Addr)
	if limit != nil {
		why += " (" + limit.Error() + ")"
	} else if tried > 0 {
		why = fmt.Sprintf("Stage %d did not unblock %s", tried, b.Addr)
	}
	return fmt.Sprintf("%s, so this stage takes everything that its %s refers to.", why, b.Argument)
}

// FailedRunUnread is a remote run whose failed plan could not be read.
func FailedRunUnread(cause error) string {
	return fmt.Sprintf("Prerequisites are found by reference, since the failed run cannot be read: %s.", cause)
}

// OutputComesLater is an early apply that failed only on an output.
func OutputComesLater(stage int) string {
	return fmt.Sprintf("Stage %d was applied, then failed on an output that reads something from a later stage. That stage will set it.", stage)
}

// PartWay is an apply that a new plan gets past.
func PartWay(stage int, subject string, cause diag.Diagnostic, applied, gone, missing []addr.Addr) string {
	text := fmt.Sprintf("Stage %d stopped part-way at %s (%s).\n  Applied: %s", stage, subject, cause.Summary, list(applied))
	if len(gone) > 0 {
		text += "\n  Deleted and now missing: " + list(gone)
	}
	if len(missing) > 0 {
		text += "\n  Still missing: " + list(missing)
	}
	return text + "\nPlanning again, now that more is known."
}

// SettingsNeverKnown is a provider whose prerequisite changes in every plan.
func SettingsNeverKnown(provider, prerequisite addr.Addr) string {
	return fmt.Sprintf("the settings of %s come from %s, which changes in every plan, so its objects were read without them", provider, prerequisite)
}

// ReviewMissing is a targeted plan that was applied without its note.
func ReviewMissing(file string) string {
	return fmt.Sprintf("%s is a targeted plan with no %[1]s.tfstage beside it. If it is an early stage, more stages remain "+
		"and a replacement that it owes is not recorded; run \"tfstage plan\" to see", file)
}

// Recovered is a panic that cost only one answer.
func Recovered(fault error) string {
	return fault.Error() + ", so a question was left unanswered; please report it, with the stack that -verbose shows"
}

// NoLock is a folder in which tfstage can keep no records.
func NoLock(err error) string {
	return "the journal cannot be written, and a second run in this folder would not be noticed: " + err.Error()
}

// JournalFault is a journal that could not be read or written.
func JournalFault(err error) string { return "journal: " + err.Error() }

// PendingFault is a list of pending replacements that could not be shortened.
func PendingFault(err error) string {
	return "the list of pending replacements could not be brought up to date: " + err.Error()
}

// Perpetual is what is left in a plan after the last stage.
func Perpetual(addrs []addr.Addr) string {
	return "Not repeated, since every plan has the same change to them: " + list(addrs) + "."
}

// OrderUntold is a collection that has changed its order, and may or may not be a set.
func OrderUntold(a addr.Addr, err error) string {
	return fmt.Sprintf("elements of %s have changed places, which counts as a change since it cannot be told whether they are in a set: %s", a, err)
}

// Remaining is what a plan holds after a saved last stage.
func Remaining(addrs []addr.Addr) string {
	return "A new plan has more to do, for " + list(addrs) + "."
}

// ModuleKeysUntold is a failed plan that was only to find the keys of modules.
func ModuleKeysUntold(blocks []addr.Addr, errs []diag.Diagnostic) string {
	cause := "it gave no reason"
	if len(errs) > 0 {
		cause = strings.TrimSpace(errs[0].Summary + " " + errs[0].Place())
	}
	return fmt.Sprintf("The plan that was to find the module keys of %s failed (%s), so whole module calls are targeted. -verbose shows its errors.", list(blocks), cause)
}

// PlannedBeforeCommand is a saved plan that is not applied, since the user's command was still due when it was made.
func PlannedBeforeCommand(file string) string {
	return file + " was planned before that command had run, so it is not applied."
}

// CopyDropped is a stage that could not be planned from a copy.
func CopyDropped(why string) string {
	return "The stage cannot be planned from a copy of the configuration, which keeps old objects in order, so it is tried without one. In the copy, " + why + "."
}

// GoneEarly is old objects that a stage was to keep, and has deleted.
func GoneEarly(stage int, addrs []addr.Addr) string {
	return fmt.Sprintf("stage %d was to keep the old objects of %s, but the engine has deleted them. What uses them points at nothing until the last stage is applied", stage, list(addrs))
}

// MovesRideAlong is a refresh-only stage that was only to let old objects be kept, and cannot be planned.
const MovesRideAlong = "A refresh-only stage cannot make the pending moves, so this stage does, and deletes the old objects of what it moves and replaces."
