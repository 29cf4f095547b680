package approval

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
	"tfstage/state"
)

// A review is the approval of a saved stage. It holds a later command to the inputs that the stage was planned from.

// Inputs is what one command runs on.
type Inputs struct {
	inputs.Snapshot
	inputs.Variables
	record.CommandLine
	Key Key // of the review's digests
}

// files returns the digests of the files that a review binds. Only a local plan can pass all of its variables on.
func (in Inputs) files(remote bool) map[string]string {
	files := maps.Clone(in.Files)
	maps.Copy(files, in.Generated)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return inputs.ConfigFile(path.Base(name)) == nil && (!remote || !inputs.IsAutomatic(name))
	})
	return in.Key.each(files)
}

// backendChanges returns the settings by which the state is elsewhere than a review says.
func (in Inputs) backendChanges(reviewed map[string]string) []string {
	// Earlier releases stored a digest of every setting, whole.
	whole := in.Key.each(in.Backend)
	return slices.DeleteFunc(inputs.Differing(in.Key.each(in.Backend.Location()), reviewed), func(name string) bool {
		return in.Backend.IsAccess(name) || whole[name] == reviewed[name]
	})
}

func (in Inputs) settings() string {
	if in.Settings.Name == "" {
		return ""
	}
	return in.Key.digest("settings", in.Settings.Content)
}

// BindsSettings reports whether SameSettings has anything to compare. A saved plan holds its
// configuration, but not the checks and commands of that file, so even one stage is bound to it.
func BindsSettings(s step.Step, now record.SettingsFile) bool {
	return s.Review != nil && s.Review.Binding != nil && (s.Review.Binding.Settings != "" || now.Name != "")
}

// SameSettings refuses a settings file other than the reviewed one.
func SameSettings(s step.Step, in Inputs) error {
	switch {
	case s.Review.Binding.Settings == in.settings():
		return nil
	case s.Review.Binding.Settings == "":
		return stop.Refusef("the plan was made without %s, so it would skip that file's stages and checks; "+
			"plan again with the file, or pass -settings=none here too", in.Settings.Name)
	case in.Settings.Name == "":
		return stop.Refusef("the plan was reviewed with a tfstage.hcl, and this run has none; " +
			"check out what was planned and leave out -settings=none, or plan again")
	}
	return stop.Refusef("%s is not as it was when the plan was reviewed; check out what was planned, or plan again",
		in.Settings.Name)
}

// Bind returns what lets a later command go on from a stage that is being saved.
func (a Approval) Bind(s step.Step, in Inputs) *record.Binding {
	binding := &record.Binding{
		Workspace: in.Workspace, Backend: in.Key.each(in.Backend.Location()), Files: in.files(s.Plan.Remote),
		Settings: in.settings(), Flags: in.Kept, Commands: in.Key.commands(in.Unkept), Digests: in.Key.digests(nil),
		Ephemeral: list.Filter(slices.Concat(in.Given, in.Automatic), in.Ephemeral),
	}
	if s.Plan.Remote {
		binding.Variables = in.Given
	}
	if s.Early {
		binding.Digests = in.Key.preview(s.Preview.Planned, s.Preview.Invocations)
		for _, expected := range s.Preview.Stages {
			binding.Guarded = addr.Sorted(slices.Concat(binding.Guarded, a.rules.guarded(expected, s.NoJSON)))
		}
	}
	return binding
}

// ErrNoPreview refuses an early stage whose preview is needed, and is not there.
var ErrNoPreview error = stop.Refusef("-continue and -check-preview need the whole preview, and this stage has none; " +
	"plan again with tfstage, or leave the flag out. Terraform has previews from 1.5 on")

// Resumable refuses to go on from a saved stage that lacks what later stages are compared with.
func (a Approval) Resumable(s step.Step) error {
	if s.NoJSON != nil || s.Review != nil && (s.Review.Binding == nil || s.Early && s.Preview == nil) {
		return ErrNoPreview
	}
	return a.Comparable(s)
}

