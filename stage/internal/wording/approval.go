package wording

import (
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// These are about what the user has and has not approved, and the user's own commands.

const destroyRemedy = "Approve it at a terminal, or pass -allow-early-destroy"

// DestroysEarly is a stage that deletes or replaces with nobody there to see it. With 0 it is some later stage.
func DestroysEarly(stage int, addrs []addr.Addr) error {
	if stage == 0 {
		return stop.Refusef("a later stage would delete or replace %s before the rest can be planned. %s", list(addrs), destroyRemedy).Because(stop.EarlyDestroy)
	}
	return stop.Refusef("stage %d would delete or replace %s before the rest can be planned. %s", stage, list(addrs), destroyRemedy).Because(stop.EarlyDestroy)
}

// RunsAgain is the same for what every plan replaces, or may.
func RunsAgain(warning record.Warning) error {
	if warning.Kind == record.Unanswered {
		return stop.Refusef("tfstage cannot tell whether staging would replace %s, or run it more than once. %s", warning.Addr, destroyRemedy).Because(stop.EarlyDestroy)
	}
	return stop.Refusef("%s is replaced in every plan (%s at %s:%d), so it would run in several stages instead of once. %s",
		warning.Addr, warning.Function, warning.File, warning.Line, destroyRemedy).Because(stop.EarlyDestroy)
}

// MayOnlyCreate is the same for any change on an engine that has no plan JSON.
func MayOnlyCreate(stage int, addrs []addr.Addr, lack *plan.NoJSON) error {
	return stop.Refusef("stage %d would change %s. With %s an early stage may only create; pass -allow-early-destroy to let it do more",
		stage, list(addrs), lack.OldEngine).Because(stop.EarlyDestroy)
}

// OutsidePreview is a stage that an approved preview does not cover, with nobody to ask.
func OutsidePreview(stage int) error {
	return stop.Failf("stage %d goes beyond the preview that was approved, as listed above, so it was not applied; it needs a review of its own", stage).
		As(stop.Incomplete).Because(stop.OutsidePreview)
}

// NoPreview is an early stage whose preview is needed, and is not there.
func NoPreview() error {
	return stop.Refusef("-continue and -check-preview need the whole preview, and this stage has none; " +
		"plan again and keep the .tfstage file beside the plan, or leave the flag out. Terraform has previews from 1.5 on")
}

// WrongReview is a saved plan beside the note of another.
func WrongReview(file string) error {
	return stop.Refusef("%s.tfstage was written for another plan than %[1]s; plan again, and keep the two files together", file)
}

// NotReviewed is a configuration other than the one that a saved stage was planned from.
func NotReviewed(files []string) error {
	return stop.Refusef("the configuration is not the one that was reviewed, in %s; check out what was planned, or plan again", strings.Join(files, ", "))
}

// OtherWorkspace is the same for the workspace.
func OtherWorkspace(reviewed, selected string) error {
	return stop.Refusef("the plan was reviewed for the workspace %q, but %q is selected; select that one, or plan again", reviewed, selected)
}

// OtherBackend is the same for the settings of the backend.
func OtherBackend(settings []string) error {
	return naming(stop.Refused, "this folder is initialised for another backend than the reviewed one: it differs in "+strings.Join(settings, ", ")+
		`; run "%s" with the settings of the plan, or plan again`, "init", "-reconfigure")
}

// OtherState is the same where only the objects show it.
func OtherState() error {
	return stop.Refusef("this folder's state is not the one that the plan was made from; check the backend, or plan again")
}

// VariableMissing is an ephemeral variable that the plan was given, and the apply is not.
func VariableMissing(name string) error {
	return stop.Refusef("the plan was given the ephemeral variable %s, which no plan keeps; give it to the apply too", name)
}

// VariableAdded is a variable that a remote plan was not given, and the apply is.
func VariableAdded(name string) error {
	return stop.Refusef("the variable %s is given now, but was not when the plan was reviewed; leave it out, or plan again", name)
}

// CommandMissing is a command that the plan had from the environment, and the apply lacks.
func CommandMissing(flag string) error {
	return stop.Refusef("the plan had a -%s command from the environment, which a saved plan does not keep; give the apply the same one, "+
		"or plan again with the flag on the command line", flag)
}

// CheckRefused is the verdict of the user's check of a stage.
func CheckRefused(stage int, err error) error {
	return stop.Refusef("the -check command refused stage %d (%s); change the configuration or the policy", stage, err)
}

// PreviewRefused is the same for the check of the preview.
func PreviewRefused(stage int, err error) error {
	return stop.Refusef("the -check-preview command refused the run before stage %d (%s); change the configuration or the policy", stage, err)
}
