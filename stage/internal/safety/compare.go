package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/route"
)

// Compare checks a stage's own plan against the whole one. On a difference it
// widens the targets, and the stage has to be planned again; or it refuses.
func Compare(s *route.Selection, stage *plan.Plan) (widened bool, err error) {
	if addDependents(s, stage.Pending(), s.View.Values().Pending()) {
		return true, nil
	}
	for _, c := range stage.Pending() {
		if c.Deposed {
			continue
		}
		if widened, err := compareChange(s, c); widened || err != nil {
			return widened, err
		}
	}
	return compareActions(s, stage)
}

// compareActions keeps the engine from dropping an action. It does that when it
// brings a resource along that is no target itself.
func compareActions(s *route.Selection, stage *plan.Plan) (widened bool, err error) {
	for _, c := range stage.Pending() {
		switch {
		case !s.View.Lifecycle(graph.NodeOf(c.Addr)).HasActions || s.Names(c.Addr):
		case !s.Brings(c.Addr) && s.Shield(c.Addr.Block()):
			widened = true // it came only because its condition names a target
		default:
			widened = s.Add(forSafety(c.Addr, "its actions run only if it is a target")) || widened
		}
	}
	if widened || !s.View.Whole() {
		return widened, nil
	}
	for _, invocation := range s.View.Values().Invocations {
		c := stage.Change(invocation.Trigger)
		if c != nil && c.Pending() && !slices.Contains(stage.Invocations, invocation) {
			return false, stop.Refuse(stop.ActionLost{Action: invocation.Action, Trigger: invocation.Trigger})
		}
	}
	return false, nil
}

func compareChange(s *route.Selection, c *plan.Change) (widened bool, err error) {
	whole := s.View.Values().Change(c.Addr)
	switch {
	case c.Actions.DestroyBeforeCreate() && createsFirst(s.View, c):
		return false, stop.Refuse(stop.CreateFirstLost{Addr: c.Addr})
	case !s.View.Whole() || whole == nil && !s.Bounded:
		return false, nil // there is nothing to compare it with
	case whole == nil:
		if s.AddBlock(graph.NodeOf(c.Addr), forSafety(addr.Addr{}, "the stage brings its block along, and only these instances are within your bounds")) {
			return true, nil
		}
		return false, stop.Refuse(stop.OutsideBounds{Addr: c.Addr, Action: c.Verb()})
	case !slices.Equal(c.Actions, whole.Actions):
		if s.LiftFilters() {
			return true, nil
		}
		return false, stop.Refuse(stop.ActionsDiffer{Addr: c.Addr, Whole: whole.Verb(), Stage: c.Verb()})
	}
	return c.After != nil && !c.SameValues(whole) && s.LiftFilters(), nil
}

// WidenAfterFailure widens the targets after their plan has failed, and reports whether it could.
// missingMoves is the ends of pending moves that the engine said were left out.
func WidenAfterFailure(s *route.Selection, a blocker.Analysis, missingMoves []addr.Addr) (widened bool, err error) {
	for _, end := range missingMoves {
		if s.View.Behind(end) {
			return false, stop.Refuse(stop.MoveBlocked{Blocker: a.Blockers[0], Moves: []graph.Move{s.View.MoveInto(end)}})
		}
		widened = s.Add(forSafety(end, whyMove)) || widened
	}
	for _, b := range a.Reported() {
		// The engine brings along a resource whose action condition names a target.
		if b.Argument == "action condition" {
			widened = s.Shield(b.Addr) || widened
		}
	}
	return widened || s.LiftFilters(), nil
}

// NewBlockers returns the errors of a stage's plan that the whole plan did not have and that a stage may cure.
// An old engine can hide one blocker behind another that has nothing to do with it.
func NewBlockers(a blocker.Analysis, errors []diag.Diagnostic) []diag.Diagnostic {
	if a.View.Whole() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(errors), func(d diag.Diagnostic) bool {
		same := func(seen diag.Diagnostic) bool { return seen.Place() == d.Place() && seen.Address == d.Address }
		return !blocker.Stageable(d) || slices.ContainsFunc(a.Errors, same)
	})
}
