package blocker

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/declared"
)

// Declared returns a blocker for the pending changes of -first, and one for those of each declared stage.
func Declared(view *graph.View, order declared.Order, done func(addr.Addr) bool) []record.Blocker {
	isDone := func(s record.Prerequisite) bool { return done(s.Addr) }
	var first []record.Prerequisite
	for _, a := range order.First {
		pending, _, _ := view.Declared(a)
		first = append(first, pending...)
	}
	blockers := Before(view, record.Place{}, slices.DeleteFunc(first, isDone))
	for p := range order.Rest() {
		blockers = append(blockers, Before(view, order.At(p).Place, slices.DeleteFunc(order.Pending(view, p), isDone))...)
	}
	return blockers
}

// Before returns a blocker that puts prerequisites before all else, or nothing if there are none.
// at is the stage block that declares them, if one does.
func Before(view *graph.View, at record.Place, prerequisites []record.Prerequisite) []record.Blocker {
	blockers := view.BlockedBy(addr.Addr{Name: "the rest of the run"}, "", at, record.Declared, prerequisites)
	return blockers
}
