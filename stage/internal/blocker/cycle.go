package blocker

import (
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// deletionCycle is a plan whose changes have no order. The state can hold a create_before_destroy
// or a dependency that the configuration has lost, and deleting that object first takes it away.
type deletionCycle struct{}

// SaysCycle reports whether an error is of this kind.
func SaysCycle(d diag.Diagnostic) bool {
	return strings.HasPrefix(d.Summary, "Cycle:") && d.Says(" (destroy", " (forget")
}

func (deletionCycle) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(phase == Plan && SaysCycle(d), phase)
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

func (deletionCycle) trace(f failure, v *graph.View) []graph.Blocker {
	return CycleBlockers(v, v.Values().Changes, f.Diagnostic)
}

// CycleBlockers returns a blocker that waits for the deletions which may clear a cycle among some changes, if any can be planned.
func CycleBlockers(v *graph.View, changes []*plan.Change, cycle diag.Diagnostic) []graph.Blocker {
	staying, going := CycleBreakers(v, changes, cycle)
	var first []graph.Source
	for _, a := range slices.DeleteFunc(going, v.Behind) {
		first = append(first, graph.Source{Addr: a, Round: 1})
	}
	return v.BlockedBy(staying.Block(), record.OrderOfChanges, v.PlaceOf(graph.NodeOf(staying)), record.Suspected, first)
}

// CycleBreakers returns the deletions in a cycle that can be made without the rest of it, and one instance of that rest.
func CycleBreakers(v *graph.View, changes []*plan.Change, cycle diag.Diagnostic) (other addr.Addr, going []addr.Addr) {
	members := CycleMembers(cycle)
	var staying []addr.Addr
	for _, c := range changes {
		switch {
		case !v.Whole() || !c.Pending() || !slices.Contains(members, c.Addr):
		case c.Removes():
			going = append(going, c.Addr)
		default:
			staying = append(staying, c.Addr)
		}
	}
	if staying = addr.Sorted(staying); len(staying) == 0 {
		return addr.Addr{}, nil
	}
	var nodes []graph.Node
	for _, a := range staying {
		nodes = append(nodes, graph.NodeOf(a))
	}
	// A target brings along what its block depends on, and so the cycle too.
	bringsOne := v.Below(nodes)
	return staying[0], slices.DeleteFunc(addr.Sorted(going), func(a addr.Addr) bool { return bringsOne(graph.NodeOf(a)) })
}
