// Package declared is the order that the user has given: -first, and the stages of the
// settings file. It starts no process and reads no file.
package declared

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Order is what has to come before the rest. The zero value is nothing.
type Order struct {
	First  []addr.Addr
	Stages []record.DeclaredStage
}

// Position is a place in an order: OfFirst, the index of a declared stage, or the order's Rest.
type Position int

// OfFirst is the position of -first.
const OfFirst Position = -1

// Rest returns the position of all that is not declared.
func (o Order) Rest() Position { return Position(len(o.Stages)) }

// Empty reports whether nothing is declared.
func (o Order) Empty() bool { return len(o.First)+len(o.Stages) == 0 }

// At returns the declared stage at a position, or nil.
func (o Order) At(p Position) *record.DeclaredStage {
	if p == OfFirst || p == o.Rest() {
		return nil
	}
	return &o.Stages[p]
}

// DeclarationAt is At for a stage's record.
func (o Order) DeclarationAt(p Position) *record.Declaration {
	if stage := o.At(p); stage != nil {
		return new(stage.Declaration)
	}
	return nil
}

func (o Order) targetsAt(p Position) []addr.Addr {
	if p == OfFirst {
		return o.First
	}
	return o.Stages[p].Addrs()
}

// firstWhere returns the first position that passes a test, or Rest.
func (o Order) firstWhere(passes func(Position) bool) Position {
	p := OfFirst
	for p < o.Rest() && !passes(p) {
		p++
	}
	return p
}

// Naming returns the first position with a target that selects an instance.
func (o Order) Naming(a addr.Addr) Position {
	return o.firstWhere(func(p Position) bool {
		return slices.ContainsFunc(o.targetsAt(p), func(target addr.Addr) bool { return selects(target, a) })
	})
}

// selects is Contains, for an instance whose keys may not be known yet.
func selects(target, a addr.Addr) bool { return target.Contains(a) || a.Matches(target) }

// Needing returns a look-up for the first position with a target that is a block, or depends on it.
func (o Order) Needing(g *graph.Graph) func(graph.Node) Position {
	first := map[graph.Node]Position{}
	for p := OfFirst; p < o.Rest(); p++ {
		var todo []graph.Node
		for _, target := range o.targetsAt(p) {
			todo = append(todo, graph.NodeOf(target))
		}
		for ; len(todo) > 0; todo = todo[1:] {
			if _, seen := first[todo[0]]; !seen {
				first[todo[0]], todo = p, append(todo, g.DirectNeeds(todo[0])...)
			}
		}
	}
	return func(n graph.Node) Position {
		if p, needed := first[n]; needed {
			return p
		}
		return o.Rest()
	}
}

// Pending returns what a declared stage has to do. An object that cannot be planned yet may have to change, so it counts.
func (o Order) Pending(view *graph.View, p Position) (pending []record.Prerequisite) {
	for _, c := range slices.Concat(view.Values().Pending(), view.Predicted()) {
		if o.Naming(c.Addr) == p && !c.IsLeftOver() {
			pending = append(pending, record.Prerequisite{Addr: c.Addr})
		}
	}
	return pending
}

// Holding is Naming without -first, which changes only when a target is applied.
func (o Order) Holding(a addr.Addr) Position { return Order{Stages: o.Stages}.Naming(a) }
