package schedule

import (
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// dependentsFirst adds what one apply would change before one of the stage's changes is complete.
var dependentsFirst = rule{require: func(s stage, changes, toCome []*plan.Change) (targets []record.Target) {
	dependents, comesLater := s.dependentsAmong(toCome), s.comingLater()
	for _, c := range s.toExisting(changes) {
		for _, d := range dependents(c) {
			// What only watches an update does not use it, so its replacement can as well be carried to a later stage.
			if s.NoEarlyDestroy && c.Actions.Update() && d.Triggered && s.View.OnlyWatches(nodeOf(d), nodeOf(c)) {
				continue
			}
			// What uses a kept object can as well wait for its own stage.
			waits := s.isBlocked(nodeOf(d)) || s.keeps(c.Addr) && comesLater(nodeOf(d))
			plannable := !waits || s.deletesBlocked(d.Addr)
			if why := s.orderBetween(c, d); why != "" && plannable && !s.names(d.Addr) {
				targets = append(targets, forSafety(d.Addr, why))
			}
		}
	}
	return targets
}}

// toExisting returns the changes that the stage makes to existing objects, one for each block and action.
func (s stage) toExisting(changes []*plan.Change) []*plan.Change {
	type kind struct {
		block  addr.Addr
		action plan.Action
	}
	existing := list.Filter(changes, func(c *plan.Change) bool {
		return !c.Actions.Create() && !c.Actions.Forget() && !s.skips(c)
	})
	return list.UniqueBy(existing, func(c *plan.Change) kind { return kind{c.Addr.Block(), c.Action()} })
}

// orderBetween says why one apply would make the change d before c is complete, if it would.
func (s stage) orderBetween(c, d *plan.Change) string {
	switch {
	case d.Actions.Forget() || d.IsHelper():
		return ""
	// What is only deleted may have create_before_destroy in the state, and users of its own.
	case s.keeps(c.Addr) && (!d.Destroys() || s.goesLast(d) || c.Replaces() && d.Removes()):
		return ""
	case d.Destroys() && c.Destroys():
		return "it has to go before " + c.Addr.String() + " does"
	case d.Destroys() && !s.keeps(d.Addr) && !s.createsFirst(d):
		return "it has to go before " + c.Addr.String() + " changes"
	// Only the state knows whether an object that is just deleted goes last, and plan JSON does not say.
	case c.Actions.Delete() || c.Replaces() && s.createsFirst(c):
		return "it may have to change before the old " + c.Addr.String() + " goes"
	}
	return ""
}

// nothingSkipped adds the changes that the stage's plan would list and its apply would skip. An apply follows
// a reference only to the instance that it names, and only through resources that change.
// In a stage that only creates, they can as well be left to a later one.
var nothingSkipped = rule{require: func(s stage, changes, _ []*plan.Change) (targets []record.Target) {
	doesMore := func(c *plan.Change) bool { return !c.Actions.Create() }
	if s.round > 1 || !s.View.HasFullPlan() || !slices.ContainsFunc(changes, doesMore) {
		return nil
	}
	applies := s.applying()
	for _, c := range changes {
		if !applies(c.Addr) && !c.IsHelper() {
			targets = append(targets, forSafety(c.Addr, "a target depends on its block, but the apply would skip it"))
		}
	}
	return targets
}}

// applying returns a test for the instances that the stage's apply is sure to reach.
func (s stage) applying() func(addr.Addr) bool {
	followed := list.Set(list.FlatMap(slices.Collect(maps.Keys(s.targeted())), s.View.Implied))
	return func(a addr.Addr) bool {
		return s.names(a) || s.brings(a) && (s.keeps(a) || followed[a.Unkeyed()] || followed[ownKeyOnly(a)])
	}
}

// declaredOrderKept refuses to build a later stage block's target before the command of an earlier one.
var declaredOrderKept = rule{refuse: func(s stage, values *plan.Plan) error {
	for _, c := range values.Pending() {
		own := s.Order.holding(c.Addr)
		if !s.Order.isNamed(s.position) || !s.Order.isNamed(own) || c.Removes() || s.Order.naming(c.Addr) < own {
			continue
		}
		for position := s.position; position < own; position++ {
			if earlier := s.Order[position]; earlier.After != "" && s.Order.needing(s.View.Graph)(nodeOf(c)) > position {
				return stop.Refusef("%s belongs to stage %q, but one apply would change it along with stage %q, and so "+
					"before that stage's command. Give what it depends on create_before_destroy, or put both in one stage",
					c.Addr, s.Order[own].Name, earlier.Name)
			}
		}
	}
	return nil
}}
