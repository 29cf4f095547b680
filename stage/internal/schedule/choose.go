package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// choose returns the stage of a round, with a target for each prerequisite that is due in it.
// done reports whether an instance needs no target, since its change has been made by then.
func (p problem) choose(round int, done func(addr.Addr) bool) stage {
	s := stage{problem: p, round: round, position: p.Order.rest(), isBlocked: p.blockedIn(round)}
	s.afterMoves = hasKind(p.needs, Move)
	var targets []record.Target
	for _, n := range p.needs {
		for _, first := range n.dueIn(round) {
			if !done(first.Addr) && p.worthTheRisk(n, first) {
				targets = append(targets, record.Target{Addr: first.Addr, Reason: p.reasonFor(n, first)})
				s.comesFirst = s.comesFirst || n.Blocker == nil
			}
		}
	}
	if s = s.withOnly(nil).add(targets...); round == 1 {
		s = s.drop(s.implied())
	}
	if p.Order.hasNamed() {
		return s.inDeclaredOrder()
	}
	return s
}

func (p problem) reasonFor(n Need, first record.Prerequisite) record.Reason {
	onlyCandidate := !n.expected() && len(n.Prerequisites) == 1
	switch {
	case n.isNamedStage():
		return record.AsDeclared
	case first.ByReference:
		return record.ByReference
	case first.Stage > 1 || first.Cause == record.Suspected || p.values().Basis == plan.ExpectedPlan:
		return record.Expected
	case first.Confidence == record.Sure || onlyCandidate:
		return record.Needed
	}
	return record.Expected
}

// worthTheRisk decides on a prerequisite that may not be needed. Leaving it out costs at most
// a stage, so it is taken only if it creates, or if it updates for a blocker that is certain.
func (p problem) worthTheRisk(n Need, first record.Prerequisite) bool {
	change := p.values().Change(first.Addr)
	switch {
	case first.Confidence == record.Sure || change == nil:
		return true
	case n.expected() && (first.Stage == 1 || first.Confidence == record.Possible):
		return change.Actions.Create() && p.runsOnce(first.Addr)
	case first.Confidence == record.Likely || !slices.ContainsFunc(n.Prerequisites, isFirm):
		return true
	}
	return !change.Destroys() && p.runsOnce(first.Addr)
}

// runsOnce reports whether it is sure that not every plan replaces an instance.
func (k Known) runsOnce(a addr.Addr) bool {
	return k.View.AlwaysReplaced(a) == nil && !k.View.Unanswered(a)
}

// implied returns a test for the targets that another one brings along anyway.
func (s stage) implied() func(addr.Addr) bool {
	remains := func(a addr.Addr) bool {
		change := s.values().Change(a)
		return change != nil && !change.Removes()
	}
	targetedModules := map[graph.Node][]addr.Module{}
	for _, a := range list.Filter(s.addrs(), remains) {
		targetedModules[graph.NodeOf(a)] = append(targetedModules[graph.NodeOf(a)], a.Module)
	}
	broughtBy := map[addr.Addr][]graph.Node{}
	for n, modules := range targetedModules {
		targetedModules[n] = slices.Compact(modules)
		for _, implied := range s.View.Implied(n) {
			broughtBy[implied] = append(broughtBy[implied], n)
		}
	}
	return func(a addr.Addr) bool {
		// An apply does not follow a reference from one instance of a module into another of the same.
		brings := func(n graph.Node) bool {
			return n.Path != a.Module.Path() || slices.Contains(targetedModules[n], a.Module)
		}
		return remains(a) && slices.ContainsFunc(slices.Concat(broughtBy[a.Unkeyed()], broughtBy[ownKeyOnly(a)]), brings)
	}
}

// ownKeyOnly returns an address without the keys of its modules, as a reference names an instance.
func ownKeyOnly(a addr.Addr) addr.Addr {
	return addr.Addr{Module: a.Unkeyed().Module, Name: a.Name, Key: a.Key}
}

// inDeclaredOrder gives the stage its position. The round that ends a stage block takes that block's
// own addresses as targets, so that the engine also brings up to date the outputs which read them.
func (s stage) inDeclaredOrder() stage {
	turns := s.turns()
	s.position = s.positionIn(turns, s.round)
	s.comesFirst = s.position < s.Order.rest()
	unfinished := slices.ContainsFunc(turns, func(t turn) bool { return t.position == s.position && t.Stage > s.round })
	if !s.Order.isNamed(s.position) || len(s.targets) == 0 || unfinished || !s.untargeted() {
		return s
	}
	for _, whole := range s.Order[s.position].Addrs() {
		if !s.isBlocked(graph.NodeOf(whole)) {
			s = s.drop(whole.Contains).add(record.Target{Addr: whole, Reason: record.AsDeclared})
		}
	}
	return s
}

// isDeclaredLater reports whether an instance is, or needs, a target of a declared stage that comes after this one.
func (s stage) isDeclaredLater(a addr.Addr) bool {
	for position := s.position + 1; position < s.Order.rest(); position++ {
		for _, target := range s.Order[position].Addrs() {
			if target.Contains(a) || s.View.DependingOn([]graph.Node{graph.NodeOf(target)})(graph.NodeOf(a)) {
				return true
			}
		}
	}
	return false
}
