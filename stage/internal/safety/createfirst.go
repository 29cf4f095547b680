package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/route"
)

// A resource inherits create_before_destroy from its dependents, but only from those that are in the plan.

// createsFirst reports whether one whole apply would create c's new object before deleting the old.
func createsFirst(view *graph.View, c *plan.Change) bool {
	if whole := view.Values().Change(c.Addr); view.Whole() && whole != nil {
		return whole.Actions.CreateBeforeDestroy()
	}
	n := graph.NodeOf(c.Addr)
	return c.Actions.CreateBeforeDestroy() || view.CreatesFirst(n) || slices.ContainsFunc(view.Dependents(n), view.CreatesFirst)
}

// addConfiguredDependents adds what can be planned below a create-before-destroy
// replacement. Its old object goes at the end of this stage.
func addConfiguredDependents(s *route.Selection, replaced graph.Node) (added bool) {
	view, name := s.View, s.View.Address(replaced).String()
	for _, n := range view.Dependents(replaced) {
		changing := !view.Whole() || slices.ContainsFunc(view.Values().ChangesOf(n.Path, n.Name), (*plan.Change).Pending)
		switch {
		case s.Blocked(n):
		case view.CreatesFirst(n) && !view.CreatesFirst(replaced):
			added = s.AddBlock(n, forSafety(addr.Addr{}, "it passes create_before_destroy on to "+name)) || added
		case changing:
			added = s.AddBlock(n, forSafety(addr.Addr{}, "it has to change before the old "+name+" goes")) || added
		}
	}
	return added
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
