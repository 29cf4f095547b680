package schedule

import (
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// A resource inherits create_before_destroy from its dependents, but only from those that are in the plan.

// usersBeforeOldObject adds the dependents of a create_before_destroy replacement whose old object goes in this stage.
var usersBeforeOldObject = rule{require: func(s stage, changes, _ []*plan.Change) (targets []record.Target) {
	for _, c := range s.toExisting(changes) {
		if !c.Replaces() || s.keeps(c.Addr) || !s.createsFirst(c) {
			continue
		}
		replaced, name := nodeOf(c), c.Addr.Unkeyed().String()
		for _, n := range s.View.Dependents(replaced) {
			switch {
			case s.isBlocked(n):
			case s.setsCreateFirst(n) && !s.setsCreateFirst(replaced) && s.help[replaced] == noHelp:
				targets = append(targets, s.wholeBlock(n, "it passes create_before_destroy on to "+name)...)
			case !s.View.HasFullPlan() || slices.ContainsFunc(s.changesOf(n), (*plan.Change).Pending):
				targets = append(targets, s.wholeBlock(n, "it has to change before the old "+name+" goes")...)
			}
		}
	}
	return targets
}}

// keepsCreateFirst refuses a stage that would delete first where one apply creates first.
var keepsCreateFirst = rule{
	verify: func(s stage, own *plan.Plan) ([]record.Target, error) {
		for _, c := range current(own) {
			if c.Actions.DestroyBeforeCreate() && s.createsFirst(c) {
				return nil, createFirstLost(c.Addr)
			}
		}
		return nil, nil
	},
	refuse: func(s stage, values *plan.Plan) error {
		for _, c := range s.losingCreateFirst(values.Changes, s.isBlocked) {
			if s.help[nodeOf(c)] == noHelp {
				return createFirstLost(c.Addr)
			}
		}
		for _, c := range values.Changes {
			needed := s.targets[c.Addr].Reason == record.Needed || s.targets[c.Addr.Block()].Reason == record.Needed
			if needed && !s.keeps(c.Addr) && deletesItself(c) {
				return stop.Refusef("with create_before_destroy, %s would write its file and then delete the old one of the "+
					"same name, so it would be missing after each stage. Give the new file another name, "+
					"or take create_before_destroy off it and off what depends on it", c.Addr)
			}
		}
		return nil
	},
}

func createFirstLost(a addr.Addr) error {
	return stop.Refusef("one apply would create the new %s before deleting the old one, because a resource that depends "+
		"on it sets create_before_destroy. That resource cannot be planned yet, and no helper can stand in for it in "+
		"this run, so a stage would delete first. Set create_before_destroy on %s itself", a, a.Block())
}

// deletesItself reports whether a replacement writes a file and then deletes the old one, which has the same name.
func deletesItself(c *plan.Change) bool {
	sameFile := strings.HasPrefix(c.Addr.Name, "local_") && c.Before != nil && !c.Alters([]string{"filename"})
	return sameFile && c.Actions.CreateBeforeDestroy()
}

// createsFirst reports whether one full apply would create c's new object before deleting the old.
func (k Known) createsFirst(c *plan.Change) bool {
	if full := k.values().Change(c.Addr); k.View.HasFullPlan() && full != nil {
		return full.Actions.CreateBeforeDestroy()
	}
	return c.Actions.CreateBeforeDestroy() || k.hasCreateFirst(nodeOf(c))
}

func (k Known) setsCreateFirst(n graph.Node) bool { return k.View.Lifecycle(n).CreatesFirst }

// hasCreateFirst reports whether a block sets create_before_destroy, or inherits it.
func (k Known) hasCreateFirst(n graph.Node) bool {
	return k.setsCreateFirst(n) || slices.ContainsFunc(k.View.Dependents(n), k.setsCreateFirst)
}

// goesLast reports whether one apply would delete the old object of c after it has changed all that uses it.
func (k Known) goesLast(c *plan.Change) bool {
	if c.Replaces() {
		return k.createsFirst(c)
	}
	return c.Deposed || k.hasCreateFirst(nodeOf(c))
}

// losingCreateFirst returns the replacements that would delete first, since all that they inherit from is blocked.
func (k Known) losingCreateFirst(changes []*plan.Change, blocked func(graph.Node) bool) []*plan.Change {
	loses := map[graph.Node]bool{}
	return list.Filter(changes, func(c *plan.Change) bool {
		n := nodeOf(c)
		if !c.Actions.Replace() || blocked(n) {
			return false
		}
		if _, asked := loses[n]; !asked {
			givers := list.Filter(k.View.Dependents(n), k.setsCreateFirst)
			loses[n] = !k.setsCreateFirst(n) && len(givers) > 0 && len(list.Filter(givers, blocked)) == len(givers)
		}
		return loses[n]
	})
}

// waitingForCreateFirst returns a test for the blocks that would bring such a replacement along. They had better
// wait, since they can be applied as they are once another stage has unblocked a dependent that has the setting.
func (p problem) waitingForCreateFirst(blocked func(graph.Node) bool) func(graph.Node) bool {
	var losing []graph.Node
	for _, c := range p.losingCreateFirst(p.changes, blocked) {
		// It cannot wait for a dependent that waits for it.
		if len(p.losingCreateFirst([]*plan.Change{c}, p.waitingFor(nodeOf(c)))) == 0 {
			losing = append(losing, nodeOf(c))
		}
	}
	return p.View.DependingOn(losing)
}

// waitingFor returns a test for what cannot be planned before a block has been applied.
func (p problem) waitingFor(block graph.Node) func(graph.Node) bool {
	needsIt := p.View.DependingOn([]graph.Node{block})
	return p.View.DependingOn(blocksOf(p.needs, func(n Need) bool {
		return slices.ContainsFunc(n.Prerequisites, func(first record.Prerequisite) bool {
			return isFirm(first) && needsIt(graph.NodeOf(first.Addr))
		})
	}))
}
