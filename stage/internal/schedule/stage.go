package schedule

import (
	"maps"
	"math"
	"slices"
	"sync"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// stage is the targets of one early stage. It is a value: its methods return new ones.
type stage struct {
	problem
	round     int
	position  int                   // in the declared order
	isBlocked func(graph.Node) bool // reports whether a block cannot be planned in this round
	// refreshOnly is set if it only makes the pending moves, and afterMoves if it follows such a stage.
	refreshOnly, afterMoves bool
	comesFirst              bool // it has to be done before anything else starts, so it takes no optional target
	help                    map[graph.Node]help
	notKept                 map[graph.Node]string // why the old objects of a block go before their users have moved on

	targets  map[addr.Addr]record.Target
	keptOut  []record.Target            // they select no instance; see keepingOut
	patterns []addr.Addr                // the targets that are modules, or have keys that are not known yet
	needed   func() map[graph.Node]bool // the blocks that the targets depend on
	brought  func() map[graph.Node]bool // those of them that are planned in every instance of their module
}

// add is the one way for a target to get into a stage. It cuts each to the user's own -target.
// For a target that is there already, the stronger reason stays.
func (s stage) add(targets ...record.Target) stage {
	if len(targets) == 0 {
		return s
	}
	all := map[addr.Addr]record.Target{}
	maps.Copy(all, s.targets)
	for _, t := range targets {
		if t.Addr.Key == noInstance {
			if !slices.Contains(s.keptOut, t) {
				s.keptOut = append(slices.Clip(s.keptOut), t)
			}
			continue
		}
		// Only a later round can keep a key that is not known yet, since the engine is not given it now.
		if s.round == 1 {
			t.Addr = t.Addr.Targetable()
		}
		for _, t.Addr = range s.withinUserTargets(t.Addr) {
			put(all, t)
		}
	}
	return s.withOnly(all)
}

var strongestFirst = []record.Reason{
	record.AsDeclared, record.Needed, record.Expected, record.ByReference, record.Safety, record.Optional,
}

func put(targets map[addr.Addr]record.Target, t record.Target) {
	if _, hasBlock := targets[t.Addr.Block()]; hasBlock || t.Addr.Key == addr.AnyKey {
		t.Addr = t.Addr.Block()
	}
	old, had := targets[t.Addr]
	if !had || slices.Index(strongestFirst, t.Reason) < slices.Index(strongestFirst, old.Reason) {
		targets[t.Addr] = t
	}
}

func (s stage) drop(dropped func(addr.Addr) bool) stage {
	targets := maps.Clone(s.targets)
	maps.DeleteFunc(targets, func(a addr.Addr, _ record.Target) bool { return dropped(a) })
	return s.withOnly(targets)
}

func (s stage) withOnly(targets map[addr.Addr]record.Target) stage {
	s.targets, s.patterns = targets, nil
	for a := range targets {
		if a.Name == "" || !a.Exact() {
			s.patterns = append(s.patterns, a)
		}
	}
	s.needed = sync.OnceValue(func() map[graph.Node]bool {
		return s.View.Dependencies(slices.DeleteFunc(s.addrs(), s.deletesBlocked))
	})
	s.brought = s.needed
	if slices.ContainsFunc(s.patterns, addr.Addr.IsModuleInstance) {
		s.brought = sync.OnceValue(func() map[graph.Node]bool { return s.View.Brought(s.addrs()) })
	}
	return s
}

// lacks returns those of targets that would make the stage wider.
func (s stage) lacks(targets []record.Target) []record.Target {
	wider := s.add(targets...)
	added := slices.Clone(wider.keptOut[len(s.keptOut):])
	for _, a := range wider.addrs() {
		if !s.has(a) {
			added = append(added, wider.targets[a])
		}
	}
	return added
}

// forSafety returns a target without which a stage would change the outcome.
func forSafety(a addr.Addr, why string) record.Target {
	return record.Target{Addr: a, Reason: record.Safety, Why: why}
}

var noInstance = addr.Index(math.MaxInt32)

// keepingOut returns a target that keeps the engine from planning a block of its own accord.
func keepingOut(block addr.Addr) record.Target {
	block.Key = noInstance
	return forSafety(block, "it selects no instance, and so keeps that block out of the stage")
}

func (s stage) has(a addr.Addr) bool {
	_, has := s.targets[a]
	return has
}

// names reports whether an instance is a target: by itself, by its block or by its module.
func (s stage) names(a addr.Addr) bool {
	return s.has(a) || s.has(a.Block()) || slices.ContainsFunc(s.patterns, func(target addr.Addr) bool {
		return target.Name == "" && target.Contains(a) || target.Matches(a) || target.Matches(a.Block())
	})
}

// brings reports whether the stage's plan has an instance, as a target or as what one depends on.
func (s stage) brings(a addr.Addr) bool {
	return !s.refreshOnly && (s.brought()[graph.NodeOf(a)] || s.names(a))
}

func (s stage) addrs() []addr.Addr { return slices.SortedFunc(maps.Keys(s.targets), addr.Addr.Compare) }

// listed returns the targets in order, and then those that keep a block out.
func (s stage) listed() []record.Target {
	targets := list.Map(s.addrs(), func(a addr.Addr) record.Target { return s.targets[a] })
	return append(targets, list.Filter(s.keptOut, func(t record.Target) bool { return !s.brings(t.Addr) })...)
}

// targeted returns the blocks of the targets.
func (s stage) targeted() map[graph.Node]bool { return list.Set(list.Map(s.addrs(), graph.NodeOf)) }

// evaluated returns the blocks that the stage's plan works out.
func (s stage) evaluated() map[graph.Node]bool {
	nodes := s.targeted()
	maps.Copy(nodes, s.needed())
	return nodes
}

// expectedChanges returns those of changes that the stage's plan should have.
func (s stage) expectedChanges(changes []*plan.Change) []*plan.Change {
	return list.Filter(changes, func(c *plan.Change) bool {
		return s.brings(c.Addr) && (c.Origin == plan.Planned || s.round > 1 || s.deletesBlocked(c.Addr))
	})
}

func nothing(graph.Node) bool { return false }
