package schedule

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// With create_before_destroy, one apply deletes an old object only when its users have moved on.
// If one of them is blocked, the object has to outlive the stage that replaces it.
//
// A helper is a resource that tfstage adds to one stage's plan. It has create_before_destroy and depends on
// some blocks, which so inherit the setting. An apply deletes no old object of a block that is only a
// dependency, so the helper is targeted in place of those blocks. The last stage deletes it with the old objects.

// help is what a helper does for a block.
type help uint8

const (
	noHelp      help = iota
	createFirst      // the old objects go at the end of the stage
	keepOld          // they stay until the last stage
)

// keeps reports whether the old objects of an instance's block outlive the stage.
func (s stage) keeps(a addr.Addr) bool { return s.help[graph.NodeOf(a)] == keepOld }

// skips reports whether the stage's plan lists a deletion that its apply does not make.
func (s stage) skips(c *plan.Change) bool { return c.Actions.Delete() && s.keeps(c.Addr) }

// helped gives a helper to each block that needs one. The old objects of the blocks in mustGo are not kept.
func (s stage) helped(toCome []*plan.Change, mustGo map[graph.Node]bool) stage {
	s.help, s.notKept = map[graph.Node]help{}, map[graph.Node]string{}
	for _, c := range s.losingCreateFirst(toCome, s.isBlocked) {
		if s.noOverlay() == "" {
			s.help[nodeOf(c)] = createFirst
		}
	}
	type kind struct {
		block    graph.Node
		replaces bool
	}
	asked, dependents, comesLater := map[kind]bool{}, s.dependentsAmong(toCome), s.comingLater()
	for _, c := range toCome {
		n := nodeOf(c)
		if !c.Destroys() || asked[kind{n, c.Replaces()}] || s.isBlocked(n) || !s.View.Lifecycle(n).Declared {
			continue
		}
		asked[kind{n, c.Replaces()}] = true
		if !s.goesLast(c) || !slices.ContainsFunc(slices.Concat(s.View.Dependents(n), list.Map(dependents(c), nodeOf)), comesLater) {
			continue
		}
		if s.notKept[n] = s.obstacleToKeeping(n, mustGo); s.notKept[n] == "" {
			s.help[n] = keepOld
		}
	}
	return s
}

// comingLater returns a test for the blocks that have to wait for another stage: since they are
// blocked, or since this is a stage block which does not need them.
func (s stage) comingLater() func(graph.Node) bool {
	if !s.Order.isNamed(s.position) {
		return s.isBlocked
	}
	needing := s.Order.needing(s.View.Graph)
	changes := func(n graph.Node) bool { return slices.ContainsFunc(s.changesOf(n), (*plan.Change).Pending) }
	return func(n graph.Node) bool {
		return s.isBlocked(n) || s.View.Lifecycle(n).Declared && needing(n) > s.position && changes(n)
	}
}

// obstacleToKeeping returns why a block cannot be left to a helper, or nothing if it can.
func (s stage) obstacleToKeeping(n graph.Node, mustGo map[graph.Node]bool) string {
	has := func(is func(*plan.Change) bool) bool { return slices.ContainsFunc(s.changesOf(n), is) }
	switch {
	case s.noOverlay() != "":
		return s.noOverlay()
	case mustGo[n]:
		return "a lookup or another deletion has to wait until it is gone"
	case s.View.Lifecycle(n).HasActions:
		return "the engine would drop the actions of its block"
	case !s.afterMoves && has((*plan.Change).Moves):
		return "its block has a pending move"
	case has(func(c *plan.Change) bool { return c.Actions.DestroyBeforeCreate() }):
		return "another instance of its block is deleted before it is created"
	case s.cutsThrough(n):
		return "your -target or -exclude leaves out a part of its block"
	}
	return ""
}

// helpers returns the blocks that each helper of the stage comes after, and the helpers' instances.
func (s stage) helpers() (after map[graph.Node][]string, instances []addr.Addr) {
	// One that exists would not change, and so would bring nothing into the apply.
	number := 1
	for slices.ContainsFunc(s.values().Objects, func(o *plan.Object) bool { return o.Addr.Name == addr.HelperName(number) }) {
		number++
	}
	after = map[graph.Node][]string{}
	for _, c := range s.values().Pending() {
		if n := nodeOf(c); s.help[n] != noHelp && !c.Removes() && s.brings(c.Addr) {
			helper := addr.Addr{Module: c.Addr.Module, Name: addr.HelperName(number)}
			if !slices.Contains(after[graph.NodeOf(helper)], n.Name) {
				after[graph.NodeOf(helper)] = append(after[graph.NodeOf(helper)], n.Name)
			}
			instances = append(instances, helper)
		}
	}
	return after, addr.Sorted(instances)
}

