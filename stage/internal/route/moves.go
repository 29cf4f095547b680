package route

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/declared"
)

// WhyMove is why an end of a pending move is a target.
const WhyMove = "a plan cannot leave out either end of a move"

// ForMoves returns the stage that makes all pending moves before any other. Its plan only
// refreshes, so it changes no object, and can take an end that is blocked.
func ForMoves(a blocker.Analysis) Selection {
	s := Selection{View: a.View, RefreshOnly: true, Position: declared.OfFirst, Blocked: func(graph.Node) bool { return false }}
	s = s.withOnly(map[addr.Addr]record.Target{})
	for _, c := range slices.Concat(a.Moves, a.View.Values().Changes) {
		if c.Moves() {
			s = s.With(ForSafety(c.MovedFrom.Block(), WhyMove), ForSafety(c.Addr.Block(), WhyMove))
		}
	}
	return s
}
