package preview

import (
	"cmp"
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Record returns the preview as reports have it.
func (p *Preview) Record() record.Preview {
	whole := p.View.Values()
	r := record.Preview{
		Stages: p.Records(), LastStage: p.history.Stages + len(p.Early) + 1, Partial: !p.View.Whole(),
		Changes: []record.PreviewChange{}, Actions: record.ActionsIn(whole), Times: p.times(),
	}
	for _, c := range slices.Concat(p.Planned(), p.View.Predicted()) {
		entry := entryOf(c, p.stageOf(c))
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

func entryOf(c *plan.Change, stage int) record.PreviewChange {
	return record.PreviewChange{Addr: c.Addr, Deposed: c.DeposedKey, Action: c.Verb(), Stage: stage, Certainty: record.ByEngine, Attributes: c.Attributes()}
}

// OfLastStage returns the preview of a run in which nothing is blocked.
func OfLastStage(values *plan.Plan, number int) record.Preview {
	r := record.Preview{LastStage: number, Actions: record.ActionsIn(values)}
	for _, c := range values.Changes {
		if c.Addr.Managed() && c.Verb() != "no-op" {
			r.Changes = append(r.Changes, entryOf(c, number))
		}
	}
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
