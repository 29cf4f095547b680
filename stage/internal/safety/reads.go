package safety

import (
	"tfstage/graph"
	"tfstage/stage/internal/route"
)

// addLookedFor keeps a stage from causing a wrong read. Once a source exists, the next plan
// reads the data source that gives the keys, so what that may be looking for has to exist too.
func addLookedFor(s *route.Selection, sources []graph.Source) {
	for _, source := range sources {
		if !s.Brings(source.Addr) {
			continue
		}
		for _, n := range s.View.BuiltAlongside(source) {
			for _, block := range s.View.Blocks(n) {
				apart := n.Path == source.Addr.Module.Path() && block.Module != source.Addr.Module
				if apart || s.Blocked(n) || !block.Module.Exact() {
					continue
				}
				for _, a := range s.View.Pending(block) {
					s.Add(forSafety(a, "the keys come from a lookup on "+source.Addr.String()+", which may be looking for it"))
				}
			}
		}
	}
}