// lettingGo returns the changes of the blocks in mustGo that a stage brings along.
// Only as targets do they lose their old objects.
func (s stage) lettingGo(mustGo map[graph.Node]bool, toCome []*plan.Change) (targets []record.Target) {
	for _, c := range toCome {
		if mustGo[nodeOf(c)] && c.Destroys() && s.brings(c.Addr) && !s.names(c.Addr) {
			targets = append(targets, forSafety(c.Addr, "its old object has to go before the rest can be planned"))
		}
	}
	return targets
}

// keptInVain returns the blocks whose old objects some stages keep, although a later stage needs them gone.
func (p problem) keptInVain(stages []stage) []graph.Node {
	kept := list.Filter(p.changes, func(c *plan.Change) bool {
		return slices.ContainsFunc(stages, func(s stage) bool { return s.keeps(c.Addr) && s.brings(c.Addr) })
	})
	if len(kept) == 0 {
		return nil
	}
	awaited, deferring := p.awaitedDeletions(stages), p.deferringReads(stages)
	going := map[string]graph.Node{}
	for _, c := range list.Filter(p.changes, (*plan.Change).Destroys) {
		going[c.Addr.Unkeyed().String()] = nodeOf(c)
	}
	return list.Map(list.Filter(kept, func(c *plan.Change) bool {
		// A deposed object puts off no data source. An instance that is yet to be deleted does,
		// and so does a helper in a module that the data source depends on.
		defers := deferring[graph.NodeOf(addr.Addr{Module: c.Addr.Module})]
		if c.Removes() {
			defers = !c.Deposed && deferring[nodeOf(c)]
		}
		return defers || awaited[nodeOf(c)] || p.losesItsPlace(c, going)
	}), nodeOf)
}

// awaitedDeletions returns the blocks with a deletion that a blocker waits for, or another early deletion.
func (p problem) awaitedDeletions(stages []stage) map[graph.Node]bool {
	awaited := map[graph.Node]bool{}
	for _, b := range p.AllBlockers() {
		for _, first := range b.Prerequisites {
			if c := p.values().Change(first.Addr); c != nil && (!c.Pending() || c.Removes()) {
				awaited[nodeOf(c)] = true
			}
		}
	}
	toCome, dependents := p.changes, p.dependentsAmong(p.changes)
	for _, s := range stages {
		changes := s.expectedChanges(toCome)
		for _, c := range list.Filter(changes, func(c *plan.Change) bool { return c.Destroys() && !s.keeps(c.Addr) }) {
			// An object goes only after those that depend on it.
			for _, d := range list.Filter(dependents(c), (*plan.Change).Destroys) {
				awaited[nodeOf(d)] = true
			}
		}
		toCome = without(toCome, changes)
	}
	return awaited
}

// deferringReads returns the blocks whose pending change puts off a data source that a stage or a blocker needs.
func (p problem) deferringReads(stages []stage) map[graph.Node]bool {
	var readers []graph.Node
	for _, s := range stages {
		readers = slices.AppendSeq(readers, maps.Keys(s.targeted()))
	}
	for _, b := range p.AllBlockers() {
		readers = append(readers, list.Map(list.FlatMap(b.Prerequisites, record.Prerequisite.Reads), graph.NodeOf)...)
	}
	return p.View.DeferringReads(readers)
}

// losesItsPlace reports whether the old object of a replacement uses a block that goes, and the new one does not.
// The engine orders a deposed object by the dependencies of the new one, so that block might go first.
func (k Known) losesItsPlace(c *plan.Change, going map[string]graph.Node) bool {
	old := k.values().Object(c.Addr)
	return c.Replaces() && old != nil && slices.ContainsFunc(old.DependsOn, func(block string) bool {
		used, goes := going[block]
		return goes && !k.View.DependingOn([]graph.Node{used})(nodeOf(c))
	})
}
