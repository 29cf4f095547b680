package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Order is the stages that the user has declared. -first is one with no name, before the others.
// A position is an index into it, or its length for all that is not declared.
type Order []record.DeclaredStage

// NewOrder returns the order of -first and the stage blocks.
func NewOrder(first []addr.Addr, stages []record.DeclaredStage) Order {
	if len(first) == 0 {
		return stages
	}
	targets := list.Map(first, func(a addr.Addr) record.DeclaredTarget { return record.DeclaredTarget{Addr: a} })
	return slices.Concat(Order{{Targets: targets}}, stages)
}

// beforeAll is the position of a stage that comes even before -first.
const beforeAll = -1

func (o Order) rest() int { return len(o) }

func (o Order) isNamed(position int) bool {
	return position >= 0 && position < len(o) && o[position].Name != ""
}

func (o Order) isFirstFlag(position int) bool { return position < len(o) && !o.isNamed(position) }

func (o Order) hasNamed() bool { return o.isNamed(len(o) - 1) }

// declarationAt returns the stage block at a position, or nil.
func (o Order) declarationAt(position int) *record.Declaration {
	if !o.isNamed(position) {
		return nil
	}
	return new(o[position].Declaration)
}

// selects is Contains, for an instance whose keys may not be known yet.
func selects(stage record.DeclaredStage, a addr.Addr) bool {
	return slices.ContainsFunc(stage.Targets, func(t record.DeclaredTarget) bool {
		return t.Addr.Contains(a) || a.Matches(t.Addr)
	})
}

// firstWhere returns the first position that passes a test, or the rest.
func (o Order) firstWhere(passes func(position int) bool) (position int) {
	for position < o.rest() && !passes(position) {
		position++
	}
	return position
}

// naming returns the first position that selects an instance.
func (o Order) naming(a addr.Addr) int {
	return o.firstWhere(func(position int) bool { return selects(o[position], a) })
}

// holding is naming without -first, which changes when an instance is applied but not which command follows it.
func (o Order) holding(a addr.Addr) int {
	return o.firstWhere(func(position int) bool { return o.isNamed(position) && selects(o[position], a) })
}

// needing returns a look-up for the first position with a target that is a block, or depends on it.
func (o Order) needing(g *graph.Graph) func(graph.Node) int {
	first := map[graph.Node]int{}
	for position, stage := range o {
		for todo := list.Map(stage.Addrs(), graph.NodeOf); len(todo) > 0; todo = todo[1:] {
			if _, seen := first[todo[0]]; !seen {
				first[todo[0]], todo = position, append(todo, g.DirectNeeds(todo[0])...)
			}
		}
	}
	return func(n graph.Node) int {
		if position, needed := first[n]; needed {
			return position
		}
		return o.rest()
	}
}

// needs returns a need for each declared stage that has something left to do.
func (o Order) needs(k Known) (needs []Need) {
	for position, stage := range o {
		pending := plan.AddrsOf(slices.Concat(k.values().Pending(), k.blocked), func(c *plan.Change) bool {
			// An object that cannot be planned yet may have to change, and then has to come before its stage's command.
			return (c.Pending() || o.isNamed(position)) && !c.IsLeftOver() && o.naming(c.Addr) == position
		})
		if !k.View.HasFullPlan() {
			pending = list.Filter(stage.Addrs(), func(a addr.Addr) bool { return configured(k.View.Graph, a) })
		}
		if pending = slices.DeleteFunc(pending, k.Progress.Done); len(pending) > 0 {
			needs = append(needs, Need{Kind: Declared, Prerequisites: named(pending), Stage: &stage})
		}
	}
	return needs
}
