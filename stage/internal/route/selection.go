// Package route chooses the targets of each stage from the blockers' prerequisites.
// It starts no process and reads no file.
package route

import (
	"maps"
	"math"
	"slices"
	"sync"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/declared"
)

// Limits is what the user's choices mean for the targets.
type Limits struct {
	// UserTargets is set when the user's own -target or -exclude may cut through a block, so keys have to stay.
	UserTargets bool
	// NoEarlyDestroy is set when a stage that destroys would be refused, with nobody to ask now or later.
	NoEarlyDestroy bool
	// NoCopy is set when no stage can be planned from a copy of the configuration.
	NoCopy bool
}

// Selection is the targets of one stage. It is a value: its methods return new ones.
type Selection struct {
	Limits
	View *graph.View
	// Round is 1 for the stage that can be planned now, 2 for the one after it, and so on.
	Round   int
	Blocked Blocked
	// Position is the place of the stage among the declared ones, if there are any.
	Position declared.Position
	// RefreshOnly is set for a stage that only makes the pending moves, and AfterMoves for those that follow it.
	RefreshOnly, AfterMoves bool

	order      declared.Order
	comesFirst bool // the stage has to be done before anything else starts, so it takes no optional target
	targets    map[addr.Addr]record.Target
	noMatch    []addr.Addr
	help       map[graph.Node]Help
	patterns   []addr.Addr                // the targets that are modules, or have keys that are not known yet
	needed     func() map[graph.Node]bool // the blocks that the targets depend on
	brought    func() map[graph.Node]bool // those of them that are planned in every instance of their module
}

var strongestFirst = []record.Reason{record.AsDeclared, record.Needed, record.Expected, record.ByReference, record.Safety, record.Optional}

// With adds targets, or gives them stronger reasons.
func (s Selection) With(targets ...record.Target) Selection {
	if len(targets) == 0 {
		return s
	}
	all := maps.Clone(s.targets)
	for _, t := range targets {
		put(all, t)
	}
	return s.withOnly(all)
}

func put(targets map[addr.Addr]record.Target, t record.Target) {
	if _, hasBlock := targets[t.Addr.Block()]; hasBlock || t.Addr.Key == addr.AnyKey {
		t.Addr = t.Addr.Block()
	}
	if old, had := targets[t.Addr]; !had || slices.Index(strongestFirst, t.Reason) < slices.Index(strongestFirst, old.Reason) {
		targets[t.Addr] = t
	}
}

func (s Selection) withOnly(targets map[addr.Addr]record.Target) Selection {
	s.targets, s.patterns = targets, nil
	for a := range targets {
		if a.Name == "" || !a.Exact() {
			s.patterns = append(s.patterns, a)
		}
	}
	s.needed = sync.OnceValue(func() map[graph.Node]bool { return s.View.Dependencies(slices.DeleteFunc(s.Addrs(), s.DeletesBlocked)) })
	s.brought = s.needed
	if slices.ContainsFunc(s.patterns, addr.Addr.IsModuleInstance) {
		s.brought = sync.OnceValue(func() map[graph.Node]bool { return s.View.Brought(s.Addrs()) })
	}
	return s
}

// KeepingOut keeps the engine from planning a block of its own accord, by a target with a key that no instance has.
func (s Selection) KeepingOut(block addr.Addr) Selection {
	if block.Key = addr.Index(math.MaxInt32); !slices.Contains(s.noMatch, block) {
		s.noMatch = append(slices.Clip(s.noMatch), block)
	}
	return s
}

// Wider reports whether s has a target that the selection which it was made from lacks.
func (s Selection) Wider(from Selection) bool {
	return len(s.targets)+len(s.noMatch) > len(from.targets)+len(from.noMatch)
}

// ForSafety returns a target without which a stage would change the outcome.
func ForSafety(a addr.Addr, why string) record.Target {
	return record.Target{Addr: a, Reason: record.Safety, Why: why}
}

// BlockForSafety is ForSafety for all of a block that the user's own targets leave in.
func (s Selection) BlockForSafety(n graph.Node, why string) (targets []record.Target) {
	if s.UserTargets && s.View.HasFullPlan() && s.Round == 1 {
		for _, c := range s.View.Values().ChangesOf(n.Path, n.Name) {
			targets = append(targets, ForSafety(s.targetable(c.Addr), why))
		}
		return targets
	}
	for _, block := range s.View.Blocks(n) {
		for _, target := range s.View.Narrowed(s.targetable(block)) {
			targets = append(targets, ForSafety(target, why))
		}
	}
	return targets
}

// targetable returns a in the form that the engine takes, if the engine is to be given it now.
func (s Selection) targetable(a addr.Addr) addr.Addr {
	if s.Round > 1 {
		return a
	}
	return a.Targetable()
}

func (s Selection) has(a addr.Addr) bool {
	_, has := s.targets[a]
	return has
}

// Names reports whether an instance is a target, by itself or by its block.
func (s Selection) Names(a addr.Addr) bool {
	return s.has(a) || s.has(a.Block()) || slices.ContainsFunc(s.patterns, func(target addr.Addr) bool {
		return target.Name == "" && target.Contains(a) || target.Matches(a) || target.Matches(a.Block())
	})
}

// Needs reports whether a blocker is sure to wait for an instance that is a target.
func (s Selection) Needs(a addr.Addr) bool {
	return s.targets[a].Reason == record.Needed || s.targets[a.Block()].Reason == record.Needed
}

// Brings reports whether a plan of the targets has an instance, as a target or as what one depends on.
func (s Selection) Brings(a addr.Addr) bool {
	return !s.RefreshOnly && (s.brought()[graph.NodeOf(a)] || s.Names(a))
}

// Empty reports whether there is no target.
func (s Selection) Empty() bool { return len(s.targets) == 0 }

// Addrs returns the targets' addresses, in order.
func (s Selection) Addrs() []addr.Addr {
	return slices.SortedFunc(maps.Keys(s.targets), addr.Addr.Compare)
}

// Targets returns the targets, in order, and then the no-match ones.
func (s Selection) Targets() []record.Target {
	var targets []record.Target
	for _, a := range s.Addrs() {
		targets = append(targets, s.targets[a])
	}
	for _, a := range slices.DeleteFunc(slices.Clone(s.noMatch), s.Brings) {
		targets = append(targets, ForSafety(a, "it selects no instance, and so keeps that block out of the stage"))
	}
	return targets
}

// Planned returns the blocks that a plan of the targets evaluates.
func (s Selection) Planned() map[graph.Node]bool {
	nodes := s.Targeted()
	maps.Copy(nodes, s.needed())
	return nodes
}

// Targeted returns the blocks of the targets.
func (s Selection) Targeted() map[graph.Node]bool {
	nodes := map[graph.Node]bool{}
	for a := range s.targets {
		nodes[graph.NodeOf(a)] = true
	}
	return nodes
}

// Expected returns those of changes that a plan of the targets should have.
func (s Selection) Expected(changes []*plan.Change) []*plan.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool {
		return !s.Brings(c.Addr) || c.Predicted && s.Round == 1 && !s.DeletesBlocked(c.Addr)
	})
}
