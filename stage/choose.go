package stage

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
)

// selection is the targets of one stage while they are worked out.
type selection struct {
	*analysis
	reasons map[addr.Addr]Reason
	bounded bool // the user's -target or -exclude may cut through a block, so keys have to stay
}

var strength = []Reason{Needed, Forecast, Fallback, Safety, Eager}

// add reports whether a is new.
func (s *selection) add(a addr.Addr, reason Reason) bool {
	if _, whole := s.reasons[a.Block()]; whole || a.Key == addr.AnyKey {
		a = a.Block()
	}
	old, had := s.reasons[a]
	if !had || slices.Index(strength, reason) < slices.Index(strength, old) {
		s.reasons[a] = reason
	}
	return !had
}

func (s *selection) addrs() []addr.Addr {
	return slices.SortedFunc(maps.Keys(s.reasons), addr.Addr.Compare)
}

func (s *selection) targets() []Target {
	var targets []Target
	for _, a := range s.addrs() {
		targets = append(targets, Target{a, s.reasons[a]})
	}
	return targets
}

// choose returns the targets for the sources that can be planned now.
func (r *run) choose(a *analysis) *selection {
	s := r.sourcesOfRound(a, 1)
	if len(s.reasons) == 0 {
		return s
	}
	s.dropImplied()
	if r.Eager && a.view.Whole() && !a.distrusted {
		s.addRiders()
	}
	for _, c := range a.view.Values().Changes {
		// The engine rejects a targeted plan that leaves out either end of a move.
		if c.MovedFrom != (addr.Addr{}) && a.view.Whole() && !a.facts.Stale {
			s.add(c.MovedFrom.Block(), Safety)
			s.add(c.Addr.Block(), Safety)
		}
	}
	for s.takeInDependents(s.expected()) {
	}
	s.tidy()
	return s
}

func (r *run) sourcesOfRound(a *analysis, round int) *selection {
	s := &selection{analysis: a, reasons: map[addr.Addr]Reason{}, bounded: r.bounded()}
	for _, b := range a.blockers {
		firm := slices.ContainsFunc(b.Sources, func(source graph.Source) bool { return source.Doubt < graph.Possible })
		for _, source := range b.Sources {
			if source.Round != round || r.repeatsItself(source.Addr) || !s.worthTheRisk(b, source, firm) {
				continue
			}
			reason := Forecast
			if source.Fallback {
				reason = Fallback
			} else if round == 1 && !a.facts.Stale && (source.Doubt == graph.Sure || !b.Hidden && len(b.Sources) == 1) {
				reason = Needed
			}
			if round == 1 && !source.Addr.Module.Exact() {
				source.Addr = enclosingCall(source.Addr.Module)
			}
			s.add(source.Addr, reason)
		}
	}
	return s
}

// worthTheRisk decides on a source that may not be needed. Leaving it out costs
// at most a stage, so a guess creates, or updates for a blocker that is certain.
func (s *selection) worthTheRisk(b graph.Blocker, source graph.Source, firm bool) bool {
	change := s.view.Values().Change(source.Addr)
	switch {
	case source.Doubt == graph.Sure || change == nil:
		return true
	case b.Hidden:
		return change.Actions.Create() && s.view.AlwaysReplaced(source.Addr) == nil
	}
	return source.Doubt == graph.Likely || !firm || !change.Destroys() && s.view.AlwaysReplaced(source.Addr) == nil
}

// enclosingCall returns the outermost call on the way to m whose keys are not known. It selects all of its instances.
func enclosingCall(m addr.Module) addr.Addr {
	var outer addr.Module
	for _, step := range m.Steps() {
		if step.Key == addr.AnyKey {
			return addr.Addr{Module: outer.Child(step.Name, addr.NoKey)}
		}
		outer = outer.Child(step.Name, step.Key)
	}
	return addr.Addr{Module: outer}
}

// dropImplied removes the targets that another one brings along anyway.
func (s *selection) dropImplied() {
	modules := map[graph.Node]map[addr.Module]bool{}
	for a := range s.reasons {
		if change := s.view.Values().Change(a); change != nil && !change.Removes() {
			if modules[graph.NodeOf(a)] == nil {
				modules[graph.NodeOf(a)] = map[addr.Module]bool{}
			}
			modules[graph.NodeOf(a)][a.Module] = true
		}
	}
	bringers := map[addr.Addr][]graph.Node{}
	for n := range modules {
		for _, implied := range s.view.Implied(n) {
			bringers[implied] = append(bringers[implied], n)
		}
	}
	maps.DeleteFunc(s.reasons, func(a addr.Addr, _ Reason) bool {
		block := s.view.Address(graph.NodeOf(a))
		instance := block
		instance.Key = a.Key
		change := s.view.Values().Change(a)
		// An apply does not follow a reference from one instance of a module into another of the same.
		return change != nil && !change.Removes() && slices.ContainsFunc(slices.Concat(bringers[block], bringers[instance]), func(n graph.Node) bool {
			return n.Path != a.Module.Path() || modules[n][a.Module]
		})
	})
}

// maxRiders keeps the command line, and the engine's matching of targets, within reason.
const maxRiders = 1000

// addRiders adds every block that only creates, with only such blocks above it.
func (s *selection) addRiders() {
	pending := s.view.Values().Pending()
	var unfit []graph.Node
	for _, c := range s.view.Values().Changes {
		if c.Importing || c.Pending() && (!c.Actions.Create() || s.view.AlwaysReplaced(c.Addr) != nil) {
			unfit = append(unfit, graph.NodeOf(c.Addr))
		}
	}
	tainted, blocks := s.view.Below(unfit), map[addr.Addr]bool{}
	for _, c := range pending {
		if !tainted(graph.NodeOf(c.Addr)) && !s.view.Behind(c.Addr) && (len(blocks) < maxRiders || blocks[c.Addr.Block()]) {
			blocks[c.Addr.Block()] = true
			s.add(c.Addr, Eager)
		}
	}
}

// planned returns the blocks that a plan of targets evaluates.
func (s *selection) planned(targets []addr.Addr) map[graph.Node]bool {
	nodes := s.view.Above(targets)
	for _, a := range targets {
		nodes[graph.NodeOf(a)] = true
	}
	return nodes
}

// expected returns the changes of the whole plan that a plan of the targets should have.
func (s *selection) expected() []*plan.Change {
	above := s.view.Above(s.addrs())
	return slices.DeleteFunc(s.view.Values().Pending(), func(c *plan.Change) bool {
		return !above[graph.NodeOf(c.Addr)] && s.reasons[c.Addr] == "" && s.reasons[c.Addr.Block()] == ""
	})
}
