package policy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// object names what an entry of resource_changes is about.
type object struct {
	addr    addr.Addr
	deposed string
}

// merged returns the first of some plans, as JSON, with the changes of the later ones in place of
// its own, and an entry without values for each of others that all lack.
// An object that no plan has gets the action "unknown", unless one is expected.
func merged(others []record.PreviewChange, plans ...[]byte) ([]byte, error) {
	var document map[string]json.RawMessage
	if err := json.Unmarshal(plans[0], &document); err != nil {
		return nil, err
	}
	entries, places := []json.RawMessage{}, map[object]int{}
	put := func(o object, entry json.RawMessage) {
		if _, listed := places[o]; !listed {
			places[o], entries = len(entries), append(entries, nil)
		}
		entries[places[o]] = entry
	}
	changing := map[object]bool{}
	for _, data := range plans {
		listed, err := plan.Entries(data)
		if err != nil {
			return nil, err
		}
		for _, entry := range listed {
			if o := (object{entry.Addr, entry.DeposedKey}); entry.Action() != plan.NoOp || !changing[o] {
				changing[o] = entry.Action() != plan.NoOp
				put(o, entry.JSON)
			}
		}
	}
	for _, c := range slices.DeleteFunc(slices.Clone(others), func(c record.PreviewChange) bool { return changing[object{c.Addr, c.Deposed}] }) {
		entry, err := json.Marshal(jsonChangeOf(c))
		if err != nil {
			return nil, err
		}
		put(object{c.Addr, c.Deposed}, entry)
	}
	var err error
	document["errored"] = json.RawMessage("false")
	if document["resource_changes"], err = json.Marshal(entries); err != nil {
		return nil, err
	}
	if actions := invocationsIn(plans); len(actions) > 0 {
		if document["action_invocations"], err = json.Marshal(actions); err != nil {
			return nil, err
		}
	}
	outputs, err := outputsIn(plans)
	if err != nil {
		return nil, err
	}
	if len(outputs.Changes) > 0 {
		if document["output_changes"], err = json.Marshal(outputs.Changes); err != nil {
			return nil, err
		}
	}
	if document["planned_values"], err = plannedValues(entries, outputs.Planned); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

// invocationsIn takes each run of an action from the last plan that has it.
func invocationsIn(plans [][]byte) (invocations []json.RawMessage) {
	places := map[string]int{}
	for _, data := range plans {
		for _, entry := range plan.Open(plan.Open(data).At("action_invocations")).Items {
			members := plan.Open(entry)
			name := string(members.At("address")) + string(members.At("lifecycle_action_trigger"))
			if _, listed := places[name]; !listed {
				places[name], invocations = len(invocations), append(invocations, nil)
			}
			invocations[places[name]] = entry
		}
	}
	return invocations
}

type jsonChange struct {
	Address   addr.Addr        `json:"address"`
	Module    string           `json:"module_address,omitempty"`
	Mode      string           `json:"mode"`
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	Index     json.RawMessage  `json:"index,omitempty"`
	Deposed   string           `json:"deposed,omitempty"`
	Certainty record.Certainty `json:"tfstage_certainty"`
	Change    struct {
		Actions []plan.Action `json:"actions"`
	} `json:"change"`
}

var actionsOf = map[plan.Action][]plan.Action{plan.Replace: {plan.Delete, plan.Create}, plan.Import: {plan.NoOp}, plan.Move: {plan.NoOp}}

func jsonChangeOf(c record.PreviewChange) jsonChange {
	entry := jsonChange{Address: c.Addr, Module: c.Addr.Module.String(), Mode: "managed", Index: c.Addr.Key.JSON(), Deposed: c.Deposed, Certainty: c.Certainty}
	entry.Type, entry.Name, _ = strings.Cut(c.Addr.Name, ".")
	action := plan.Action(cmp.Or(c.Expected, c.Action))
	if entry.Change.Actions = actionsOf[action]; entry.Change.Actions == nil {
		entry.Change.Actions = []plan.Action{action}
	}
	return entry
}
