package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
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
		Unknown json.RawMessage `json:"after_unknown"`
	} `json:"output_changes"`
	Invocations []struct {
		Address string          `json:"address"`
		Values  json.RawMessage `json:"config_values"`
		Unknown json.RawMessage `json:"config_unknown"`
		Trigger struct {
			Resource addr.Addr `json:"triggering_resource_address"`
			Event    string    `json:"action_trigger_event"`
		} `json:"lifecycle_action_trigger"`
	} `json:"action_invocations"`
	Drift      []jsonChange `json:"resource_drift"`
	Values     jsonValues   `json:"values"`
	PriorState struct {
		Values jsonValues `json:"values"`
	} `json:"prior_state"`
}

type jsonValues struct {
	Root jsonModule `json:"root_module"`
}

type jsonModule struct {
	Address   string `json:"address"`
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
	Module string              `json:"module_address"`
	Mode   tfjson.ResourceMode `json:"mode"`
	Type   string              `json:"type"`
	Name   string              `json:"name"`
	Index  json.RawMessage     `json:"index"`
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
	d := newDecoder()
	changes := make([]*Change, 0, len(doc.Changes))
	for _, c := range doc.Changes {
		// OpenTofu lists the ephemeral resources that it opens, which change nothing.
		if c.Mode != "ephemeral" {
			changes = append(changes, d.change(c))
		}
	}
	p := New(changes, d.objects(doc.Values.Root, d.objects(doc.PriorState.Values.Root, nil)))
	for _, drifted := range doc.Drift {
		p.Drifted, p.Drift = append(p.Drifted, d.address(drifted.jsonInstance)), append(p.Drift, d.change(drifted))
	}
	p.Deposed, p.Complete, p.ListsDrift = d.deposed, doc.Complete, doc.FormatVersion != "0.1"
	for _, name := range slices.Sorted(maps.Keys(doc.Outputs)) {
		output := doc.Outputs[name]
		p.OutputsChange = p.OutputsChange || !output.Actions.NoOp()
		if !output.Actions.NoOp() && !AnyFlagged(output.Unknown) {
			p.SettledOutputs = append(p.SettledOutputs, "output."+name)
		}
	}
	for _, invocation := range doc.Invocations {
		trigger := invocation.Trigger
		config := &Change{
			Addr: trigger.Resource, Actions: tfjson.Actions{tfjson.ActionCreate},
			After: invocation.Values, AfterUnknown: invocation.Unknown,
		}
		p.Invocations = append(p.Invocations, Invocation{invocation.Address, trigger.Resource, trigger.Event, config})
	}
	p.Variables = make(map[string]json.RawMessage, len(doc.Variables))
	for name, variable := range doc.Variables {
		p.Variables[name] = variable.Value
	}
	delete(p.Variables, GuardVariable)
	p.Defaults = map[string]json.RawMessage{}
	for name, variable := range doc.Configuration.Root.Variables {
		p.Defaults[name] = variable.Default
	}
	return p, d.err
}

type decoder struct {
	modules map[string]addr.Module
	deposed []*Object
	err     error
}

func newDecoder() *decoder { return &decoder{modules: map[string]addr.Module{"": {}}} }

func (d *decoder) change(c jsonChange) *Change {
	change := &Change{
		Addr: d.address(c.jsonInstance), MovedFrom: c.Previous, Actions: c.Change.Actions,
		Deposed: c.Deposed != "", DeposedKey: c.Deposed, Triggered: c.Reason == "replace_by_triggers",
		Before: c.Change.Before, After: c.Change.After, AfterUnknown: c.Change.AfterUnknown,
		Sensitive: c.Change.Sensitive,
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

func (d *decoder) objects(module jsonModule, found []*Object) []*Object {
	for _, r := range module.Resources {
		r.Module = module.Address
		o := &Object{Values: r.Values, Sensitive: r.Sensitive, Tainted: r.Tainted, DependsOn: r.DependsOn}
		o.Addr = d.address(r.jsonInstance)
		if r.DeposedKey == "" {
			found = append(found, o)
		} else {
			d.deposed = append(d.deposed, o)
		}
	}
	for _, child := range module.Children {
		found = d.objects(child, found)
	}
	return found
}

func (d *decoder) address(instance jsonInstance) addr.Addr {
	module, seen := d.modules[instance.Module]
	if !seen {
		var parsed addr.Addr
		if err := parsed.UnmarshalText([]byte(instance.Module)); err != nil {
			d.err = err
		}
		module, d.modules[instance.Module] = parsed.Module, parsed.Module
	}
	a := addr.Addr{Module: module, Name: instance.Type + "." + instance.Name}
	if instance.Mode != tfjson.ManagedResourceMode {
		a.Name = string(instance.Mode) + "." + a.Name
	}
	var name string
	var index int
	switch {
	case len(instance.Index) == 0 || instance.Index[0] == 'n':
	case instance.Index[0] == '"' && json.Unmarshal(instance.Index, &name) == nil:
		a.Key = addr.Name(name)
	case json.Unmarshal(instance.Index, &index) == nil:
		a.Key = addr.Index(index)
	}
	return a
}
