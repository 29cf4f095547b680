package trial

import (
	"cmp"
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
)

// The engine looks for an order of the changes only in a plan without errors, which a saved trial plan never is.

// EndlessCycles plans the copy once more, unsaved, if the last stage may have a cycle.
// It returns those that no stage is expected to clear. early reports whether a change comes before that stage.
func (r Result) EndlessCycles(ctx context.Context, engine Engine, view *graph.View,
	early func(addr.Addr) bool,
) ([]diag.Diagnostic, error) {
	last := list.Filter(slices.Concat(view.Values().Changes, r.Changes), func(c *plan.Change) bool {
		return c.Pending() && !early(c.Addr)
	})
	if r.copy == nil || !mayHaveCycle(view, last) {
		return nil, nil
	}
	unsaved := r.copy.Copy
	if unsaved.Unsaved = true; unsaved.Within != nil {
		unsaved.Within = view.Selecting(append(ordered(view, last), unsaved.Within...), view.Values())
	}
	tried, err := engine.Try(ctx, unsaved, view.Values().Replace, nil)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tried.Errors, func(d diag.Diagnostic) bool {
		unsure := func(a addr.Addr) bool {
			original, presence := r.copy.Original(a)
			return early(original) || presence != plan.Certain || r.copy.Vague.Has(graph.NodeOf(a))
		}
		if !blocker.SaysCycle(d) || slices.ContainsFunc(blocker.CycleMembers(d), unsure) {
			return true
		}
		_, breakers := blocker.CycleBreakers(view, last, d)
		return len(breakers) > 0
	}), nil
}

// ordered returns those of some changes that follow another, or that another has followed. No other is in a cycle.
func ordered(view *graph.View, changes []*plan.Change) []addr.Addr {
	nodes := list.Map(changes, func(c *plan.Change) graph.Node { return graph.NodeOf(c.Addr) })
	follows, names := view.DependingOn(nodes), list.Set(list.Map(nodes, func(n graph.Node) string { return n.Addr().String() }))
	inState := map[string]bool{}
	for _, c := range changes {
		for _, block := range cmp.Or(view.Values().Object(c.Addr), &plan.Object{}).DependsOn {
			if names[block] {
				inState[block], inState[c.Addr.Unkeyed().String()] = true, true
			}
		}
	}
	return plan.AddrsOf(changes, func(c *plan.Change) bool {
		return inState[c.Addr.Unkeyed().String()] || slices.ContainsFunc(view.DirectNeeds(graph.NodeOf(c.Addr)), follows)
	})
}

// mayHaveCycle reports whether an object goes that depended on another changing one, and is
// either an instance too many of a block that stays, or has since become that one's dependency.
func mayHaveCycle(view *graph.View, changes []*plan.Change) bool {
	changing := map[string]graph.Node{}
	for _, c := range changes {
		if !c.Actions.Create() {
			changing[c.Addr.Block().Unkeyed().String()] = graph.NodeOf(c.Addr)
		}
	}
	return slices.ContainsFunc(changes, func(c *plan.Change) bool {
		n, o := graph.NodeOf(c.Addr), view.Values().Object(c.Addr)
		conflicts := func(block string) bool {
			used, changes := changing[block]
			return changes && (c.Removes() || !view.DependingOn([]graph.Node{used})(n))
		}
		return c.Destroys() && o != nil && view.Lifecycle(n).Declared && slices.ContainsFunc(o.DependsOn, conflicts)
	})
}
