package route

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A target with a key, its own or a module's, is a filter: it hides the block's
// other instances from everything else in the stage.

// Normalized gives the targets their final form. A filter stays only where nothing reads what it hides.
func (s Selection) Normalized() Selection {
	s = s.liftingModules(s.isReadFromOutside)
	if slices.ContainsFunc(s.Addrs(), s.isFilter) {
		read := s.needed()
		s = s.lifting(func(n graph.Node) bool { return read[n] || s.help[n] == KeepOld })
		s = s.With(s.outputReads()...)
	}
	return s.collapsed()
}

// Unfiltered widens every filter to all instances of its block.
func (s Selection) Unfiltered() Selection {
	return s.liftingModules(func(addr.Addr) bool { return true }).lifting(func(graph.Node) bool { return true })
}

func (s Selection) liftingModules(chosen func(instance addr.Addr) bool) Selection {
	var calls []record.Target
	for _, a := range s.patterns {
		if a.IsModuleInstance() && a.Exact() && !s.Blocked(graph.NodeOf(a)) && s.targets[a].Reason == record.AsDeclared && chosen(a) {
			calls = append(calls, ForSafety(a.Unkeyed(), "something else in the stage reads all of its instances"))
		}
	}
	return s.With(calls...)
}

func (s Selection) isReadFromOutside(instance addr.Addr) bool {
	inside := func(a addr.Addr) bool { return instance.Unkeyed().Contains(a.Unkeyed()) }
	for n := range s.View.Dependencies(slices.DeleteFunc(s.Addrs(), inside)) {
		if inside(s.View.Address(n)) {
			return true
		}
	}
	return false
}

func (s Selection) lifting(chosen func(graph.Node) bool) Selection {
	var blocks []record.Target
	done := map[graph.Node]bool{}
	for _, a := range s.Addrs() {
		if n := graph.NodeOf(a); s.isFilter(a) && !done[n] && chosen(n) && !s.partlyFailed(a) {
			done[n], blocks = true, append(blocks, s.BlockForSafety(n, "something else in the stage reads all of its block")...)
		}
	}
	return s.With(blocks...)
}

func (s Selection) isFilter(a addr.Addr) bool {
	return a.Name != "" && a != s.View.Address(graph.NodeOf(a))
}

// partlyFailed reports whether a was planned while another instance of its block failed.
func (s Selection) partlyFailed(a addr.Addr) bool {
	return s.Round == 1 && s.View.Values().Basis == plan.FullPlan && s.View.Blocked(a)
}

// outputReads returns the instances without which an output would fail the plan.
func (s Selection) outputReads() (targets []record.Target) {
	filtered := map[graph.Node]bool{}
	for a := range s.targets {
		if s.isFilter(a) {
			filtered[graph.NodeOf(a)] = true
		}
	}
	for n, keys := range s.View.OutputReads(s.Planned()) {
		for _, c := range s.View.Values().ChangesOf(n.Path, n.Name) {
			if filtered[n] && c.Actions.Create() && slices.Contains(keys, c.Addr.Key) {
				targets = append(targets, ForSafety(c.Addr, "an output reads it"))
			}
		}
	}
	return targets
}

// collapsed names a block instead of its instances where that selects the same changes.
func (s Selection) collapsed() Selection {
	instances := map[addr.Addr][]addr.Addr{}
	for _, a := range s.Addrs() {
		if a.Key != addr.NoKey {
			instances[a.Block()] = append(instances[a.Block()], a)
		}
	}
	targets := maps.Clone(s.targets)
	for block, keyed := range instances {
		if !s.has(block) && !s.standsFor(block) {
			continue
		}
		for _, a := range keyed {
			target := targets[a]
			target.Addr = block
			put(targets, target)
			delete(targets, a)
		}
	}
	return s.withOnly(targets)
}

// standsFor reports whether the targets hold every pending instance of a block that may be planned whole.
func (s Selection) standsFor(block addr.Addr) bool {
	if s.UserTargets || s.partlyFailed(block) {
		return false
	}
	return !slices.ContainsFunc(s.View.Pending(block), func(a addr.Addr) bool { return !s.has(a) })
}
