package preview

import (
	"cmp"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// ForStage returns the preview as a stage carries it. full is the plan that it was built from, if any.
func (p Preview) ForStage(full *runner.Plan) step.Preview {
	var rendering string
	if full != nil {
		rendering = full.Rendering
	}
	if p.Basis() != plan.FullPlan {
		full = nil
	}
	planned := p.planned()
	r := record.Preview{LastStage: p.lastStage(), Partial: !p.View.HasFullPlan(), Changes: []record.PreviewChange{}, Actions: record.ActionsIn(p.View.Values())}
	for _, s := range p.Early {
		r.Stages = append(r.Stages, s.Stage)
	}
	for _, c := range slices.Concat(planned, p.unplannedSoFar(planned)) {
		entry := record.EntryOf(c, p.stageOf(c))
		entry.KeepsOld = c.Replaces() && entry.Stage < r.LastStage && p.selections[entry.Stage-p.Early[0].Number].Keeps(c.Addr)
		r.Changes = append(r.Changes, entry)
	}
	slices.SortStableFunc(r.Changes, func(a, b record.PreviewChange) int { return cmp.Or(a.Stage-b.Stage, a.Addr.Compare(b.Addr)) })
	if p.View.HasFullPlan() && len(p.Early) > 0 {
		r.Times = p.settings.Clock.Times(p.View.Graph, p.changesByStage)
	}
	r.Commands, r.ContinueStops = commandsOf(r.Stages), continueStops(r)
	whole := step.Preview{Preview: r, Planned: planned, Rendering: rendering, Full: full}
	whole.Invocations, whole.State = p.View.Values().Invocations, p.View.Values()
	if p.trial == nil {
		return whole
	}
	whole.Invocations = slices.Concat(whole.Invocations, p.trial.Invocations)
	whole.Actions, whole.Untried = record.ActionsIn(&plan.Plan{Invocations: whole.Invocations}), p.trial.Untried
	whole.Planned = slices.Concat(planned, slices.DeleteFunc(p.unplannedSoFar(planned), func(c *plan.Change) bool { return !c.Trial }))
	whole.TrialDiffs = slices.DeleteFunc(slices.Clone(p.trial.Diffs), func(s printed.Section) bool { return p.Early[0].Values.Change(s.Addr) != nil })
	whole.TrialJSON = p.trial.JSON
	return whole
}

// unplannedSoFar returns the blocked changes, less any that the first stage's own plan has after all.
func (p Preview) unplannedSoFar(planned []*plan.Change) []*plan.Change {
	return without(p.blocked(), planned)
}

// continueStops says why an approval of the whole preview will not be enough, if that shows already.
func continueStops(r record.Preview) string {
	var unplanned []addr.Addr
	for _, c := range r.Changes {
		if c.Unplanned() && c.Expected != "" {
			unplanned = append(unplanned, c.Addr)
		}
	}
	if len(unplanned) > 0 {
		return wording.StopsAtUnplanned(unplanned)
	}
	for _, s := range r.Stages {
		if repeats := s.WarningsOf(record.Repeats); len(repeats) > 0 {
			return wording.StopsAtRepeat(repeats[0])
		}
	}
	return ""
}

// planned returns the changes that the engine has planned, in the full plan or else in the first stage's.
func (p Preview) planned() []*plan.Change {
	var changes []*plan.Change
	if p.View.HasFullPlan() {
		changes = p.View.Values().Changes
	}
	if len(p.Early) > 0 {
		changes = slices.Concat(changes, without(p.Early[0].Values.Changes, changes))
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return !c.Acts() })
}

func (p Preview) stageOf(c *plan.Change) int {
	for i, s := range p.Early {
		listed := i == 0 && s.Values.Change(c.Addr) != nil || i > 0 && p.selections[i].Brings(c.Addr)
		if listed && !p.selections[i].Skips(c) || s.RefreshOnly && c.Action() == plan.Move && !c.MayBeDeleted {
			return s.Number
		}
	}
	return p.lastStage()
}

func (p Preview) changesByStage() [][]*plan.Change {
	stages := make([][]*plan.Change, len(p.Early)+1)
	for _, c := range p.Known() {
		index := p.stageOf(c) - p.Early[0].Number
		stages[index] = append(stages[index], c)
	}
	return stages
}
