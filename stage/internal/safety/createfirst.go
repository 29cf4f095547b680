package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/route"
)

// A resource inherits create_before_destroy from its dependents, but only from those that are in the plan.

// createsFirst reports whether one full apply would create c's new object before deleting the old.
func createsFirst(view *graph.View, c *plan.Change) bool {
	if full := view.Values().Change(c.Addr); view.HasFullPlan() && full != nil {
		return full.Actions.CreateBeforeDestroy()
	}
	return c.Actions.CreateBeforeDestroy() || hasCreateFirst(view, graph.NodeOf(c.Addr))
}

// hasCreateFirst reports whether a block sets create_before_destroy, or inherits it.
func hasCreateFirst(view *graph.View, n graph.Node) bool {
	return view.CreatesFirst(n) || slices.ContainsFunc(view.Dependents(n), view.CreatesFirst)
}

// configuredDependents returns the dependents that can be planned of a create-before-destroy
// replacement. Its old object goes at the end of this stage.
func configuredDependents(s route.Selection, replaced graph.Node) (targets []record.Target) {
	view, name := s.View, s.View.Address(replaced).String()
	for _, n := range view.Dependents(replaced) {
		changing := !view.HasFullPlan() || slices.ContainsFunc(view.Values().ChangesOf(n.Path, n.Name), (*plan.Change).Pending)
		switch {
		case s.Blocked(n):
		case view.CreatesFirst(n) && !view.CreatesFirst(replaced) && !s.Helps(replaced):
			targets = append(targets, s.BlockForSafety(n, "it passes create_before_destroy on to "+name)...)
		case changing:
			targets = append(targets, s.BlockForSafety(n, "it has to change before the old "+name+" goes")...)
		}
	}
	return targets
}

// losingCreateFirst returns those of changes that would delete first, because all that they inherit the setting from is blocked.
func losingCreateFirst(view *graph.View, changes []*plan.Change, blocked route.Blocked) []*plan.Change {
	loses := map[graph.Node]bool{}
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool {
		n := graph.NodeOf(c.Addr)
		if !c.Actions.Replace() || blocked(n) {
			return true
		}
		if _, done := loses[n]; !done {
			givers := slices.DeleteFunc(view.Dependents(n), func(d graph.Node) bool { return !view.CreatesFirst(d) })
			allBlocked := !slices.ContainsFunc(givers, func(d graph.Node) bool { return !blocked(d) })
			loses[n] = !view.CreatesFirst(n) && len(givers) > 0 && allBlocked
		}
		return !loses[n]
	})
}

// ShouldWait returns, for what is blocked in a round, the blocks that would bring such a replacement along.
// Once another stage has unblocked a dependent that has the setting, they can be applied after all.
func ShouldWait(a blocker.Analysis, known []*plan.Change) func(route.Blocked) func(graph.Node) bool {
	return func(blocked route.Blocked) func(graph.Node) bool {
		var losing []graph.Node
		for _, c := range losingCreateFirst(a.View, known, blocked) {
			// It cannot wait for a dependent that waits for it.
			if n := graph.NodeOf(c.Addr); len(losingCreateFirst(a.View, []*plan.Change{c}, blockedBy(a, n))) == 0 {
				losing = append(losing, n)
			}
		}
		return a.View.DependingOn(losing)
	}
}

// blockedBy returns what cannot be planned before a block has been applied.
func blockedBy(a blocker.Analysis, n graph.Node) route.Blocked {
	var waiting []graph.Node
	needsIt := a.View.DependingOn([]graph.Node{n})
	for _, b := range a.Blockers {
		if slices.ContainsFunc(b.Prerequisites, func(s record.Prerequisite) bool {
			return s.Confidence < record.Possible && needsIt(graph.NodeOf(s.Addr))
		}) {
			waiting = append(waiting, graph.NodeOf(b.Addr))
		}
	}
	return a.View.DependingOn(waiting)
}
