package safety

import (
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
)

// withLookedFor keeps a stage from causing a wrong read. Once a prerequisite exists, the next plan
// reads the data source that gives the keys, so what that may be looking for has to exist too.
func withLookedFor(s route.Selection, prerequisites []record.Prerequisite) route.Selection {
	for _, prerequisite := range prerequisites {
		if !s.Brings(prerequisite.Addr) {
			continue
		}
		var targets []record.Target
		for _, n := range s.View.BuiltAlongside(prerequisite) {
			for _, block := range s.View.Blocks(n) {
				apart := n.Path == prerequisite.Addr.Module.Path() && block.Module != prerequisite.Addr.Module
				if apart || s.Blocked(n) || !block.Module.Exact() {
					continue
				}
				for _, a := range s.View.Pending(block) {
					targets = append(targets, route.ForSafety(a, "the keys come from a lookup on "+prerequisite.Addr.String()+", which may be looking for it"))
				}
			}
		}
		s = s.With(targets...)
	}
	return s
}
