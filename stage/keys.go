package stage

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
)

// tidy gives the targets their final form. A target with a key, its own or a
// module's, hides the block's other instances from everything else in the
// stage, so it stays only where nothing reads them.
func (s *selection) tidy() {
	if s.filters() {
		read := s.view.Above(s.addrs())
		s.unfilter(func(n graph.Node) bool { return read[n] })
		s.addOutputReads()
	}
	s.collapse()
}

func (s *selection) filtering(a addr.Addr) bool {
	return a.Name != "" && a != s.view.Address(graph.NodeOf(a))
}

// filters reports whether any target has a key.
func (s *selection) filters() bool { return slices.ContainsFunc(s.addrs(), s.filtering) }

// unfilter widens the targets in the chosen blocks to all instances, and reports whether that added any.
func (s *selection) unfilter(chosen func(graph.Node) bool) (widened bool) {
	done := map[graph.Node]bool{}
	for _, a := range s.addrs() {
		if n := graph.NodeOf(a); s.filtering(a) && !done[n] && chosen(n) && !s.partlyFailed(a) {
			done[n] = true
			widened = s.addWhole(n, Safety) || widened
		}
	}
	return widened
}

// partlyFailed reports whether a was planned while another instance of its block failed.
func (s *selection) partlyFailed(a addr.Addr) bool {
	return s.view.Whole() && !s.facts.Stale && s.view.Behind(a)
}

// addWhole adds all of a block that lies within the user's bounds, and reports whether that added anything.
func (s *selection) addWhole(n graph.Node, reason Reason) (added bool) {
	if s.bounded && s.view.Whole() {
		for _, c := range s.view.Values().ChangesOf(n.Path, n.Name) {
			added = s.add(c.Addr, reason) || added
		}
		return added
	}
	for _, block := range s.view.Blocks(n) {
		if !block.Module.Exact() {
			block = enclosingCall(block.Module)
		}
		added = s.add(block, reason) || added
	}
	return added
}

// addOutputReads adds the instances without which an output would fail the plan.
func (s *selection) addOutputReads() {
	filtered := map[graph.Node]bool{}
	for a := range s.reasons {
		filtered[graph.NodeOf(a)] = filtered[graph.NodeOf(a)] || s.filtering(a)
	}
	for n, keys := range s.view.OutputReads(s.planned(s.addrs())) {
		for _, c := range s.view.Values().ChangesOf(n.Path, n.Name) {
			if filtered[n] && c.Actions.Create() && slices.Contains(keys, c.Addr.Key) {
				s.add(c.Addr, Safety)
			}
		}
	}
}

// collapse names a block instead of its instances where that selects the same changes.
func (s *selection) collapse() {
	instances := map[addr.Addr][]addr.Addr{}
	for a := range s.reasons {
		if a.Key != addr.NoKey {
			instances[a.Block()] = append(instances[a.Block()], a)
		}
	}
	for block, keyed := range instances {
		if s.reasons[block] == "" {
			if s.bounded || s.partlyFailed(block) || slices.ContainsFunc(s.view.Pending(block), func(a addr.Addr) bool { return s.reasons[a] == "" }) {
				continue
			}
		}
		for _, a := range keyed {
			s.add(block, s.reasons[a])
			delete(s.reasons, a)
		}
	}
}
