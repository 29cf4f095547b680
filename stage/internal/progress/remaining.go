package progress

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Remainder is the changes of a follow-up plan.
type Remainder struct {
	Fresh     []addr.Addr // to be applied
	Perpetual []addr.Addr // every plan has them, so applying them again would change nothing
	// Unsettled may well settle, but has changed twice already, or cannot be applied without a perpetual change.
	Unsettled []addr.Addr
}

// Remaining sorts the changes of a follow-up plan.
func (p Progress) Remaining(view *graph.View) (left Remainder) {
	lostKeys := map[graph.Node]bool{}
	for a, one := range p.history {
		lostKeys[graph.NodeOf(a)] = lostKeys[graph.NodeOf(a)] || one.lost
	}
	var heldBack []graph.Node
	changes := view.Values().Pending()
	for _, c := range changes {
		if p.history.isPerpetual(view, c) || p.history.isWornOut(view, c, lostKeys) {
			heldBack = append(heldBack, graph.NodeOf(c.Addr))
		}
	}
	needsOne := view.DependingOn(heldBack)
	for _, c := range changes {
		switch {
		case !needsOne(graph.NodeOf(c.Addr)):
			left.Fresh = append(left.Fresh, c.Addr)
		case p.history.isPerpetual(view, c):
			left.Perpetual = append(left.Perpetual, c.Addr)
		default:
			left.Unsettled = append(left.Unsettled, c.Addr)
		}
	}
	return Remainder{addr.Sorted(left.Fresh), addr.Sorted(left.Perpetual), addr.Sorted(left.Unsettled)}
}

// isPerpetual reports whether a change is the one that the run has just applied.
func (h history) isPerpetual(view *graph.View, c *plan.Change) bool {
	before := h[c.Addr]
	switch {
	case !before.applied || c.Deposed || c.Removes():
		return false
	case view.AlwaysReplaced(c.Addr) != nil:
		// Its values may be unknown in every plan, so only what they come from shows that they are new.
		return !readsAnew(view, c.Addr, before.planned)
	case c.Actions.Create() || before.planned.Change(c.Addr) == nil:
		return false // something has deleted it since, perhaps the same apply
	}
	// It is the same change if it sets nothing that the applied one did not.
	return !slices.ContainsFunc(c.Attributes(), func(name string) bool {
		now := plan.Open(c.After).At(name)
		return now != nil && string(now) != string(plan.Open(before.planned.Change(c.Addr).After).At(name))
	})
}

// isWornOut reports whether an instance has been changed as often as one run may change it.
func (h history) isWornOut(view *graph.View, c *plan.Change, lostKeys map[graph.Node]bool) bool {
	before := h[c.Addr]
	switch {
	case !before.applied || c.Deposed:
		return false
	case c.Removes():
		return lostKeys[graph.NodeOf(c.Addr)] // a key may change once
	}
	return before.times > 1 || view.Unanswered(c.Addr)
}
