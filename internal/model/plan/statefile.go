package plan

import (
	"encoding/json"
	"fmt"
	"io"

	"tfstage/internal/model/addr"
)

// StateFile is a state in the engine's own form, which takes no provider to read.
type StateFile struct {
	Revision
	Outputs   map[string]struct{}
	Resources []struct {
		jsonInstance
		Module    addr.Addr
		Instances []struct {
			Key             addr.Key `json:"index_key"`
			Status, Deposed string
			Attributes      json.RawMessage
			Dependencies    []string
		}
	}
}

// Revision names one version of a state.
type Revision struct {
	Lineage string
	Serial  uint64
}

// ReadStateFile reads what "state pull" prints, or a state inside a saved plan.
func ReadStateFile(from io.Reader) (file StateFile, err error) {
	if err := json.NewDecoder(from).Decode(&file); err != nil {
		return file, fmt.Errorf("reading the state: %w", err)
	}
	if file.Serial == 0 {
		file.Lineage = "" // a state that was never written gets a new one each time
	}
	return file, nil
}

// Only returns the objects of the blocks that pass a test. Without the schemas, their values are no more than a guess
// at what "show -json" would give, and no secret among them is flagged.
func (f StateFile) Only(passes func(block addr.Addr) bool) *Plan {
	var current, deposed []*Object
	for _, r := range f.Resources {
		r.jsonInstance.Module = r.Module
		if !passes(r.address()) {
			continue
		}
		for _, instance := range r.Instances {
			r.Index = instance.Key
			o := &Object{Addr: r.address(), Values: untyped(instance.Attributes), DependsOn: instance.Dependencies}
			if o.Tainted = instance.Status == "tainted"; instance.Deposed == "" {
				current = append(current, o)
			} else {
				deposed = append(deposed, o)
			}
		}
	}
	p := withoutMarkers(nil, current)
	p.Deposed, p.HasOutputs = deposed, len(f.Outputs) > 0
	return p
}

// untyped takes the type off each attribute that has no fixed one, which the state keeps beside the value.
func untyped(attributes json.RawMessage) json.RawMessage {
	all := Open(attributes).Members
	for name, attribute := range all {
		if pair := Open(attribute).Members; len(pair) == 2 && pair["type"] != nil && pair["value"] != nil {
			all[name] = pair["value"]
		}
	}
	return encode(all)
}
