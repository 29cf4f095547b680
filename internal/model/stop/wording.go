package stop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// setting is what the words of any cause can draw on.
type setting struct {
	chdir       string
	diagnostics []diag.Diagnostic
}

func (s setting) command(words ...string) string {
	return cmdline.Tfstage(s.chdir, cmdline.Positional(words...))
}

// advice returns text if the engine used one of the phrases.
func (s setting) advice(text string, phrases ...string) string {
	if slices.ContainsFunc(s.diagnostics, func(d diag.Diagnostic) bool { return d.Says(phrases...) }) {
		return text
	}
	return ""
}

func (s setting) lockAdvice() string {
	return s.advice("the state is locked: wait for its holder to end, or pass -lock-timeout. tfstage never forces a lock",
		"acquiring the state lock", "Error locking state")
}

func (s setting) pushAdvice() string {
	return fmt.Sprintf("Push it first, with \"%s\", then run again.", s.command("state", "push", "errored.tfstate"))
}

// list prints addresses for a sentence.
func list(addrs []addr.Addr) string {
	const most = 10
	text := strings.Join(addr.Strings(addrs[:min(len(addrs), most)]), ", ")
	if len(addrs) > most {
		text += fmt.Sprintf(" and %d more", len(addrs)-most)
	}
	return text
}

func subject(b graph.Blocker) string {
	return fmt.Sprintf("the %s of %s (%s)", b.Argument, b.Addr, b.Place)
}

func (c InvalidKeys) words(setting) string {
	flaw := c.Blocker.Flaw
	switch {
	case flaw.Sensitive:
		return subject(c.Blocker) + " is derived from a sensitive value, which the engine rejects even once it is known; " +
			"key it by something else, or wrap the value in nonsensitive() if it may be shown"
	case flaw.Null:
		return subject(c.Blocker) + " is null or has a null key, which the engine rejects; leave the null out, for example with compact()"
	}
	return fmt.Sprintf("%s comes from %s at %s, which is unknown in every plan, so no stage can help; "+
		"pass the value in as a variable, or keep it in a resource such as time_static or random_uuid", subject(c.Blocker), flaw.Call.Function, flaw.Call.Place)
}

func (c SourceAlwaysReplaced) words(setting) string {
	return fmt.Sprintf("%s waits for %s, which %s at %s replaces in every plan, so it would be unknown again after each stage; "+
		"trigger the replacement by something that changes only when it should", subject(c.Blocker), c.Source, c.Call.Function, c.Call.Place)
}

func (c SourceChangesAgain) words(setting) string {
	return fmt.Sprintf("no progress: %s waits for %s, which was just applied and has a change pending again; "+
		"stop it from differing in every plan, for example with ignore_changes", subject(c.Blocker), c.Source)
}

func (c NoProgress) words(setting) string {
	return fmt.Sprintf("no progress: %s is still unknown, and nothing that it refers to has a new change to apply. "+
		"Look above it for something that differs in every plan, or use keys that are known at plan time", subject(c.Blocker))
}

func (c UnrelatedError) words(setting) string {
	return "no stage can cure the error above, so nothing more is applied; fix it and run again" + suggestFirst(c.Namesakes)
}

func (c ProviderSourceGone) words(setting) string {
	return fmt.Sprintf("the destroy can only be planned without refresh, but the settings of %s (%s) come from %s, which is gone. "+
		"The provider may then reach another server and delete things there. If you are sure of where it connects, pass -refresh=false; "+
		"if its objects went with %[3]s, remove them with \"tfstage state rm\"", c.Provider.Addr, c.Provider.Place, c.Provider.Sources[0].Addr)
}

func (c MoveBlocked) words(s setting) string {
	text := fmt.Sprintf("%s has a pending move, but cannot be planned while %s (%s) is blocked, and the engine rejects any stage that leaves a move out. "+
		"Make the move first, then run again:", c.Moves[0].To, c.Blocker.Addr, c.Blocker.Place)
	for _, move := range c.Moves {
		text += "\n  " + s.command("state", "mv", move.From, move.To)
	}
	return text
}

func (c CreateFirstLost) words(setting) string {
	return fmt.Sprintf("one apply would create the new %s before deleting the old one, because a resource that depends on it sets create_before_destroy. "+
		"That resource cannot be planned yet, so a stage would delete first. Set create_before_destroy on %s itself", c.Addr, c.Addr.Block())
}

func (c Protected) words(setting) string {
	return fmt.Sprintf("the run would have to %s %s, which has prevent_destroy, so it could never finish; "+
		"undo the change that brings that about, or lift prevent_destroy", c.Action, c.Addr)
}

