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
	s, targets := Selection{Limits: limits, View: a.View, Round: round, Blocked: BlockedIn(a, round), AfterMoves: len(a.Moves) > 0}, map[addr.Addr]record.Target{}
	for _, b := range a.Blockers {
		hasFirm := slices.ContainsFunc(b.Prerequisites, func(prerequisite record.Prerequisite) bool { return prerequisite.Confidence < record.Possible })
		for _, prerequisite := range b.Prerequisites {
			if prerequisite.Stage == round && !done(prerequisite.Addr) && worthTheRisk(a.View, b, prerequisite, hasFirm) {
				for _, target := range a.View.Narrowed(s.targetable(prerequisite.Addr)) {
					put(targets, record.Target{Addr: target, Reason: reasonFor(a, b, prerequisite)})
				}
				s.comesFirst = s.comesFirst || prerequisite.Cause == record.Declared
			}
		}
	}
	if round == 1 {
		dropImplied(a.View, targets)
	}
	if len(a.Order.Stages) > 0 {
		return s.withOnly(targets).inDeclaredOrder(a)
	}
	return s.withOnly(targets)
}

func reasonFor(a blocker.Analysis, b record.Blocker, prerequisite record.Prerequisite) record.Reason {
	onlyCandidate := !b.Expected && len(b.Prerequisites) == 1
	switch {
	case b.Addr.Name == record.RestOfRun && b.Place != record.Place{}:
		return record.AsDeclared
	case prerequisite.ByReference:
		return record.ByReference
	case prerequisite.Stage > 1 || prerequisite.Cause == record.Suspected || a.Basis() == plan.ExpectedPlan:
		return record.Expected
	case prerequisite.Confidence == record.Sure || onlyCandidate:
		return record.Needed
	}
	return record.Expected
}

// worthTheRisk decides on a prerequisite that may not be needed. Leaving it out costs
// at most a stage, so it is taken if it creates, or if it updates for a blocker that is certain.
func worthTheRisk(view *graph.View, b record.Blocker, prerequisite record.Prerequisite, hasFirm bool) bool {
	change := view.Values().Change(prerequisite.Addr)
	switch {
	case prerequisite.Confidence == record.Sure || change == nil:
		return true
	case b.Expected && (prerequisite.Stage == 1 || prerequisite.Confidence == record.Possible):
		return change.Actions.Create() && runsOnce(view, prerequisite.Addr)
	case prerequisite.Confidence == record.Likely || !hasFirm:
		return true
	}
	return !change.Destroys() && runsOnce(view, prerequisite.Addr)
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
