package prover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/trial"
)

// nothingNew returns a disproof if a plan of the real state has a change that an earlier one lacked, other than a move.
// affected reports whether an edit may reach a block, and can be nil for none.
func nothingNew(earlier, later blocker.Diagnosis, affected func(graph.Node) bool) error {
	for _, d := range later.Unrelated {
		return disproof("with the real state " + trial.FailureReason(d))
	}
	before, after := earlier.View.Values(), later.View.Values()
	was, creations := map[plan.ObjectID]*plan.Change{}, map[graph.Node]int{}
	for _, c := range before.Changes {
		if was[origin(c)] = c; c.Actions.Create() {
			creations[graph.NodeOf(c.Addr)]++
		}
	}
	for _, c := range after.Pending() {
		// A creation may have another key now. Of a block that could not be planned, none was known.
		n := graph.NodeOf(c.Addr)
		if c.Actions.Create() {
			creations[n]--
		}
		if c.Actions.Create() && (creations[n] >= 0 || earlier.View.Blocked(c.Addr)) || isWithin(c, was[origin(c)]) {
			continue
		}
		return disproof(fmt.Sprintf("it would %s %s", c.Action(), origin(c).Addr))
	}
	for _, o := range after.Unplanned() {
		if before.Change(o.Addr) != nil || affected != nil && affected(graph.NodeOf(o.Addr)) {
			return disproof(fmt.Sprintf("%s cannot be planned, so apply what is pending first", o.Addr))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.NewOutputs)) {
		old, changed := before.NewOutputs[name]
		isPlanned := changed || len(earlier.Errors) == 0 || !earlier.View.Blocked(graph.Node{Name: "output." + name}.Addr())
		if isPlanned && (!changed || len(after.NewOutputs[name].KnownToDiffer(old)) > 0) {
			return disproof("it would change the output " + name)
		}
	}
	if len(earlier.Errors) == 0 && len(after.Invocations) > len(before.Invocations) {
		return disproof("it would invoke an action")
	}
	return nil
}

// origin returns the object of a change by the address that the state has.
func origin(c *plan.Change) plan.ObjectID {
	return plan.ObjectID{Addr: cmp.Or(c.MovedFrom, c.Addr), DeposedKey: c.DeposedKey}
}

// isWithin reports whether a change does no more than an earlier one, which may be nil.
func isWithin(c, earlier *plan.Change) bool {
	if earlier == nil || c.Action() != earlier.Action() && (c.Action() != plan.Update || !earlier.Replaces()) {
		return false
	}
	changed := list.Set(earlier.Attributes())
	isNew := func(attribute string) bool { return !changed[attribute] }
	return !slices.ContainsFunc(c.Attributes(), isNew) && len(c.KnownToDiffer(earlier)) == 0
}
