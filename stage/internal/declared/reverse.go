package declared

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Part is what one stage of a destroy deletes.
type Part struct {
	Position Position
	Changes  []*plan.Change
}

// Reversed sorts the changes of a destroy into the parts that have any: that of -first, the rest, and then
// each declared stage from the last to the first. An object stays for as long as a stage that needs it does.
func (o Order) Reversed(view *graph.View, changes []*plan.Change) (parts []Part) {
	needed := map[Position]map[string]bool{}
	for p := range o.Rest() {
		needed[p] = neededBy(view, o.targetsAt(p))
	}
	at := map[Position][]*plan.Change{}
	for _, c := range changes {
		named := o.Naming(c.Addr)
		p := o.firstWhere(func(p Position) bool { return p == named || needed[p][c.Addr.Unkeyed().String()] })
		at[p] = append(at[p], c)
	}
	positions := []Position{OfFirst}
	for p := o.Rest(); p > OfFirst; p-- {
		positions = append(positions, p)
	}
	for _, p := range positions {
		if len(at[p]) > 0 {
			parts = append(parts, Part{p, at[p]})
		}
	}
	return parts
}

// neededBy returns the blocks that targets depend on, by the configuration or by the state.
func neededBy(view *graph.View, targets []addr.Addr) map[string]bool {
	needed := map[string]bool{}
	for n := range view.Brought(targets) {
		needed[view.Address(n).String()] = true
	}
	for _, o := range view.Values().Objects {
		if !slices.ContainsFunc(targets, func(target addr.Addr) bool { return target.Contains(o.Addr) }) {
			continue
		}
		for _, block := range o.DependsOn {
			// The configuration has told of those that it still has, and knows that module instances keep apart.
			if a, err := addr.Parse(block); err == nil && !slices.ContainsFunc(targets, func(target addr.Addr) bool { return target.Unkeyed().Contains(a) }) {
				needed[block] = true
			}
		}
	}
	return needed
}
