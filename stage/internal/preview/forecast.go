package preview

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/route"
)

// A stage that only creates has no lifecycle to get wrong, so it needs no whole
// plan to be checked against. It can be forecast from the last preview and the
// new state, which saves a plan that would fail.

// CanForecast reports whether it is worth forecasting the stage after p's first, which has been applied.
func (p *Preview) CanForecast(history History) bool {
	switch {
	case p.Rounds() < 2:
		return false // the next whole plan is expected to work
	case !p.OnlyKeys || !p.View.Whole():
		return false // only keys can be evaluated, and only from a whole plan
	case p.policy.Strategy != route.Minimal{} || p.policy.Bounded:
		return false // riders and bounds are read from a whole plan
	case p.Basis() == plan.WholePlan && len(p.View.Values().Unplanned()) > 0:
		return false // only the engine can tell what becomes of an object that exists
	case len(history.Account.Due()) > 0:
		return false // a replacement is no creation
	}
	return !p.View.HasDerivedProviders() // only a whole plan shows whether their settings are known
}

// Forecast returns the preview from the current state on, or nil if it would be a guess.
func (p *Preview) Forecast(current *plan.Plan, history History) *Preview {
	applied := map[addr.Addr]bool{}
	for a := range history.Applied {
		applied[a] = true
	}
	a := p.Advanced(p.View.Values().Advance(current, applied, nil))
	unsure := func(s graph.Source) bool {
		return s.Doubt == graph.Possible || !s.Addr.Module.Exact() || applied[s.Addr]
	}
	if len(a.Sources(1)) == 0 || slices.ContainsFunc(a.Sources(1), unsure) {
		return nil
	}
	next := Build(a, p.policy, history)
	if next.Refusal != nil || next.level != graph.ByValue || a.View.Degraded() != nil {
		return nil
	}
	return next
}

// BorneOutBy reports whether a forecast stage's own plan only creates, triggers nothing, creates
// every source, and shows the attributes that are waited for to be really unknown.
func (p *Preview) BorneOutBy(first *plan.Plan) bool {
	var created []addr.Addr
	for _, c := range first.Changes {
		switch {
		case !c.Addr.Managed() || c.Verb() == "no-op":
		case c.Verb() != "create" || len(p.View.Watchers(c.Addr)) > 0 || p.View.Lifecycle(graph.NodeOf(c.Addr)).HasActions:
			return false
		default:
			created = append(created, c.Addr)
		}
	}
	due := p.Sources(1)
	if !slices.ContainsFunc(due, func(s graph.Source) bool { return s.Doubt != graph.Sure }) {
		return covers(created, due)
	}
	var stillUnknown []addr.Addr
	values := p.View.Values()
	for _, s := range p.Advanced(values.Advance(values, nil, first.Changes)).Sources(1) {
		stillUnknown = append(stillUnknown, s.Addr)
	}
	return covers(created, due) && covers(stillUnknown, due)
}

func covers(instances []addr.Addr, sources []graph.Source) bool {
	has := map[addr.Addr]bool{}
	for _, a := range instances {
		has[a] = true
		has[addr.Addr{Module: a.Module, Name: a.Name, Key: addr.AnyKey}] = true
	}
	return !slices.ContainsFunc(sources, func(s graph.Source) bool { return !has[s.Addr] })
}
