package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// jsonPlan is the part of "show -json" that tfstage reads. tfjson.Plan would
// decode every value twice over, and the whole configuration besides.
type jsonPlan struct {
	FormatVersion string `json:"format_version"`
	Variables     map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"variables"`
	Configuration struct {
		Root struct {
			Variables map[string]struct {
				Default json.RawMessage `json:"default"`
			} `json:"variables"`
		} `json:"root_module"`
	} `json:"configuration"`
	Complete bool         `json:"complete"`
	Changes  []jsonChange `json:"resource_changes"`
	Outputs  map[string]struct {
		Actions tfjson.Actions  `json:"actions"`
		After   json.RawMessage `json:"after"`
		Unknown json.RawMessage `json:"after_unknown"`
	} `json:"output_changes"`
	Invocations []json.RawMessage `json:"action_invocations"`
	Drift       []jsonChange      `json:"resource_drift"`
	Values      jsonValues        `json:"values"`
	PriorState  struct {
		Values jsonValues `json:"values"`
	} `json:"prior_state"`
}

type jsonInvocation struct {
	Address string          `json:"address"`
	Values  json.RawMessage `json:"config_values"`
	Unknown json.RawMessage `json:"config_unknown"`
	Trigger struct {
		Resource addr.Addr `json:"triggering_resource_address"`
		Event    string    `json:"action_trigger_event"`
	} `json:"lifecycle_action_trigger"`
}

type jsonValues struct {
	Outputs map[string]struct{} `json:"outputs"`
	Root    jsonModule          `json:"root_module"`
}

type jsonModule struct {
	Address   addr.Addr `json:"address"`
	Resources []struct {
		jsonInstance
		DependsOn  []string        `json:"depends_on"`
		Tainted    bool            `json:"tainted"`
		DeposedKey string          `json:"deposed_key"`
		Values     json.RawMessage `json:"values"`
		Sensitive  json.RawMessage `json:"sensitive_values"`
	} `json:"resources"`
	Children []jsonModule `json:"child_modules"`
}

// jsonInstance is read by its parts, because 0.12 leaves keys and modules out of a state's addresses.
type jsonInstance struct {
	Module addr.Addr           `json:"module_address"`
	Mode   tfjson.ResourceMode `json:"mode"`
	Type   string              `json:"type"`
	Name   string              `json:"name"`
	Index  addr.Key            `json:"index"`
}

type jsonChange struct {
	jsonInstance
	Previous addr.Addr `json:"previous_address"`
	Deposed  string    `json:"deposed"`
	Reason   string    `json:"action_reason"`
	Change   struct {
		Actions      tfjson.Actions      `json:"actions"`
		Before       json.RawMessage     `json:"before"`
		After        json.RawMessage     `json:"after"`
		AfterUnknown json.RawMessage     `json:"after_unknown"`
		Sensitive    json.RawMessage     `json:"after_sensitive"`
		ReplacePaths [][]json.RawMessage `json:"replace_paths"`
		Importing    json.RawMessage     `json:"importing"`
	} `json:"change"`
}

// Decode reads what "show -json" prints for a plan or for a state.
func Decode(data []byte) (*Plan, error) {
	var doc jsonPlan
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("reading the JSON of a plan or state: %w", err)
	}
	if doc.FormatVersion != "" {
		if err := (&tfjson.Plan{FormatVersion: doc.FormatVersion}).Validate(); err != nil {
			return nil, fmt.Errorf("%w; upgrade tfstage", err)
		}
	}
	// OpenTofu lists the ephemeral resources that it opens, which change nothing.
	changes := list.Filter(doc.Changes, func(c jsonChange) bool { return c.Mode != "ephemeral" })
	objects := slices.Concat(doc.PriorState.Values.Root.objects(false), doc.Values.Root.objects(false))
	p := withoutMarkers(list.Map(changes, jsonChange.change), objects)
	p.Deposed = slices.Concat(doc.PriorState.Values.Root.objects(true), doc.Values.Root.objects(true))
	for _, drifted := range doc.Drift {
		p.Drifted, p.Drift = append(p.Drifted, drifted.address()), append(p.Drift, drifted.change())
	}
	p.HasOutputs = len(doc.PriorState.Values.Outputs)+len(doc.Values.Outputs) > 0
	p.NewOutputs = map[string]*Change{}
	p.Complete, p.ListsDrift = doc.Complete, doc.FormatVersion != "0.1"
	for _, name := range slices.Sorted(maps.Keys(doc.Outputs)) {
		output := doc.Outputs[name]
		if !output.Actions.NoOp() {
			p.OutputsChange, p.NewOutputs[name] = true, &Change{After: inList(output.After), AfterUnknown: inList(output.Unknown)}
		}
		if !output.Actions.NoOp() && !AnyFlagged(output.Unknown) {
			p.SettledOutputs = append(p.SettledOutputs, "output."+name)
		}
	}
	for _, raw := range doc.Invocations {
		var invocation jsonInvocation
		if err := json.Unmarshal(raw, &invocation); err != nil {
			return nil, fmt.Errorf("reading the JSON of a plan or state: %w", err)
		}
		trigger := invocation.Trigger
		config := &Change{
			Addr: trigger.Resource, Actions: tfjson.Actions{tfjson.ActionCreate},
			After: invocation.Values, AfterUnknown: invocation.Unknown,
		}
		p.Invocations = append(p.Invocations, Invocation{invocation.Address, trigger.Resource, trigger.Event, config, raw})
	}
	p.Variables, p.AtDefault = map[string]json.RawMessage{}, map[string]bool{}
	for name, variable := range doc.Variables {
		byDefault := doc.Configuration.Root.Variables[name].Default
		p.Variables[name], p.AtDefault[name] = variable.Value, byDefault != nil && bytes.Equal(byDefault, variable.Value)
	}
	delete(p.Variables, GuardVariable)
	return p, nil
}

// inList makes a value of any type a part of one that can be compared like an object.
func inList(value json.RawMessage) json.RawMessage { return encode([]json.RawMessage{value}) }

func (c jsonChange) change() *Change {
	change := &Change{
		Addr: c.address(), MovedFrom: c.Previous, Actions: c.Change.Actions,
		Deposed: c.Deposed != "", DeposedKey: c.Deposed, Triggered: c.Reason == "replace_by_triggers",
		Before: c.Change.Before, After: c.Change.After, AfterUnknown: c.Change.AfterUnknown,
		Sensitive: c.Change.Sensitive, Requested: c.Reason == "replace_by_request",
		Tainted: c.Reason == "replace_because_tainted",
	}
	if Open(c.Change.Importing).Members != nil {
		change.Importing, change.Import = true, string(c.Change.Importing)
	}
	for _, path := range c.Change.ReplacePaths {
		if len(path) > 0 {
			change.ForcedBy = append(change.ForcedBy, strings.Trim(string(path[0]), `"`))
		}
	}
	return change
}

// objects returns the current or the deposed objects of a module and of those inside it.
func (m jsonModule) objects(deposed bool) (found []*Object) {
	for _, r := range m.Resources {
		r.Module = m.Address
		if deposed == (r.DeposedKey != "") {
			found = append(found, &Object{r.address(), r.Values, r.Sensitive, r.Tainted, r.DependsOn})
		}
	}
	for _, child := range m.Children {
		found = append(found, child.objects(deposed)...)
	}
	return found
}

func (i jsonInstance) address() addr.Addr {
	a := addr.Addr{Module: i.Module.Module, Name: i.Type + "." + i.Name, Key: i.Index}
	if i.Mode != tfjson.ManagedResourceMode {
		a.Name = string(i.Mode) + "." + a.Name
	}
	return a
}
