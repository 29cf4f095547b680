package schedule

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// dependentsFirst adds what one apply would change before one of the stage's changes is complete.
var dependentsFirst = rule{require: func(s stage, changes, toCome []*plan.Change) (targets []record.Target) {
	dependents := s.dependentsAmong(toCome)
	for _, c := range s.toExisting(changes) {
		for _, d := range dependents(c) {
			// What only watches an update does not use it, so its replacement can as well be carried to a later stage.
			if s.NoEarlyDestroy && c.Actions.Update() && d.Triggered && s.View.OnlyWatches(nodeOf(d), nodeOf(c)) {
				continue
			}
			plannable := !s.isBlocked(nodeOf(d)) || s.deletesBlocked(d.Addr)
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
	seen := map[kind]bool{}
	return list.Filter(changes, func(c *plan.Change) bool {
		if seen[kind{c.Addr.Block(), c.Action()}] || c.Actions.Create() || c.Actions.Forget() || s.skips(c) {
			return false
		}
		seen[kind{c.Addr.Block(), c.Action()}] = true
		return true
	})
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
	followed := map[addr.Addr]bool{}
	for n := range s.targeted() {
		for _, a := range s.View.Implied(n) {
			followed[a] = true
		}
	}
	for _, c := range changes {
		applied := s.names(c.Addr) || followed[c.Addr.Unkeyed()] || followed[ownKeyOnly(c.Addr)]
		if !applied && !s.keeps(c.Addr) && !c.IsHelper() {
			targets = append(targets, forSafety(c.Addr, "a target depends on its block, but the apply would skip it"))
		}
	}
	return targets
}}
