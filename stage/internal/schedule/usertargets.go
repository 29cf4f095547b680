package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// No stage may change what the user's own -target or -exclude leaves out. The full plan and the predictions
// come cut to those flags. This file is all else that knows of them.

// withinUserTargets returns a target, or in its place the user's own targets that select only a part of it.
func (p problem) withinUserTargets(target addr.Addr) []addr.Addr {
	if !p.View.HasFullPlan() {
		if inside := list.Filter(p.Mode.Targets, target.Contains); len(inside) > 0 && !p.View.Selected(target) {
			return inside
		}
	}
	return []addr.Addr{target}
}

// untargeted reports whether no instance is hidden from the run, so that a block's address may stand for its instances.
func (p problem) untargeted() bool { return !p.Mode.Targeted() }

// cutsThrough reports whether the user's flags leave out a part of a block.
func (p problem) cutsThrough(n graph.Node) bool {
	isLeftOut := func(o *plan.Object) bool { return p.values().Change(o.Addr) == nil }
	return !p.untargeted() && slices.ContainsFunc(p.values().ObjectsOf(n.Path, n.Name), isLeftOut)
}

// LeftOverTargets returns the targets that a plan with the user's own needs, to delete what earlier stages have
// left for it. An old object stays if those flags leave out one of its users, as it would in one apply.
func LeftOverTargets(view *graph.View, leftOver []addr.Addr) []addr.Addr {
	isLeftOut := func(n graph.Node) bool { return !view.Selected(n.Addr()) }
	return list.Filter(leftOver, func(a addr.Addr) bool {
		return a.IsHelper() || view.Selected(a) && !slices.ContainsFunc(view.Users(graph.NodeOf(a)), isLeftOut)
	})
}

// wholeBlock returns targets for all of a block that the user's flags leave in.
func (s stage) wholeBlock(n graph.Node, why string) []record.Target {
	if !s.untargeted() && s.View.HasFullPlan() && s.round == 1 {
		return list.Map(s.changesOf(n), func(c *plan.Change) record.Target { return forSafety(c.Addr, why) })
	}
	return list.Map(s.View.Blocks(n), func(block addr.Addr) record.Target { return forSafety(block, why) })
}

// staysWithinUserTargets keeps out the instances that a target's dependencies bring along against the user's flags.
var staysWithinUserTargets = rule{verify: func(s stage, own *plan.Plan) ([]record.Target, error) {
	for _, c := range current(own) {
		switch {
		case s.untargeted() || c.IsHelper():
		case !s.View.HasFullPlan() && !s.View.Selected(c.Addr):
			return nil, notTargeted(c)
		case s.View.HasFullPlan() && s.values().Change(c.Addr) == nil:
			const why = "the stage brings its block along, and your -target or -exclude leaves in only these instances"
			return s.wholeBlock(nodeOf(c), why), notTargeted(c)
		}
	}
	return nil, nil
}}

func notTargeted(c *plan.Change) error {
	return stop.Refusef("the stage would %s %s, which your -target or -exclude leaves out; widen those flags",
		c.Action(), c.Addr)
}
