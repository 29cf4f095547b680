package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// A trigger that differs in every plan would replace its resource again in each stage. One apply makes it once.

// ToHold returns the blocks whose objects a full plan would replace although the run has made them,
// or would update only to give them another uuid than its other users have.
// An overlay can hold only a whole block, so one in which other objects have changes to come is left out.
func ToHold(values *plan.Plan, made, hasUUID func(addr.Addr) bool) []graph.Node {
	mayChange := func(o *plan.Object) bool {
		c := values.Change(o.Addr)
		return !made(o.Addr) && !hasUUID(o.Addr) && (c == nil || c.Pending() && !c.Removes())
	}
	again := list.Filter(values.Pending(), func(c *plan.Change) bool {
		return c.Replaces() && made(c.Addr) && !values.Object(c.Addr).Tainted || c.Actions.Update() && hasUUID(c.Addr)
	})
	return list.Filter(list.Unique(list.Map(again, nodeOf)), func(n graph.Node) bool {
		return !slices.ContainsFunc(values.ObjectsOf(n.Path, n.Name), mayChange)
	})
}

// repeating returns what a stage's own plan makes, and every plan would replace: by
// a function that shows it, or by a value that was another in the full plan.
func (k Known) repeating(own *plan.Plan) []addr.Addr {
	return plan.AddrsOf(own.Pending(), func(c *plan.Change) bool {
		full := k.values().Change(c.Addr)
		differs := full != nil && len(c.KnownToDiffer(full)) > 0
		return (c.Actions.Create() || c.Replaces()) && !c.IsHelper() && (differs || k.View.AlwaysReplaced(c.Addr) != nil)
	})
}
