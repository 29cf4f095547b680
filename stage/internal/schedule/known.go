package schedule

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
)

// Known is all that is known of a run before its next apply.
type Known struct {
	blocker.Diagnosis // the errors of the full plan, if it failed, and the view that goes with them
	Progress          progress.Progress

	changes []*plan.Change // every pending one, whatever its Origin
	blocked []*plan.Change // of the instances that the engine could not plan, pending or not
	// presumed stands in for a full plan where the engine saves none, as Terraform before 1.5.
	presumed []*plan.Change
	// done reports whether a change to an instance would only repeat one that the run has made.
	done func(addr.Addr) bool
}

// Know merges the engine's changes with those that are predicted for what it could not plan.
func Know(diagnosis blocker.Diagnosis, soFar progress.Progress) Known {
	k := Known{Diagnosis: diagnosis, Progress: soFar, done: soFar.DoneIn(diagnosis.View.Values())}
	if !k.View.HasFullPlan() {
		k.presumed = presumedChanges(k.View)
	}
	return k.withBlocked(k.View.Predicted())
}

func (k Known) withBlocked(blocked []*plan.Change) Known {
	k.blocked = blocked
	k.changes = list.Filter(slices.Concat(k.values().Changes, blocked), (*plan.Change).Pending)
	return k
}

func (k Known) values() *plan.Plan { return k.View.Values() }

func (k Known) changesOf(n graph.Node) []*plan.Change { return k.values().ChangesOf(n.Path, n.Name) }

// presumedChanges assumes the worst: an object with no block is deleted, and any other is replaced.
func presumedChanges(view *graph.View) (changes []*plan.Change) {
	for _, o := range view.Values().Objects {
		c := &plan.Change{Addr: o.Addr, Actions: tfjson.Actions{tfjson.ActionDelete}, Origin: plan.Presumed}
		if view.Lifecycle(graph.NodeOf(o.Addr)).Declared {
			c.Actions = append(c.Actions, tfjson.ActionCreate)
		}
		if o.Addr.Managed() && view.Selected(o.Addr) {
			changes = append(changes, c)
		}
	}
	return changes
}

// dependentsAmong returns a look-up for the changes to objects that depend on another change's block.
// It goes by the state, which alone knows of blocks and references that are gone from the configuration.
func (k Known) dependentsAmong(changes []*plan.Change) func(*plan.Change) []*plan.Change {
	byBlock := map[string][]*plan.Change{}
	if !k.View.HasFullPlan() {
		changes = k.presumed
	}
	for _, d := range changes {
		if o := k.values().Object(d.Addr); o != nil {
			for _, block := range o.DependsOn {
				byBlock[block] = append(byBlock[block], d)
			}
		}
	}
	return func(c *plan.Change) []*plan.Change {
		n := graph.NodeOf(c.Addr)
		found := byBlock[c.Addr.Unkeyed().String()]
		if c.Moves() {
			found = slices.Concat(found, byBlock[c.MovedFrom.Unkeyed().String()])
		}
		if c.Actions.Delete() {
			for _, dependent := range k.View.Dependents(n) {
				found = slices.Concat(found, list.Filter(k.changesOf(dependent), (*plan.Change).Pending))
			}
		}
		return list.Filter(found, func(d *plan.Change) bool {
			// The engine keeps no order between two instances of one module.
			apart := d.Addr.Module.Path() == n.Path && d.Addr.Module != c.Addr.Module
			// A replacement that is only presumed is no reason to widen a stage that destroys nothing.
			return !apart && (k.View.HasFullPlan() || c.Destroys() || d.Actions.Delete())
		})
	}
}

// without returns the changes that are not among taken.
func without(changes, taken []*plan.Change) []*plan.Change {
	gone := list.Set(list.Map(taken, (*plan.Change).Subject))
	return list.Filter(changes, func(c *plan.Change) bool { return !gone[c.Subject()] })
}

func nodeOf(c *plan.Change) graph.Node { return graph.NodeOf(c.Addr) }