// Resume returns the approval that a saved stage stands for, unless the inputs are not the reviewed ones.
func (a Approval) Resume(s step.Step, in Inputs) (Approval, error) {
	a.continues, a.coverage = a.rules.Continue, coverage{granted: true}
	if s.Review == nil {
		return a, nil
	}
	binding := s.Review.Binding
	if changed := inputs.Differing(in.files(s.Plan.Remote), binding.Files); len(changed) > 0 {
		return a, stop.Refusef("the configuration is not the one that was reviewed, in %s; "+
			"check out what was planned, or plan again", strings.Join(changed, ", "))
	}
	if in.Workspace != binding.Workspace {
		return a, stop.Refusef("the plan was reviewed for the workspace %q, but %q is selected; "+
			"select that one, or plan again", binding.Workspace, in.Workspace)
	}
	if changed := in.backendChanges(binding.Backend); binding.Backend != nil && len(changed) > 0 {
		return a, stop.Refusef("this folder is initialised for another backend than the reviewed one: "+
			`it differs in %s; run "{command}" with the settings of the plan, or plan again`,
			strings.Join(changed, ", ")).Naming("init", "-reconfigure")
	}
	given := in.Key.commands(in.Commands)
	for _, command := range binding.Commands {
		if command.IsCheck() && !slices.Contains(given, command) {
			return a, commandMissing(command)
		}
	}
	if s.Early {
		a.coverage = coverage{granted: true, preview: s.Preview.Copy(), known: binding.Digests, key: in.Key}
	}
	return a, a.rules.guard(s)
}

// Retrying returns what is left of a saved stage's approval after earlier runs. What they failed at may be made again.
func (a Approval) Retrying(s step.Step, retry state.Retry) Approval {
	if !s.Early {
		a.coverage = coverageOf(s)
	}
	a.coverage.spentEarlier, a.coverage.failed = list.Set(retry.Spent), list.Set(retry.Failed)
	a.rules.Replace = slices.Concat(a.rules.Replace, retry.Failed)
	return a
}

// NeedsCommand refuses a saved early stage whose plan had -between from the environment. It is for a run without one.
func NeedsCommand(s step.Step) error {
	if !s.Early || s.Review.Binding == nil {
		return nil
	}
	for _, command := range s.Review.Binding.Commands {
		if !command.IsCheck() {
			return commandMissing(command)
		}
	}
	return nil
}

func commandMissing(command record.Command) error {
	return stop.Refusef("the plan had a -%s command from the environment, which a saved plan does not keep; "+
		"give the apply the same one, or plan again with the flag on the command line", command.Flag)
}

// ReusedVariables returns those of a saved plan that later stages have to be given.
func ReusedVariables(s step.Step, now inputs.Variables) (map[string]json.RawMessage, error) {
	binding := &record.Binding{}
	if s.Review != nil {
		binding = s.Review.Binding
	}
	if i := slices.IndexFunc(binding.Ephemeral, func(name string) bool { return !now.IsSet(name) }); i >= 0 {
		return nil, stop.Refusef("the plan was given the ephemeral variable %s, which no plan keeps; "+
			"give it to the apply too", binding.Ephemeral[i])
	}
	variables := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(s.Values.Variables)) {
		// A remote run shows what it is given, and the workspace's own variables may be secret.
		ofWorkspace := s.Plan.Remote && !slices.Contains(binding.Variables, name)
		switch {
		case now.Ephemeral(name): // the plan has its default
		case ofWorkspace && s.Review != nil && slices.Contains(now.Given, name):
			return nil, stop.Refusef("the variable %s is given now, but was not when the plan was reviewed; "+
				"leave it out, or plan again", name)
		case ofWorkspace:
		case s.Plan.Remote || now.IsSet(name) || !s.Values.AtDefault[name]:
			variables[name] = s.Values.Variables[name]
		}
	}
	return variables, nil
}

// SameState refuses a state with other objects than a plan started from.
// It is for a plan whose backend no review records.
func SameState(planned, current *plan.Plan) error {
	ids := func(objects []*plan.Object) map[string]bool {
		found := map[string]bool{}
		for _, o := range objects {
			c := planned.Change(o.Addr)
			if o.Addr.Managed() && !slices.Contains(planned.Drifted, o.Addr) && (c == nil || !c.Importing) {
				found[string(plan.Open(o.Values).At("id"))] = true
			}
		}
		return found
	}
	if !maps.Equal(ids(planned.Objects), ids(current.Objects)) {
		return stop.Refusef("this folder's state is not the one that the plan was made from; " +
			"check the backend, or plan again")
	}
	return nil
}
