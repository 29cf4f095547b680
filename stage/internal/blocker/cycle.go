package blocker

import (
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// SaysCycle matches a plan whose changes have no order. The state can hold a create_before_destroy
// or a dependency that the configuration has lost, and deleting that object first takes it away.
func SaysCycle(d diag.Diagnostic) bool {
	return strings.HasPrefix(d.Summary, "Cycle:") && d.Says(" (destroy", " (forget")
}

// CycleMembers returns the resource instances that such an error names, in order.
func CycleMembers(d diag.Diagnostic) (members []addr.Addr) {
	for rest, more := strings.TrimPrefix(d.Summary, "Cycle:")+" "+d.Detail, true; more; _, rest, more = strings.Cut(rest, " ") {
		if a, after, ok := addr.Cut(rest); ok && a.Managed() {
			members, rest = append(members, a), after
		}
	}
	return addr.Sorted(members)
}

func traceCycle(f failure, v *graph.View) []record.Blocker {
	return CycleBlockers(v, v.Values().Changes, f.Diagnostic)
}

// CycleBlockers returns blockers that wait for the deletions which may clear a cycle among some changes, if any can be planned.
// The rest of the cycle is behind them, and so stays out of that stage.
func CycleBlockers(v *graph.View, changes []*plan.Change, cycle diag.Diagnostic) (found []record.Blocker) {
	rest, going := CycleBreakers(v, changes, cycle)
	var first []record.Prerequisite
	for _, a := range slices.DeleteFunc(going, v.Blocked) {
		first = append(first, record.Prerequisite{Addr: a, Place: v.Lifecycle(graph.NodeOf(a)).Place})
	}
	for i, n := range rest {
		if others := slices.Concat(rest[:i], rest[i+1:]); !v.DependingOn(others)(n) {
			at := v.Lifecycle(n).Place
			blockers := graph.BlockedBy(n.Addr(), "order of changes", at, record.Suspected, slices.Clone(first))
			found = append(found, blockers...)
		}
	}
	for i := range found {
		found[i].Kind = record.Cycle
	}
	return found
}

// CycleBreakers returns the deletions in a cycle that can be made without the rest of it, and the blocks of that rest.
func CycleBreakers(v *graph.View, changes []*plan.Change, cycle diag.Diagnostic) (rest []graph.Node, going []addr.Addr) {
	members := CycleMembers(cycle)
	var staying []addr.Addr
	for _, c := range changes {
		switch {
		case !v.HasFullPlan() || !c.Pending() || !slices.Contains(members, c.Addr):
		case c.Removes():
			going = append(going, c.Addr)
		default:
			staying = append(staying, c.Addr)
		}
	}
	rest = list.Unique(list.Map(addr.Sorted(staying), graph.NodeOf))
	if len(rest) == 0 {
		return nil, nil
	}
	// A target brings along what its block depends on, and so the cycle too.
	bringsOne := v.DependingOn(rest)
	return rest, slices.DeleteFunc(addr.Sorted(going), func(a addr.Addr) bool { return bringsOne(graph.NodeOf(a)) })
}
