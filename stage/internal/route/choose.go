package route

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
)

// Choose returns the targets for the prerequisites of one round. done reports
// whether a change to an instance would only repeat what the run has applied.
func Choose(a blocker.Analysis, round int, limits Limits, done func(addr.Addr) bool) Selection {
	s, targets := Selection{Limits: limits, View: a.View, Round: round, Blocked: BlockedIn(a, round)}, map[addr.Addr]record.Target{}
	for _, b := range a.Blockers {
		hasFirmSource := slices.ContainsFunc(b.Sources, func(source graph.Source) bool { return source.Doubt < graph.Possible })
		for _, source := range b.Sources {
			if source.Round == round && !done(source.Addr) && worthTheRisk(a.View, b, source, hasFirmSource) {
				put(targets, record.Target{Addr: s.targetable(source.Addr), Reason: reasonFor(a, b, source)})
				s.comesFirst = s.comesFirst || source.Cause == record.Declared
			}
		}
	}
	if round == 1 {
		dropImplied(a.View, targets)
	}
	return s.withOnly(targets)
}

func reasonFor(a blocker.Analysis, b graph.Blocker, source graph.Source) record.Reason {
	onlyCandidate := !b.Hidden && len(b.Sources) == 1
	switch {
	case source.Fallback:
		return record.Fallback
	case source.Round > 1 || source.Cause == record.Suspected || a.Basis() == plan.Forecast:
		return record.Forecast
	case source.Doubt == graph.Sure || onlyCandidate:
		return record.Needed
	}
	return record.Forecast
}

// worthTheRisk decides on a source that may not be needed. Leaving it out costs
// at most a stage, so a guess creates, or updates for a blocker that is certain.
func worthTheRisk(view *graph.View, b graph.Blocker, source graph.Source, hasFirmSource bool) bool {
	change := view.Values().Change(source.Addr)
	switch {
	case source.Doubt == graph.Sure || change == nil:
		return true
	case b.Hidden && (source.Round == 1 || source.Doubt == graph.Possible):
		return change.Actions.Create() && runsOnce(view, source.Addr)
	case source.Doubt == graph.Likely || !hasFirmSource:
		return true
	}
	return !change.Destroys() && runsOnce(view, source.Addr)
}

// runsOnce reports whether it is sure that not every plan replaces an instance.
func runsOnce(view *graph.View, a addr.Addr) bool {
	return view.AlwaysReplaced(a) == nil && !view.Unanswered(a)
}

// dropImplied removes the targets that another one brings along anyway.
func dropImplied(view *graph.View, targets map[addr.Addr]record.Target) {
	staysOrComes := func(a addr.Addr) bool {
		change := view.Values().Change(a)
		return change != nil && !change.Removes()
	}
	targetedModules := map[graph.Node]map[addr.Module]bool{}
	for a := range targets {
		if !staysOrComes(a) {
			continue
		}
		n := graph.NodeOf(a)
		if targetedModules[n] == nil {
			targetedModules[n] = map[addr.Module]bool{}
		}
		targetedModules[n][a.Module] = true
	}
	broughtBy := map[addr.Addr][]graph.Node{}
	for n := range targetedModules {
		for _, implied := range view.Implied(n) {
			broughtBy[implied] = append(broughtBy[implied], n)
		}
	}
	maps.DeleteFunc(targets, func(a addr.Addr, _ record.Target) bool {
		block := view.Address(graph.NodeOf(a))
		instance := block
		instance.Key = a.Key
		// An apply does not follow a reference from one instance of a module into another of the same.
		brings := func(n graph.Node) bool { return n.Path != a.Module.Path() || targetedModules[n][a.Module] }
		return staysOrComes(a) && slices.ContainsFunc(slices.Concat(broughtBy[block], broughtBy[instance]), brings)
	})
}
