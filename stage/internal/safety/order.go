package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/internal/record"
	"tfstage/stage/internal/route"
)

// Complete adds the targets that the whole plan already shows a stage to need.
func Complete(s *route.Selection) {
	whole := s.View.Values()
	if s.Round == 1 {
		addMoves(s)
		for addDependents(s, s.Expected(whole.Pending())) {
			continue // what was added may have dependents of its own
		}
	}
	s.Normalize()
}

func forSafety(a addr.Addr) record.Target { return record.Target{Addr: a, Reason: record.Safety} }

// addMoves adds both ends of each pending move, since the engine rejects a targeted plan that leaves one out.
func addMoves(s *route.Selection) {
	whole := s.View.Values()
	for _, c := range whole.Changes {
		if c.Moves() && whole.Basis == plan.WholePlan {
			s.Add(forSafety(c.MovedFrom.Block()))
			s.Add(forSafety(c.Addr.Block()))
		}
	}
}

// createsFirst reports whether one whole apply would create c's new object before deleting the old.
func createsFirst(view *graph.View, c *plan.Change) bool {
	if whole := view.Values().Change(c.Addr); view.Whole() && whole != nil {
		return whole.Actions.CreateBeforeDestroy()
	}
	return c.Actions.CreateBeforeDestroy() || slices.ContainsFunc(view.Dependents(graph.NodeOf(c.Addr)), view.CreatesFirst)
}

// addDependents adds what can be planned below each create-before-destroy
// replacement: the old object goes at the end of this stage, and the setting
// itself is inherited only from dependents that are in the plan.
func addDependents(s *route.Selection, changes []*plan.Change) (added bool) {
	view, done := s.View, map[graph.Node]bool{}
	for _, c := range changes {
		replaced := graph.NodeOf(c.Addr)
		if done[replaced] || !c.Actions.Replace() || !createsFirst(view, c) {
			continue
		}
		done[replaced] = true
		for _, n := range view.Dependents(replaced) {
			changing := !view.Whole() || slices.ContainsFunc(view.Values().ChangesOf(n.Path, n.Name), (*plan.Change).Pending)
			passesItOn := view.CreatesFirst(n) && !view.CreatesFirst(replaced)
			if !view.Behind(view.Address(n)) && (changing || passesItOn) {
				added = s.AddBlock(n, forSafety(addr.Addr{})) || added
			}
		}
	}
	return added
}
