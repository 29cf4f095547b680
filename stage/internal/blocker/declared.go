package blocker

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/wording"
)

// DeclaredFirst returns a blocker for the pending changes that the user's addresses select, if there are any.
func DeclaredFirst(view *graph.View, first []addr.Addr, done func(addr.Addr) bool) ([]graph.Blocker, error) {
	var prerequisites []graph.Source
	for _, a := range first {
		pending, found, nearest := view.Declared(a)
		if !found {
			return nil, wording.NamesNothing(a, nearest)
		}
		prerequisites = append(prerequisites, slices.DeleteFunc(pending, func(s graph.Source) bool { return done(s.Addr) })...)
	}
	return Before(view, prerequisites), nil
}

// Before returns a blocker that puts prerequisites before all else, or nothing if there are none.
func Before(view *graph.View, prerequisites []graph.Source) []graph.Blocker {
	blockers := view.BlockedBy(addr.Addr{Name: "the rest of the run"}, "", graph.Place{}, record.Declared, prerequisites)
	for i := range blockers {
		blockers[i].Kind = record.RestOfRun
	}
	return blockers
}
