package safety

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
)

// Complete adds the targets that a stage is already known to need. known is the changes still to come.
func Complete(s route.Selection, prerequisites []record.Prerequisite, known []*plan.Change) route.Selection {
	if s.Round == 1 && !s.AfterMoves {
		s = s.With(moves(s.View.Values())...)
	}
	s = withLookedFor(s, prerequisites).Normalized()
	// What was added may have dependents of its own.
	for {
		wider := withSharers(withDependents(s, s.Expected(known), known), s.Expected(known), known)
		if !wider.Wider(s) {
			return s
		}
		s = wider.Normalized()
	}
}

func moves(full *plan.Plan) (targets []record.Target) {
	for _, c := range full.Changes {
		if c.Moves() && full.Basis == plan.FullPlan {
			targets = append(targets, route.ForSafety(c.MovedFrom.Block(), route.WhyMove), route.ForSafety(c.Addr.Block(), route.WhyMove))
		}
	}
	return targets
}

// withDependents adds what one apply would change in a fixed order with a stage's changes, wherever it can be planned.
func withDependents(s route.Selection, changes, known []*plan.Change) route.Selection {
	type kind struct {
		block  addr.Addr
		action plan.Action
	}
	var targets []record.Target
	dependents, done := storedDependents(s.View, known), map[kind]bool{}
	for _, c := range changes {
		if done[kind{c.Addr.Block(), c.Action()}] || c.Actions.Create() || c.Actions.Forget() || s.Skips(c) {
			continue
		}
		done[kind{c.Addr.Block(), c.Action()}] = true
		if c.Replaces() && !s.Keeps(c.Addr) && createsFirst(s.View, c) {
			targets = append(targets, configuredDependents(s, graph.NodeOf(c.Addr))...)
		}
		for _, d := range dependents(c) {
			// What only watches an update does not use it, so its replacement can as well be carried to a later stage.
			if s.NoEarlyDestroy && c.Actions.Update() && d.Triggered && s.View.OnlyWatches(graph.NodeOf(d.Addr), graph.NodeOf(c.Addr)) {
				continue
			}
			if why := orderBetween(s, c, d); why != "" && !s.Names(d.Addr) && (!s.Blocked(graph.NodeOf(d.Addr)) || s.DeletesBlocked(d.Addr)) {
				targets = append(targets, route.ForSafety(d.Addr, why))
			}
		}
	}
	s = s.With(targets...)
	return s.With(skipped(s, changes)...)
}

// skipped returns the changes that the stage's plan would list and its apply would skip: an apply follows
// a reference only to the instance that it names, and only through resources that change.
// Where nothing exists yet, they are left to a later stage.
func skipped(s route.Selection, changes []*plan.Change) (targets []record.Target) {
	if s.Round > 1 || !s.View.HasFullPlan() || !slices.ContainsFunc(changes, func(c *plan.Change) bool { return !c.Actions.Create() }) {
		return nil
	}
	followed := map[addr.Addr]bool{}
	for n := range s.Targeted() {
		for _, a := range s.View.Implied(n) {
			followed[a] = true
		}
	}
	for _, c := range changes {
		block := s.View.Address(graph.NodeOf(c.Addr))
		instance := addr.Addr{Module: block.Module, Name: block.Name, Key: c.Addr.Key}
		if !s.Names(c.Addr) && !s.Keeps(c.Addr) && !c.IsHelper() && !followed[block] && !followed[instance] {
			targets = append(targets, route.ForSafety(c.Addr, "a target depends on its block, but the apply would skip it"))
		}
	}
	return targets
}

// orderBetween says why one apply would make the change d before c is complete, if it would.
func orderBetween(s route.Selection, c, d *plan.Change) string {
	switch view := s.View; {
	case d.Actions.Forget() || d.IsHelper():
		return ""
	// What is only deleted may have create_before_destroy in the state, and users of its own.
	case s.Keeps(c.Addr) && (!d.Destroys() || goesLast(view, d) || c.Replaces() && d.Removes()):
		return ""
	case d.Destroys() && c.Destroys():
		return "it has to go before " + c.Addr.String() + " does"
	case d.Destroys() && !s.Keeps(d.Addr) && !createsFirst(view, d):
		return "it has to go before " + c.Addr.String() + " changes"
	// Only the state knows whether an object that is just deleted goes last, and plan JSON does not say.
	case c.Actions.Delete() || c.Replaces() && createsFirst(view, c):
		return "it may have to change before the old " + c.Addr.String() + " goes"
	}
	return ""
}

// storedDependents returns a look-up for the changes to objects that depend on another change's block.
// It goes by the state, which alone knows of blocks and references that are gone from the configuration.
func storedDependents(view *graph.View, known []*plan.Change) func(*plan.Change) []*plan.Change {
	values := view.Values()
	if !view.HasFullPlan() {
		known = presumedChanges(view)
	}
	byBlock := map[string][]*plan.Change{}
	for _, d := range known {
		if o := values.Object(d.Addr); o != nil {
			for _, block := range o.DependsOn {
				byBlock[block] = append(byBlock[block], d)
			}
		}
	}
	return func(c *plan.Change) []*plan.Change {
		n := graph.NodeOf(c.Addr)
		found := slices.Clone(byBlock[view.Address(n).String()])
		if c.Moves() {
			found = append(found, byBlock[view.Address(graph.NodeOf(c.MovedFrom)).String()]...)
		}
		for _, dependent := range view.Dependents(n) {
			if c.Actions.Delete() {
				found = append(found, slices.DeleteFunc(slices.Clone(values.ChangesOf(dependent.Path, dependent.Name)), func(d *plan.Change) bool { return !d.Pending() })...)
			}
		}
		return slices.DeleteFunc(found, func(d *plan.Change) bool {
			// The engine keeps no order between two instances of one module.
			apart := d.Addr.Module.Path() == n.Path && d.Addr.Module != c.Addr.Module
			return apart || !view.HasFullPlan() && !c.Destroys() && !d.Actions.Delete()
		})
	}
}

// presumedChanges stands in for a full plan: an object with no block is deleted, and any other may be replaced.
func presumedChanges(view *graph.View) []*plan.Change {
	var changes []*plan.Change
	for _, o := range view.Values().Objects {
		c := &plan.Change{Addr: o.Addr, Actions: tfjson.Actions{tfjson.ActionDelete}}
		if view.Lifecycle(graph.NodeOf(o.Addr)).Declared {
			c.Actions = append(c.Actions, tfjson.ActionCreate)
		}
		if o.Addr.Managed() && view.Selected(o.Addr) {
			changes = append(changes, c)
		}
	}
	return changes
}
