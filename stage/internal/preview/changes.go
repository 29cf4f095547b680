package preview

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/internal/record"
)

// Record returns the preview as reports have it.
func (p *Preview) Record() record.Preview {
	whole := p.View.Values()
	r := record.Preview{
		Stages: p.Records(), LastStage: p.history.Stages + len(p.Early) + 1, Partial: !p.View.Whole(),
		Changes: []record.PreviewChange{}, Actions: record.ActionsIn(whole), Times: p.times(),
	}
	for _, c := range slices.Concat(p.Planned(), p.View.Predicted()) {
		entry := record.PreviewChange{Addr: c.Addr, Action: c.Verb(), Stage: p.stageOf(c), Certainty: record.ByEngine, Attributes: c.Attributes()}
		switch {
		case !c.Predicted:
		case c.Actions.Create():
			entry.Certainty = record.ByForecast
		case c.Pending():
			entry.Certainty, entry.Action, entry.Expected = record.Unknown, string(record.Unknown), c.Verb()
		default:
			entry.Certainty, entry.Action = record.Unknown, string(record.Unknown)
		}
		r.Changes = append(r.Changes, entry)
	}
	slices.SortStableFunc(r.Changes, func(a, b record.PreviewChange) int { return cmp.Or(a.Stage-b.Stage, a.Addr.Compare(b.Addr)) })
	return r
}

// Planned returns the changes that the engine has planned, in the whole plan or else in the first stage's.
func (p *Preview) Planned() []*plan.Change {
	var changes []*plan.Change
	if p.View.Whole() {
		changes = p.View.Values().Changes
	}
	if len(p.Early) > 0 {
		changes = slices.Concat(changes, without(p.Early[0].Values.Changes, changes))
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return !c.Addr.Managed() || c.Verb() == "no-op" })
}

func (p *Preview) stageOf(c *plan.Change) int {
	for i, s := range p.Early {
		if i == 0 && s.Values.Change(c.Addr) != nil || i > 0 && s.Selection.Brings(c.Addr) {
			return s.Number
		}
	}
	return p.history.Stages + len(p.Early) + 1
}

// PlanJSON returns a plan's JSON with an entry for each change of a preview that it lacks.
// Those have no values. An Unknown object has the action "unknown", unless one is expected.
func PlanJSON(base []byte, ahead record.Preview) ([]byte, error) {
	values, err := plan.Decode(base)
	if err != nil {
		return nil, err
	}
	var document map[string]json.RawMessage
	var listed struct {
		Changes []json.RawMessage `json:"resource_changes"`
	}
	if err := cmp.Or(json.Unmarshal(base, &document), json.Unmarshal(base, &listed)); err != nil {
		return nil, err
	}
	for _, c := range ahead.Changes {
		if planned := values.Change(c.Addr); planned == nil || planned.Verb() == "no-op" {
			entry, err := json.Marshal(jsonChangeOf(c))
			if err != nil {
				return nil, err
			}
			listed.Changes = append(listed.Changes, entry)
		}
	}
	document["errored"] = json.RawMessage("false")
	if document["resource_changes"], err = json.Marshal(append([]json.RawMessage{}, listed.Changes...)); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

type jsonChange struct {
	Address   addr.Addr        `json:"address"`
	Module    string           `json:"module_address,omitempty"`
	Mode      string           `json:"mode"`
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	Certainty record.Certainty `json:"tfstage_certainty"`
	Change    struct {
		Actions []string `json:"actions"`
	} `json:"change"`
}

var actionsOf = map[string][]string{"replace": {"delete", "create"}, "import": {"no-op"}, "move": {"no-op"}}

func jsonChangeOf(c record.PreviewChange) jsonChange {
	entry := jsonChange{Address: c.Addr, Module: c.Addr.Module.String(), Mode: "managed", Certainty: c.Certainty}
	entry.Type, entry.Name, _ = strings.Cut(c.Addr.Name, ".")
	action := cmp.Or(c.Expected, c.Action)
	if entry.Change.Actions = actionsOf[action]; entry.Change.Actions == nil {
		entry.Change.Actions = []string{action}
	}
	return entry
}