func (c WillFail) words(setting) string {
	return fmt.Sprintf("the engine will reject %s at %s, where a precondition is false or a replace_triggered_by names a resource with no instance. "+
		"The run would stop part-way; put that right, then run again", c.Addr, c.Place)
}

func (c ActionLost) words(setting) string {
	return fmt.Sprintf("one apply would invoke %s for %s, but the stage would drop it for good; "+
		"keep that resource out of what the blocked keys come from, or stage by hand and use -invoke", c.Action, c.Trigger)
}

func (c OutsideBounds) words(setting) string {
	return fmt.Sprintf("the stage would %s %s, which your -target or -exclude leaves out; widen those flags", c.Action, c.Addr)
}

func (c ActionsDiffer) words(setting) string {
	return fmt.Sprintf("one apply would %s %s, but the stage would %s it; stage by hand with -target", c.Whole, c.Addr, c.Stage)
}

func (c NeedsConsent) words(setting) string {
	const remedy = "Approve it at a terminal, or pass -allow-early-destroy"
	switch {
	case c.BlindEngine != "":
		return fmt.Sprintf("stage %d would change %s. With %s an early stage may only create; pass -allow-early-destroy to let it do more",
			c.Stage, list(c.Addrs), c.BlindEngine)
	case c.Stage == 0:
		return fmt.Sprintf("a later stage would delete or replace %s before the rest can be planned. %s", list(c.Addrs), remedy)
	case c.Unanswered:
		return fmt.Sprintf("tfstage cannot tell whether staging would replace %s, or run it more than once. %s", list(c.Addrs), remedy)
	case c.Call != nil:
		return fmt.Sprintf("%s is replaced in every plan (%s at %s), so it would run in several stages instead of once. %s",
			c.Addrs[0], c.Call.Function, c.Call.Place, remedy)
	}
	return fmt.Sprintf("stage %d would delete or replace %s before the rest can be planned. %s", c.Stage, list(c.Addrs), remedy)
}

func (c PlanFailed) words(s setting) string {
	uninitialised := s.advice(fmt.Sprintf("the folder is not initialised for this configuration; run \"%s\", then run again", s.command("init")),
		"terraform init", "tofu init")
	return "the plan failed; " + cmp.Or(s.lockAdvice(), uninitialised, "fix the cause above and run again") + suggestFirst(c.Namesakes)
}

// suggestFirst is silent on a value that many resources share, such as a region.
func suggestFirst(namesakes []addr.Addr) string {
	const most = 3
	if len(namesakes) == 0 || len(namesakes) > most {
		return ""
	}
	return fmt.Sprintf(". The read has an argument in common with %s, which is yet to be applied; if that is what it looks for, pass %s",
		list(namesakes), cmdline.AddressFlags("first", namesakes))
}

func (c NamesNothing) words(setting) string {
	text := fmt.Sprintf("-first=%s names nothing in this configuration", c.Addr)
	if c.Nearest != "" {
		return text + "; the nearest is " + c.Nearest
	}
	return text + "; check the address"
}

func (c BetweenFailed) words(setting) string {
	return fmt.Sprintf("the -between command failed after stage %d (%s); that stage stays applied, and the next run in this folder starts with the command", c.Stage, c.Err)
}

func (PlanUnsavable) words(setting) string { return "this backend cannot save a plan" }

func (DrivenByVCS) words(s setting) string {
	return fmt.Sprintf("this workspace takes its changes from a repository, so nothing can be saved or applied from here. "+
		"If its runs are blocked, \"%s\" gives the targets of stage 1: set them as -target flags in the workspace's variable TF_CLI_ARGS_plan "+
		"for one run, and remove it afterwards", s.command("plan"))
}

var needs = map[Need]string{
	ToCheck:         "-check, -check-preview, -continue and -until-empty need it. Leave those out",
	ToOrder:         "-first needs it once the plan works. Leave that out",
	ToChangeEarly:   "an early stage that does more than create cannot be checked without it. Stage by hand with -target",
	ToTrustProvider: "without it, a provider that is configured from a changing resource cannot be trusted. Apply that resource first with -target",
}

func (c Withheld) words(setting) string {
	return fmt.Sprintf("%s; %s, or use a token with that access", plan.ErrWithheld, needs[c.Need])
}

func (c ApplyFailed) words(s setting) string {
	stale := s.advice("the state changed after it was planned, so nothing in it was applied; run again for a new plan",
		"Saved plan is stale", "created against an older state")
	return fmt.Sprintf("stage %d failed; %s", c.Stage, cmp.Or(s.lockAdvice(), stale, "fix the cause and run again: the next run goes on from the real state"))
}

