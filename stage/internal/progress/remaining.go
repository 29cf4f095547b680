package progress

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Remaining sorts the changes of a follow-up plan.
// perpetual is those that every plan has, with what cannot be applied without one of them.
func (p Progress) Remaining(view *graph.View) (fresh, perpetual []addr.Addr) {
	changes := view.Values().Pending()
	var repeating []graph.Node
	for _, c := range changes {
		if p.history.comesAgain(view, c) {
			repeating = append(repeating, graph.NodeOf(c.Addr))
		}
	}
	needsOne := view.Below(repeating)
	for _, c := range changes {
		if needsOne(graph.NodeOf(c.Addr)) {
			perpetual = append(perpetual, c.Addr)
		} else {
			fresh = append(fresh, c.Addr)
		}
	}
	return addr.Sorted(fresh), addr.Sorted(perpetual)
}

func (h history) comesAgain(view *graph.View, c *plan.Change) bool {
	before := h.instances[c.Addr]
	switch {
	case !before.applied || c.Deposed:
		return false
	case c.Removes():
		return h.lostKeys[graph.NodeOf(c.Addr)] // a key that changes once is no perpetual change
	case before.times > 1 || view.AlwaysReplaced(c.Addr) != nil || view.Unanswered(c.Addr):
		return true
	case c.Actions.Create():
		return false // something has deleted it since, perhaps the same apply
	}
	// It is the same change if it sets nothing that the applied one did not.
	return before.change == nil || !slices.ContainsFunc(c.Attributes(), func(name string) bool {
		now := plan.Open(c.After).At(name)
		return now != nil && string(now) != string(plan.Open(before.change.After).At(name))
	})
}
