package stage

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/runner"
)

// forecastStage returns the next early stage without first failing a whole
// plan, or nil. Only a stage that just creates qualifies: it has no lifecycle
// to get wrong, so it needs no whole plan to be checked against.
func (r *run) forecastStage(ctx context.Context) (*Stage, error) {
	old := r.previous
	r.previous = nil
	if old == nil || !old.onlyKeys || !old.view.Whole() || old.rounds() < 2 || r.Eager || r.bounded() ||
		len(r.result.Replace)+len(r.ledger.Owed) > 0 || r.graph.HasDerivedProviders() {
		return nil, nil
	}
	current, err := r.Engine.State(ctx)
	if err != nil {
		return nil, err
	}
	a := old.advanced(old.view.Values().Advance(current, r.applied, nil))
	if r.hopeless(a) != nil || a.view.Degraded() != nil || slices.ContainsFunc(a.sourcesDue(), func(s graph.Source) bool {
		return s.Doubt == graph.Possible || !s.Addr.Module.Exact() || r.applied[s.Addr]
	}) {
		return nil, nil
	}
	chosen := r.choose(a)
	if len(chosen.reasons) == 0 {
		return nil, nil
	}
	p, err := r.plan(ctx, runner.PlanRequest{Targets: chosen.addrs()})
	if err != nil {
		return nil, err
	}
	if p.Failed {
		r.Events(Handled{p.Diagnostics})
		return nil, nil
	}
	values, err := r.values(ctx, p)
	if err != nil {
		return nil, err
	}
	needsWholePlan := func(c *plan.Change) bool {
		return c.Addr.Managed() && c.Verb() != "no-op" && (c.Verb() != "create" || len(r.graph.Watchers(c.Addr)) > 0)
	}
	if slices.ContainsFunc(values.Changes, needsWholePlan) || !a.confirmedBy(values) {
		return nil, nil
	}
	r.previous = a
	return r.describe(chosen, p, values)
}

// confirmedBy reports whether the stage's own plan bears the forecast out: it
// creates every source, and the attributes waited for are really unknown.
func (a *analysis) confirmedBy(values *plan.Plan) bool {
	due := a.sourcesDue()
	var still []addr.Addr
	for _, s := range a.advanced(a.view.Values().Advance(a.view.Values(), nil, values.Changes)).sourcesDue() {
		still = append(still, s.Addr)
	}
	sure := !slices.ContainsFunc(due, func(s graph.Source) bool { return s.Doubt != graph.Sure })
	return covers(addrsOf(values.Pending()), due) && (sure || covers(still, due))
}

func addrsOf(changes []*plan.Change) []addr.Addr {
	addrs := make([]addr.Addr, len(changes))
	for i, c := range changes {
		addrs[i] = c.Addr
	}
	return addrs
}

func covers(instances []addr.Addr, sources []graph.Source) bool {
	has := map[addr.Addr]bool{}
	for _, a := range instances {
		has[a], has[addr.Addr{Module: a.Module, Name: a.Name, Key: addr.AnyKey}] = true, true
	}
	return !slices.ContainsFunc(sources, func(s graph.Source) bool { return !has[s.Addr] })
}

func (a *analysis) advanced(values *plan.Plan) *analysis {
	view := a.view.Advanced(values)
	return &analysis{view: view, blockers: view.Forecast(nil), facts: graph.Facts{Values: values, Whole: true, Stale: true}, onlyKeys: true}
}

// sourcesDue returns the sources that can be planned now.
func (a *analysis) sourcesDue() []graph.Source {
	var due []graph.Source
	for _, b := range a.blockers {
		for _, s := range b.Sources {
			if s.Round == 1 {
				due = append(due, s)
			}
		}
	}
	return due
}

// rounds returns how many early stages are expected.
func (a *analysis) rounds() (most int) {
	for _, b := range a.blockers {
		for _, s := range b.Sources {
			most = max(most, s.Round)
		}
	}
	return most
}
