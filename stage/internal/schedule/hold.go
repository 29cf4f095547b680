package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// A trigger that differs in every plan would replace its resource again in each stage. One apply makes it once.

// ToHold returns the blocks whose objects a full plan would replace although the run has made them.
// An overlay can hold only a whole block, so one in which other objects have changes to come is left out.
func ToHold(values *plan.Plan, made func(addr.Addr) bool) (blocks []graph.Node) {
	mayChange := func(o *plan.Object) bool {
		c := values.Change(o.Addr)
		return !made(o.Addr) && (c == nil || c.Pending() && !c.Removes())
	}
	asked := map[graph.Node]bool{}
	for _, c := range values.Pending() {
		if n := nodeOf(c); c.Replaces() && made(c.Addr) && !values.Object(c.Addr).Tainted && !asked[n] {
			if asked[n] = true; !slices.ContainsFunc(values.ObjectsOf(n.Path, n.Name), mayChange) {
				blocks = append(blocks, n)
			}
		}
	}
	return blocks
}

// repeating returns what a stage's own plan makes, and every plan would replace: by
// a function that shows it, or by a value that was another in the full plan.
func (k Known) repeating(own *plan.Plan) (instances []addr.Addr) {
	for _, c := range own.Pending() {
		full := k.values().Change(c.Addr)
		differs := full != nil && len(c.KnownToDiffer(full)) > 0
		if (c.Actions.Create() || c.Replaces()) && !c.IsHelper() && (differs || k.View.AlwaysReplaced(c.Addr) != nil) {
			instances = append(instances, c.Addr)
		}
	}
	return instances
}
