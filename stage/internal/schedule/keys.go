package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// A target with a key, its own or a module's, is a filter: it hides the block's
// other instances from everything else in the stage.

// wholeBlocks leaves a filter only where nothing reads what it hides.
var wholeBlocks = rule{
	require: func(s stage, _, _ []*plan.Change) []record.Target {
		needsAll := func(n graph.Node) bool { return s.needed()[n] || s.help[n] == keepOld || s.isHeldLater(n) }
		return append(s.wholeModules(s.isReadFromOutside), s.unfiltered(needsAll)...)
	},
	// A value that differs from the full plan's may come from a partial list.
	verify: func(s stage, own *plan.Plan) (targets []record.Target, _ error) {
		for _, c := range current(own) {
			switch full := s.values().Change(c.Addr); {
			case !s.View.HasFullPlan() || full == nil:
			case !slices.Equal(c.Actions, full.Actions):
				return s.allUnfiltered(), stop.Refusef("one apply would %s %s, but the stage would %s it; "+
					"stage by hand with -target", full.Action(), full.Addr, c.Action())
			case c.After != nil && !c.SameValues(full) && targets == nil:
				targets = s.allUnfiltered()
			}
		}
		return targets, nil
	},
}

// allUnfiltered returns targets that widen every filter.
func (s stage) allUnfiltered() []record.Target {
	modules := s.wholeModules(func(addr.Addr) bool { return true })
	return append(modules, s.unfiltered(func(graph.Node) bool { return true })...)
}

// wholeModules returns the call of each chosen module instance that a stage block names.
func (s stage) wholeModules(chosen func(instance addr.Addr) bool) (calls []record.Target) {
	for _, a := range s.patterns {
		declared := s.targets[a].Reason == record.AsDeclared
		if declared && a.IsModuleInstance() && a.Exact() && !s.isBlocked(graph.NodeOf(a)) && chosen(a) {
			calls = append(calls, forSafety(a.Unkeyed(), "something else in the stage reads all of its instances"))
		}
	}
	return calls
}

// isHeldLater reports whether every plan replaces a block's objects. Later plans can hold only a whole block.
func (k Known) isHeldLater(n graph.Node) bool {
	return slices.ContainsFunc(k.changesOf(n), func(c *plan.Change) bool {
		return c.Replaces() && k.View.AlwaysReplaced(c.Addr) != nil
	})
}

func (s stage) isReadFromOutside(instance addr.Addr) bool {
	inside := func(a addr.Addr) bool { return instance.Unkeyed().Contains(a.Unkeyed()) }
	for n := range s.View.Dependencies(slices.DeleteFunc(s.addrs(), inside)) {
		if inside(n.Addr()) {
			return true
		}
	}
	return false
}

// unfiltered returns targets for all instances of each chosen block that has a filter.
func (s stage) unfiltered(chosen func(graph.Node) bool) (blocks []record.Target) {
	for _, n := range list.Unique(list.Map(list.Filter(s.addrs(), isFilter), graph.NodeOf)) {
		if chosen(n) && !s.partlyFailed(n.Addr()) {
			blocks = append(blocks, s.wholeBlock(n, "something else in the stage reads all of its block")...)
		}
	}
	return blocks
}

func isFilter(a addr.Addr) bool { return a.Name != "" && a != a.Unkeyed() }

// partlyFailed reports whether a was planned while another instance of its block failed.
func (s stage) partlyFailed(a addr.Addr) bool {
	return s.round == 1 && s.values().Basis == plan.FullPlan && s.View.Blocked(a)
}

// collapsed names a block in place of its instances where that selects the same changes.
func (s stage) collapsed() stage {
	whole := map[addr.Addr]bool{}
	var blocks []record.Target
	for _, a := range s.addrs() {
		if a.Key == addr.NoKey {
			continue
		}
		if _, asked := whole[a.Block()]; !asked {
			whole[a.Block()] = s.has(a.Block()) || s.standsFor(a.Block())
		}
		if t := s.targets[a]; whole[a.Block()] {
			t.Addr = a.Block()
			blocks = append(blocks, t)
		}
	}
	return s.drop(func(a addr.Addr) bool { return a.Key != addr.NoKey && whole[a.Block()] }).add(blocks...)
}

// standsFor reports whether the targets hold every pending instance of a block that may be planned whole.
func (s stage) standsFor(block addr.Addr) bool {
	isLeftOut := func(a addr.Addr) bool { return !s.has(a) }
	return s.untargeted() && !s.partlyFailed(block) && !slices.ContainsFunc(s.View.Pending(block), isLeftOut)
}
