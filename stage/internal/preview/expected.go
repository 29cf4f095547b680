package preview

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/progress"
)

// A stage that only creates has no lifecycle to get wrong, so it needs no full
// plan to be checked against. It can be worked out from the last preview and the
// new state, which saves a plan that would fail.

// CanAdvance reports whether that is worth trying for the stage after p's first, which has been applied.
func (p Preview) CanAdvance(soFar progress.Progress) bool {
	switch {
	case p.Rounds() < 2:
		return false // the next full plan is expected to work
	case !p.OnlyKeys || !p.View.HasFullPlan():
		return false // only keys can be evaluated, and only from a full plan
	case p.settings.Strategy != nil || p.settings.Limits.UserTargets:
		return false // optional targets and the user's own are read from a full plan
	case p.Basis() == plan.FullPlan && len(p.View.Values().Unplanned()) > 0:
		return false // only the engine can tell what becomes of an object that exists
	case len(soFar.Replacements().Due()) > 0:
		return false // a replacement is no creation
	}
	return !p.View.HasDerivedProviders() // only a full plan shows whether their settings are known
}

// Advance returns the preview from the current state on, and whether its first stage is sure enough to plan.
func (p Preview) Advance(current *plan.Plan, soFar progress.Progress) (next Preview, sure bool) {
	changed := soFar.Changed()
	a := p.Advanced(p.View.Values().Advance(current, changed, nil))
	unsure := func(s record.Prerequisite) bool {
		return s.Confidence == record.Possible || !s.Addr.Module.Exact() || changed[s.Addr]
	}
	if len(a.Prerequisites(1)) == 0 || slices.ContainsFunc(a.Prerequisites(1), unsure) {
		return Preview{}, false
	}
	next = Build(a, p.settings, soFar)
	return next, next.Refusal == nil && next.level == graph.ByValue && a.View.Degraded() == nil
}

// BorneOutBy reports whether the own plan of such a stage only creates, triggers nothing, creates
// every source, and shows the attributes that are waited for to be really unknown.
func (p Preview) BorneOutBy(first *plan.Plan) bool {
	var created []addr.Addr
	for _, c := range first.Changes {
		switch {
		case !c.Acts():
		case c.Action() != plan.Create || len(p.View.Watchers(c.Addr)) > 0 || p.View.Lifecycle(graph.NodeOf(c.Addr)).HasActions:
			return false
		default:
			created = append(created, c.Addr)
		}
	}
	due := p.Prerequisites(1)
	if !slices.ContainsFunc(due, func(s record.Prerequisite) bool { return s.Confidence != record.Sure }) {
		return covers(created, due)
	}
	var stillUnknown []addr.Addr
	values := p.View.Values()
	for _, s := range p.Advanced(values.Advance(values, nil, first.Changes)).Prerequisites(1) {
		stillUnknown = append(stillUnknown, s.Addr)
	}
	return covers(created, due) && covers(stillUnknown, due)
}

func covers(instances []addr.Addr, prerequisites []record.Prerequisite) bool {
	has := map[addr.Addr]bool{}
	for _, a := range instances {
		has[a] = true
		has[addr.Addr{Module: a.Module, Name: a.Name, Key: addr.AnyKey}] = true
	}
	return !slices.ContainsFunc(prerequisites, func(s record.Prerequisite) bool { return !has[s.Addr] })
}
