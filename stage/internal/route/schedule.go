package route

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
)

// Blocked reports whether a block cannot be planned yet in some round.
type Blocked func(graph.Node) bool

// BlockedIn returns what the blockers hold back once the rounds before this one have been applied.
func BlockedIn(a blocker.Analysis, round int) Blocked {
	if round == 1 && a.Basis() != plan.ExpectedPlan {
		inCycle := behindCycles(a)
		return func(n graph.Node) bool { return a.View.Blocked(a.View.Address(n)) || inCycle(n) }
	}
	var open []graph.Node
	for _, b := range a.Blockers {
		if slices.ContainsFunc(b.Prerequisites, func(s record.Prerequisite) bool { return s.Stage >= round }) {
			open = append(open, graph.NodeOf(b.Addr))
		}
	}
	return a.View.DependingOn(open)
}

// behindCycles returns what the engine has planned, and yet cannot apply before some deletions.
func behindCycles(a blocker.Analysis) Blocked {
	var members []graph.Node
	for _, b := range a.Blockers {
		if b.Kind == record.Cycle {
			members = append(members, graph.NodeOf(b.Addr))
		}
	}
	if len(members) == 0 {
		return func(graph.Node) bool { return false }
	}
	return a.View.DependingOn(members)
}

// Schedule returns the analysis with each prerequisite in the round that will really apply it.
// better returns the blocks that had better wait, given what is blocked. They do while anything else can go first.
func Schedule(a blocker.Analysis, better func(Blocked) func(graph.Node) bool) blocker.Analysis {
	own := slices.Clone(a.Blockers)
	for i, b := range own {
		own[i].Prerequisites = slices.Clone(b.Prerequisites)
	}
	a = a.WithBlockers(own)
	// The engine plans past an action that it cannot, so a change in the full plan can still be out of reach.
	var actions []graph.Node
	for _, b := range a.Blockers {
		if b.Kind == record.UnknownActionCondition || b.Kind == record.UnknownActionConfig {
			actions = append(actions, graph.NodeOf(b.Addr))
		}
	}
	failsAnyPlan := a.View.DependingOn(actions)
	var turns []turn
	if len(a.Order.Stages) > 0 {
		turns = turnsIn(a)
	}
	for round := 1; round <= a.Rounds(); round++ {
		blocked := BlockedIn(a, round)
		keepDeclaredOrder(turns, round, a.Order.Rest(), blocked)
		shouldWait := better(blocked)
		notReady := func(b record.Blocker, s record.Prerequisite) bool {
			if round == 1 && failsAnyPlan(graph.NodeOf(s.Addr)) {
				return true
			}
			if round == 1 {
				// An uncertain prerequisite that is too risky now is taken up once the engine has reported its blocker.
				return s.Confidence == record.Likely && b.Expected && !worthTheRisk(a.View, b, s, true)
			}
			return blocked(graph.NodeOf(s.Addr))
		}
		if !postpone(a, round, func(b record.Blocker, s record.Prerequisite) bool {
			return notReady(b, s) || shouldWait(graph.NodeOf(s.Addr))
		}) {
			postpone(a, round, notReady)
		}
	}
	return a
}

// postpone moves the chosen prerequisites of a round to the next one, and reports whether it did.
// It does not if that would leave the round with no prerequisite that is needed.
func postpone(a blocker.Analysis, round int, chosen func(record.Blocker, record.Prerequisite) bool) bool {
	var later []*record.Prerequisite
	staying := map[addr.Addr]bool{}
	for _, b := range a.Blockers {
		for i, s := range b.Prerequisites {
			switch {
			case s.Stage != round:
			case chosen(b, s):
				later = append(later, &b.Prerequisites[i])
			case s.Confidence < record.Possible:
				staying[s.Addr] = true
			}
		}
	}
	if len(staying) == 0 {
		return false
	}
	for _, s := range later {
		if !staying[s.Addr] {
			s.Stage++
		}
	}
	return true
}
