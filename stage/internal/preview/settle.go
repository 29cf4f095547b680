package preview

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Leftovers sorts the changes of a plan that was made after the last stage.
// perpetual is those that every plan has, with what cannot be applied without one of them.
func Leftovers(view *graph.View, history History) (fresh, perpetual []addr.Addr) {
	pending := view.Values().Pending()
	var repeating []graph.Node
	for _, c := range pending {
		if comesAgain(view, c, history) {
			repeating = append(repeating, graph.NodeOf(c.Addr))
		}
	}
	below := view.Below(repeating)
	for _, c := range pending {
		if below(graph.NodeOf(c.Addr)) {
			perpetual = append(perpetual, c.Addr)
		} else {
			fresh = append(fresh, c.Addr)
		}
	}
	return addr.Sorted(fresh), addr.Sorted(perpetual)
}

// AnyOf returns the address under which History counts the keys that a's block has lost.
func AnyOf(a addr.Addr) addr.Addr {
	block := graph.NodeOf(a)
	return addr.Addr{Name: addr.Join(block.Path, block.Name), Key: addr.AnyKey}
}

func comesAgain(view *graph.View, c *plan.Change, history History) bool {
	before, applied := history.Applied[c.Addr]
	switch {
	case !applied || c.Deposed:
		return false
	case c.Removes():
		return history.Times[AnyOf(c.Addr)] > 0 // a key that changes once is no perpetual change
	case history.Times[c.Addr] > 1 || view.AlwaysReplaced(c.Addr) != nil || view.Unanswered(c.Addr):
		return true
	case c.Actions.Create():
		return false // something has deleted it since, perhaps the same apply
	}
	// It is the same change if it sets nothing that the applied one did not.
	return before == nil || !slices.ContainsFunc(c.Attributes(), func(name string) bool {
		now := plan.Open(c.After).At(name)
		return now != nil && string(now) != string(plan.Open(before.After).At(name))
	})
}
