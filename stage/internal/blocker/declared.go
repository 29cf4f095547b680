package blocker

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// rest stands for what waits for such sources.
var rest = addr.Addr{Name: "the rest of the run"}

// DeclaredFirst returns a blocker for the pending changes that the user's addresses select, if there are any.
func DeclaredFirst(view *graph.View, first []addr.Addr, done func(addr.Addr) bool) ([]graph.Blocker, error) {
	var sources []graph.Source
	for _, a := range first {
		pending, found, nearest := view.Declared(a)
		if !found {
			return nil, stop.Refuse(stop.NamesNothing{Addr: a, Nearest: nearest})
		}
		sources = append(sources, slices.DeleteFunc(pending, func(s graph.Source) bool { return done(s.Addr) })...)
	}
	return Before(view, sources), nil
}

// Before returns a blocker that puts sources before all else, or nothing if there are none.
func Before(view *graph.View, sources []graph.Source) []graph.Blocker {
	return view.BlockedBy(rest, "", graph.Place{}, record.Declared, sources)
}
