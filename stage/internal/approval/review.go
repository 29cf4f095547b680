package approval

import (
	"encoding/json"
	"maps"
	"path"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// A review is the approval of a saved stage. It holds a later command to the inputs that the stage was planned from.

// Inputs is what one command runs on.
type Inputs struct {
	inputs.Snapshot
	inputs.Variables
	record.CommandLine
	Key Key // of the saved plan
}

// files returns the digests of the files that a review binds. Only a local plan can pass all of its variables on.
func (in Inputs) files(remote bool) map[string]string {
	files := maps.Clone(in.Files)
	maps.Copy(files, in.Generated)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return !inputs.ConfigFile.MatchString(path.Base(name)) && (!remote || !inputs.IsAutomatic(name))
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
	if s.Review.Binding.Settings != in.settings() {
		return wording.OtherSettings(in.Settings.Name)
	}
	return nil
}

// Bind returns what lets a later command go on from a stage that is being saved.
func (a Approval) Bind(s step.Step, in Inputs) *record.Binding {
	binding := &record.Binding{
		Workspace: in.Workspace, Backend: in.Key.each(in.Backend.Location()), Files: in.files(s.Plan.Remote),
		Settings: in.settings(), Flags: in.Kept, Commands: in.Key.commands(in.Unkept), Digests: in.Key.digests(nil),
		Ephemeral: slices.DeleteFunc(slices.Concat(in.Given, in.Automatic), func(name string) bool { return !in.Ephemeral(name) }),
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

// Resumable refuses to go on from a saved stage that lacks what later stages are compared with.
func (a Approval) Resumable(s step.Step) error {
	if s.NoJSON != nil || s.Review != nil && (s.Review.Binding == nil || s.Early && s.Preview == nil) {
		return wording.NoPreview()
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
		return a, wording.NotReviewed(changed)
	}
	if in.Workspace != binding.Workspace {
		return a, wording.OtherWorkspace(binding.Workspace, in.Workspace)
	}
	if changed := in.backendChanges(binding.Backend); binding.Backend != nil && len(changed) > 0 {
		return a, wording.OtherBackend(changed)
	}
	given := in.Key.commands(in.Commands)
	for _, command := range binding.Commands {
		if command.IsCheck() && !slices.Contains(given, command) {
			return a, wording.CommandMissing(command.Flag)
		}
	}
	if s.Early {
		a.coverage = coverage{granted: true, preview: s.Preview.Copy(), known: binding.Digests, key: in.Key}
	}
	return a, a.rules.guard(s)
}

// NeedsCommand returns the refusal of a saved early stage whose plan had a command from the environment, for a run that has none.
func NeedsCommand(s step.Step) error {
	if !s.Early || s.Review.Binding == nil {
		return nil
	}
	for _, command := range s.Review.Binding.Commands {
		if !command.IsCheck() {
			return wording.CommandMissing(command.Flag)
		}
	}
	return nil
}

// ReusedVariables returns those of a saved plan that later stages have to be given.
func ReusedVariables(s step.Step, now inputs.Variables) (map[string]json.RawMessage, error) {
	binding := &record.Binding{}
	if s.Review != nil {
		binding = s.Review.Binding
	}
	if i := slices.IndexFunc(binding.Ephemeral, func(name string) bool { return !now.IsSet(name) }); i >= 0 {
		return nil, wording.VariableMissing(binding.Ephemeral[i])
	}
	variables := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(s.Values.Variables)) {
		// A remote run shows what it is given, and the workspace's own variables may be secret.
		ofWorkspace := s.Plan.Remote && !slices.Contains(binding.Variables, name)
		switch {
		case now.Ephemeral(name): // the plan has its default
		case ofWorkspace && s.Review != nil && slices.Contains(now.Given, name):
			return nil, wording.VariableAdded(name)
		case ofWorkspace:
		case s.Plan.Remote || now.IsSet(name) || !s.Values.HasDefault(name):
			variables[name] = s.Values.Variables[name]
		}
	}
	return variables, nil
}

// SameState refuses a state with other objects than a plan started from. It is for a plan whose backend no review tells.
func SameState(planned, current *plan.Plan) error {
	ids := func(objects []*plan.Object) map[string]bool {
		found := map[string]bool{}
		for _, o := range objects {
			if c := planned.Change(o.Addr); o.Addr.Managed() && !slices.Contains(planned.Drifted, o.Addr) && (c == nil || !c.Importing) {
				found[string(plan.Open(o.Values).At("id"))] = true
			}
		}
		return found
	}
	if !maps.Equal(ids(planned.Objects), ids(current.Objects)) {
		return wording.OtherState()
	}
	return nil
}
