// Package route chooses the targets of each stage from the blockers' sources.
// It starts no process and reads no file.
package route

import (
	"maps"
	"math"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Selection is the targets of one stage while they are worked out.
type Selection struct {
	View *graph.View
	// Round is 1 for the stage that can be planned now, 2 for the one after it, and so on.
	Round   int
	Blocked Blocked
	// Bounded is set when the user's own targets or excludes may cut through a block, so keys have to stay.
	Bounded   bool
	NoConsent bool // as in Policy
	// ComesFirst is set when the stage has to be done before anything else starts, so nothing may ride in it.
	ComesFirst bool

	targets  map[addr.Addr]record.Target
	shields  []addr.Addr
	patterns []addr.Addr         // the targets that are modules, or have keys that are not known yet
	above    map[graph.Node]bool // the blocks that the targets depend on; nil until asked for
}

var strongestFirst = []record.Reason{record.Needed, record.Forecast, record.Fallback, record.Safety, record.Eager}

// Add adds a target, or gives it a stronger reason. It reports whether the target is new.
func (s *Selection) Add(t record.Target) bool {
	if s.has(t.Addr.Block()) || t.Addr.Key == addr.AnyKey {
		t.Addr = t.Addr.Block()
	}
	old, had := s.targets[t.Addr]
	if !had || slices.Index(strongestFirst, t.Reason) < slices.Index(strongestFirst, old.Reason) {
		s.targets[t.Addr] = t
	}
	if !had {
		s.above = nil
	}
	if !had && (t.Addr.Name == "" || !t.Addr.Exact()) {
		s.patterns = append(s.patterns, t.Addr)
	}
	return !had
}

// AddBlock adds all of a block that lies within the user's bounds, each like t. It reports whether anything is new.
func (s *Selection) AddBlock(n graph.Node, like record.Target) (added bool) {
	var parts []addr.Addr
	if s.Bounded && s.View.Whole() && s.Round == 1 {
		for _, c := range s.View.Values().ChangesOf(n.Path, n.Name) {
			parts = append(parts, c.Addr)
		}
	} else {
		parts = s.View.Blocks(n)
	}
	for _, part := range parts {
		like.Addr = s.targetable(part)
		added = s.Add(like) || added
	}
	return added
}

// targetable returns a in the form that the engine takes, if the engine is to be given it now.
func (s *Selection) targetable(a addr.Addr) addr.Addr {
	if s.Round > 1 {
		return a
	}
	return a.Targetable()
}

func (s *Selection) has(a addr.Addr) bool {
	_, has := s.targets[a]
	return has
}

// Names reports whether an instance is a target, by itself or by its block.
func (s *Selection) Names(a addr.Addr) bool {
	if s.has(a) || s.has(a.Block()) {
		return true
	}
	return slices.ContainsFunc(s.patterns, func(target addr.Addr) bool {
		return target.Name == "" && target.Contains(a) || target.Matches(a) || target.Matches(a.Block())
	})
}

// Brings reports whether a plan of the targets has an instance, as a target or as what one depends on.
func (s *Selection) Brings(a addr.Addr) bool {
	if s.above == nil {
		s.above = s.View.Above(s.Addrs())
	}
	return s.above[graph.NodeOf(a)] || s.Names(a)
}

// Empty reports whether there is no target.
func (s *Selection) Empty() bool { return len(s.targets) == 0 }

// Addrs returns the targets' addresses, in order.
func (s *Selection) Addrs() []addr.Addr {
	return slices.SortedFunc(maps.Keys(s.targets), addr.Addr.Compare)
}

// Targets returns the targets, in order.
func (s *Selection) Targets() []record.Target {
	var targets []record.Target
	for _, a := range s.Addrs() {
		targets = append(targets, s.targets[a])
	}
	for _, a := range slices.DeleteFunc(slices.Clone(s.shields), s.Brings) {
		targets = append(targets, record.Target{Addr: a, Reason: record.Safety, Why: "it selects no instance, and so keeps the engine from bringing that block along"})
	}
	return targets
}

// ForEngine returns what the stage is planned with. Unlike Addrs, it has the shields.
func (s *Selection) ForEngine() []addr.Addr {
	var addrs []addr.Addr
	for _, t := range s.Targets() {
		addrs = append(addrs, t.Addr)
	}
	return addrs
}

// Shield keeps the engine from planning a block of its own accord, by a target with a key that no instance has.
// It reports whether that is new.
func (s *Selection) Shield(block addr.Addr) bool {
	block.Key = addr.Index(math.MaxInt32)
	if slices.Contains(s.shields, block) {
		return false
	}
	s.shields = append(s.shields, block)
	return true
}

// Planned returns the blocks that a plan of the targets evaluates.
func (s *Selection) Planned() map[graph.Node]bool {
	nodes := s.View.Above(s.Addrs())
	maps.Copy(nodes, s.Targeted())
	return nodes
}

// Targeted returns the blocks of the targets.
func (s *Selection) Targeted() map[graph.Node]bool {
	nodes := map[graph.Node]bool{}
	for a := range s.targets {
		nodes[graph.NodeOf(a)] = true
	}
	return nodes
}

// Expected returns those of changes that a plan of the targets should have.
func (s *Selection) Expected(changes []*plan.Change) []*plan.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool {
		return !s.Brings(c.Addr) || c.Predicted && s.Round == 1
	})
}
