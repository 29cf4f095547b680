package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
)

// A resource inherits create_before_destroy from its dependents, but only from those that are in the plan.

// createsFirst reports whether one full apply would create c's new object before deleting the old.
func createsFirst(view *graph.View, c *plan.Change) bool {
	if full := view.Values().Change(c.Addr); view.Whole() && full != nil {
		return full.Actions.CreateBeforeDestroy()
	}
	n := graph.NodeOf(c.Addr)
	return c.Actions.CreateBeforeDestroy() || view.CreatesFirst(n) || slices.ContainsFunc(view.Dependents(n), view.CreatesFirst)
}

// configuredDependents returns the dependents that can be planned of a create-before-destroy
// replacement. Its old object goes at the end of this stage.
func configuredDependents(s route.Selection, replaced graph.Node) (targets []record.Target) {
	view, name := s.View, s.View.Address(replaced).String()
	for _, n := range view.Dependents(replaced) {
		changing := !view.Whole() || slices.ContainsFunc(view.Values().ChangesOf(n.Path, n.Name), (*plan.Change).Pending)
		switch {
		case s.Blocked(n):
		case view.CreatesFirst(n) && !view.CreatesFirst(replaced):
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
func ShouldWait(view *graph.View, known []*plan.Change) func(route.Blocked) func(graph.Node) bool {
	return func(blocked route.Blocked) func(graph.Node) bool {
		var losing []graph.Node
		for _, c := range losingCreateFirst(view, known, blocked) {
			losing = append(losing, graph.NodeOf(c.Addr))
		}
		return view.Below(losing)
	}
}
