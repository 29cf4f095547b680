package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// This file builds planned_values, which some tools read in place of resource_changes.

type values struct {
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
	Root    *module                    `json:"root_module"`
}

type module struct {
	Resources []resource `json:"resources,omitempty"`
	Address   string     `json:"address,omitempty"`
	Children  []*module  `json:"child_modules,omitempty"`
}

// instance is the fields that a change and its planned object share.
type instance struct {
	Address  addr.Addr       `json:"address"`
	Mode     string          `json:"mode"`
	Type     string          `json:"type"`
	Name     string          `json:"name"`
	Index    json.RawMessage `json:"index,omitempty"`
	Provider string          `json:"provider_name,omitempty"`
}

type resource struct {
	instance
	SchemaVersion int             `json:"schema_version"`
	Values        json.RawMessage `json:"values,omitempty"`
	Sensitive     json.RawMessage `json:"sensitive_values,omitempty"`
}

// outputs is what some plans have of the root module's outputs, with their planned objects.
type outputs struct {
	Changes map[string]json.RawMessage `json:"output_changes"`
	Planned values                     `json:"planned_values"`
}

// outputsIn takes each output from the first plan that has it. A stage's own plan knows least of them.
func outputsIn(plans [][]byte) (outputs, error) {
	all := outputs{map[string]json.RawMessage{}, values{map[string]json.RawMessage{}, &module{}}}
	for _, data := range slices.Backward(plans) {
		var one outputs
		if err := json.Unmarshal(data, &one); err != nil {
			return all, err
		}
		maps.Copy(all.Changes, one.Changes)
		maps.Copy(all.Planned.Outputs, one.Planned.Outputs)
		all.Planned.Root.Children = append(all.Planned.Root.Children, one.Planned.Root)
	}
	return all, nil
}

func (m *module) schemaVersions(byType map[string]int) {
	if m == nil {
		return
	}
	for _, r := range m.Resources {
		byType[r.Mode+r.Type] = r.SchemaVersion
	}
	for _, child := range m.Children {
		child.schemaVersions(byType)
	}
}

// plannedValues returns the objects that the entries of resource_changes leave.
func plannedValues(entries []json.RawMessage, known values) (json.RawMessage, error) {
	versions := map[string]int{}
	known.Root.schemaVersions(versions)
	modules := map[addr.Module]*module{{}: {}}
	var moduleAt func(addr.Module) *module
	moduleAt = func(a addr.Module) *module {
		if modules[a] == nil {
			steps := a.Steps()
			parent := moduleAt(addr.ModuleOf(steps[:len(steps)-1]))
			modules[a] = &module{Address: a.String()}
			parent.Children = append(parent.Children, modules[a])
		}
		return modules[a]
	}
	for _, entry := range entries {
		var c struct {
			instance
			Deposed string `json:"deposed"`
			Change  struct {
				Actions   tfjson.Actions  `json:"actions"`
				After     json.RawMessage `json:"after"`
				Sensitive json.RawMessage `json:"after_sensitive"`
			} `json:"change"`
		}
		if err := json.Unmarshal(entry, &c); err != nil {
			return nil, err
		}
		if gone := (&plan.Change{Actions: c.Change.Actions}).Removes(); !gone && c.Deposed == "" && !strings.HasPrefix(c.Mode, "ephemeral") {
			m := moduleAt(c.Address.Module)
			m.Resources = append(m.Resources, resource{c.instance, versions[c.Mode+c.Type], c.Change.After, c.Change.Sensitive})
		}
	}
	return json.Marshal(values{known.Outputs, modules[addr.Module{}]})
}