func (c FailedTwice) words(setting) string {
	return c.Subject + " failed in the same way twice, so another plan will not help; fix the cause above"
}

func (c StateUnsaved) words(s setting) string {
	return fmt.Sprintf("the backend did not take the state of stage %d, so the engine wrote it to errored.tfstate. %s An apply before that would fork the state",
		c.Stage, s.pushAdvice())
}

func (StateUnpushed) words(s setting) string {
	return "errored.tfstate holds a state that the backend did not take, and an apply now would fork the state. " +
		s.pushAdvice() + " If it is pushed already or of no use, move it away"
}

func (c FilesChanged) words(setting) string {
	return strings.Join(c.Files, ", ") + " changed during the run, so nothing more is applied; review the change, then run again"
}

func (BackendChanged) words(setting) string {
	return "the folder was initialised for another backend during the run, so nothing more is applied; check which state is meant, then run again"
}

func (KeepsChanging) words(setting) string {
	return "the inputs or the state keep changing between two plans; wait for whoever changes them, then run again"
}

func (c TooManyStages) words(setting) string {
	return fmt.Sprintf("more stages remain, and -max-stages=%d is reached; run again, or raise it. \"tfstage explain\" shows what is still blocked", c.Limit)
}

func (c OutsidePreview) words(setting) string {
	return fmt.Sprintf("stage %d goes beyond the preview that was approved, as listed above, so it was not applied; it needs a review of its own", c.Stage)
}

func (NoPreview) words(setting) string {
	return "-continue and -check-preview need the whole preview, and this stage has none; " +
		"plan again and keep the .tfstage file beside the plan, or leave the flag out. Terraform has previews from 1.5 on"
}

func (c NotReviewed) words(setting) string {
	return "the configuration is not the one that was reviewed, in " + strings.Join(c.Files, ", ") + "; check out what was planned, or plan again"
}

func (c OtherWorkspace) words(setting) string {
	return fmt.Sprintf("the plan was reviewed for the workspace %q, but %q is selected; select that one, or plan again", c.Reviewed, c.Selected)
}

func (c OtherBackend) words(s setting) string {
	if len(c.Settings) == 0 {
		return "this folder's state is not the one that the plan was made from; check the backend, or plan again"
	}
	return fmt.Sprintf("this folder is initialised for another backend than the reviewed one: it differs in %s; run \"%s\" with the settings of the plan, or plan again",
		strings.Join(c.Settings, ", "), s.command("init", "-reconfigure"))
}

func (c VariableMissing) words(setting) string {
	return fmt.Sprintf("the plan was given the ephemeral variable %s, which no plan keeps; give it to the apply too", c.Name)
}

func (c VariableAdded) words(setting) string {
	return fmt.Sprintf("the variable %s is given now, but was not when the plan was reviewed; leave it out, or plan again", c.Name)
}

func (c CommandMissing) words(setting) string {
	return fmt.Sprintf("the plan had a -%s command from the environment, which a saved plan does not keep; give the apply the same one, "+
		"or plan again with the flag on the command line", c.Flag)
}

func (c CommandDue) words(setting) string {
	return fmt.Sprintf("the -between command of an earlier run is still due after its stage %d; pass it again, or -between=true if you have run it yourself", c.Stage)
}

func (c CheckRefused) words(setting) string {
	if c.Preview {
		return fmt.Sprintf("the -check-preview command refused the run before stage %d (%s); change the configuration or the policy", c.Stage, c.Err)
	}
	return fmt.Sprintf("the -check command refused stage %d (%s); change the configuration or the policy", c.Stage, c.Err)
}

func (c CheckImpossible) words(setting) string {
	return fmt.Sprintf("-check needs a plan as JSON, which %s cannot give; leave the flag out, or use Terraform 0.12 or later", c.Engine)
}

func (c WrongNote) words(setting) string {
	return fmt.Sprintf("%s.tfstage was written for another plan than %[1]s; plan again, and keep the two files together", c.File)
}

func (c DebtUnrecorded) words(setting) string {
	return fmt.Sprintf("stage %d triggers a replacement that a later stage has to make, and that cannot be recorded: %s; make the folder writable and run again",
		c.Stage, c.Err)
}

func (Signal) words(setting) string { return "interrupted; no further stage was started" }

func (c Bug) words(setting) string {
	return c.Err.Error() + "; please report it, with the stack that -verbose shows"
}

func (c Other) words(setting) string { return c.Err.Error() }
