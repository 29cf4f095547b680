package route

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A target with a key, its own or a module's, is a filter: it hides the block's
// other instances from everything else in the stage.

// Normalize gives the targets their final form. A filter stays only where nothing reads what it hides.
func (s *Selection) Normalize() {
	if slices.ContainsFunc(s.Addrs(), s.isFilter) {
		read := s.View.Above(s.Addrs())
		s.liftFilters(func(n graph.Node) bool { return read[n] })
		addOutputReads(s)
	}
	collapse(s)
}

// LiftFilters widens every filter to all instances of its block, and reports whether that added any.
func (s *Selection) LiftFilters() bool {
	return s.liftFilters(func(graph.Node) bool { return true })
}

func (s *Selection) liftFilters(chosen func(graph.Node) bool) (widened bool) {
	done := map[graph.Node]bool{}
	for _, a := range s.Addrs() {
		n := graph.NodeOf(a)
		if s.isFilter(a) && !done[n] && chosen(n) && !s.partlyFailed(a) {
			done[n] = true
			widened = s.AddBlock(n, record.Target{Reason: record.Safety, Why: "something else in the stage reads all of its block"}) || widened
		}
	}
	return widened
}

func (s *Selection) isFilter(a addr.Addr) bool {
	return a.Name != "" && a != s.View.Address(graph.NodeOf(a))
}

// partlyFailed reports whether a was planned while another instance of its block failed.
func (s *Selection) partlyFailed(a addr.Addr) bool {
	return s.Round == 1 && s.View.Values().Basis == plan.WholePlan && s.View.Behind(a)
}

// addOutputReads adds the instances without which an output would fail the plan.
func addOutputReads(s *Selection) {
	filtered := map[graph.Node]bool{}
	for a := range s.targets {
		if s.isFilter(a) {
			filtered[graph.NodeOf(a)] = true
		}
	}
	for n, keys := range s.View.OutputReads(s.Planned()) {
		for _, c := range s.View.Values().ChangesOf(n.Path, n.Name) {
			if filtered[n] && c.Actions.Create() && slices.Contains(keys, c.Addr.Key) {
				s.Add(record.Target{Addr: c.Addr, Reason: record.Safety, Why: "an output reads it"})
			}
		}
	}
}

// collapse names a block instead of its instances where that selects the same changes.
func collapse(s *Selection) {
	instances := map[addr.Addr][]addr.Addr{}
	for _, a := range s.Addrs() {
		if a.Key != addr.NoKey {
			instances[a.Block()] = append(instances[a.Block()], a)
		}
	}
	for block, keyed := range instances {
		if !s.has(block) && !standsForBlock(s, block) {
			continue
		}
		for _, a := range keyed {
			target := s.targets[a]
			target.Addr = block
			s.Add(target)
			delete(s.targets, a)
		}
	}
}

// standsForBlock reports whether the targets hold every pending instance of a block that may be planned whole.
func standsForBlock(s *Selection, block addr.Addr) bool {
	if s.Bounded || s.partlyFailed(block) {
		return false
	}
	return !slices.ContainsFunc(s.View.Pending(block), func(a addr.Addr) bool { return !s.has(a) })
}
