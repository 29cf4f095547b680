package schedule

import (
	"iter"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A round is an early stage, counted from the one that can be planned now, which is round 1.
// Only this file gives a prerequisite its round, in the field Stage.

// inRounds returns the needs, with those that the engine has not reached, and each prerequisite in the round that
// will apply it. The functions that it calls edit its own copy of the needs in place.
func (p problem) inRounds() []Need {
	p.needs = p.withHidden()
	if slices.ContainsFunc(p.needs, func(n Need) bool { return n.Ahead }) {
		for prerequisite, n := range p.eachPrerequisite() {
			if prerequisite.Stage++; n.Ahead {
				prerequisite.Stage = 1
			}
		}
	}
	// The engine plans past an action that it cannot plan, so a change in the full plan can still be out of reach.
	failsAnyPlan := p.View.DependingOn(blocksOf(p.needs, func(n Need) bool {
		return n.Blocker.Kind == record.UnknownActionCondition || n.Blocker.Kind == record.UnknownActionConfig
	}))
	turns := p.turns()
	for round := 1; round <= p.lastRound(); round++ {
		blocked := p.blockedIn(round)
		p.keepDeclaredOrder(turns, round, blocked)
		notReady := func(n Need, first record.Prerequisite) bool {
			if round > 1 {
				return blocked(graph.NodeOf(first.Addr))
			}
			// An uncertain prerequisite that is too risky now is taken up once the engine has reported its blocker.
			risky := first.Confidence == record.Likely && n.expected() && !p.worthTheRisk(n, first)
			return failsAnyPlan(graph.NodeOf(first.Addr)) || risky
		}
		hadBetterWait := p.waitingForCreateFirst(blocked)
		notBest := func(n Need, first record.Prerequisite) bool {
			return notReady(n, first) || hadBetterWait(graph.NodeOf(first.Addr))
		}
		if !p.postpone(round, notBest) {
			p.postpone(round, notReady)
		}
	}
	return p.needs
}

// withHidden adds the needs that the engine could not reach, and gives each prerequisite its earliest round.
func (p problem) withHidden() []Need {
	reported := p.needs
	if !p.WrongServer() || p.Order.hasNamed() {
		p.needs = slices.Concat(reported, needsOf(p.View.Hidden(recordsOf(reported))))
	}
	p.needs = list.Map(p.needs, func(n Need) Need {
		n.Prerequisites = slices.Clone(n.Prerequisites)
		return n
	})
	p.setEarliestRounds()
	// By the time that the engine reaches a hidden blocker, the prerequisites of the reported ones are applied.
	cleared := map[addr.Addr]bool{}
	for _, n := range reported {
		for _, first := range n.Prerequisites {
			// A stage block comes after the blockers inside it.
			cleared[first.Addr] = cleared[first.Addr] || isFirm(first) && !n.isNamedStage()
		}
	}
	var needs []Need
	for _, n := range p.needs {
		if n.expected() {
			n.Prerequisites = list.Filter(n.Prerequisites, func(first record.Prerequisite) bool { return !cleared[first.Addr] })
		}
		if !n.expected() || n.Blocker.Flaw != nil || len(n.Prerequisites) > 0 {
			needs = append(needs, n)
		}
	}
	return needs
}

// setEarliestRounds puts each prerequisite one round after the last one that clears a blocker which it depends on.
func (p problem) setEarliestRounds() {
	waitsFor := map[graph.Node][]record.Prerequisite{}
	for _, n := range p.needs {
		if n.Blocker != nil && !n.Ahead {
			block := graph.NodeOf(n.Blocker.Block)
			waitsFor[block] = append(waitsFor[block], n.Prerequisites...)
		}
	}
	basis, clearedBy := p.values().Basis, map[graph.Node]int{}
	var roundsBefore func(graph.Node) int
	earliest := func(a addr.Addr) int {
		switch {
		case basis == plan.FullPlan && p.values().Change(a) != nil:
			return 1
		case basis != plan.ExpectedPlan && p.View.Blocked(a):
			return max(roundsBefore(graph.NodeOf(a)), 1) + 1
		}
		return roundsBefore(graph.NodeOf(a)) + 1
	}
	roundsBefore = func(n graph.Node) int {
		rounds, seen := clearedBy[n]
		if seen || !p.View.Blocked(n.Addr()) {
			return rounds
		}
		clearedBy[n] = 0 // ends a cycle
		for _, dependency := range p.View.DirectNeeds(n) {
			rounds = max(rounds, roundsBefore(dependency))
		}
		for _, first := range waitsFor[n] {
			rounds = max(rounds, earliest(first.Addr))
		}
		clearedBy[n] = rounds
		return rounds
	}
	for prerequisite := range p.eachPrerequisite() {
		prerequisite.Stage = earliest(prerequisite.Addr)
	}
}

// postpone moves the chosen prerequisites of a round to the next one, and reports whether it did.
// It does not if that would leave the round with no firm prerequisite.
func (p problem) postpone(round int, chosen func(Need, record.Prerequisite) bool) bool {
	var later []*record.Prerequisite
	staying := map[addr.Addr]bool{}
	for prerequisite, n := range p.eachPrerequisite() {
		switch {
		case prerequisite.Stage != round:
		case chosen(n, *prerequisite):
			later = append(later, prerequisite)
		case isFirm(*prerequisite):
			staying[prerequisite.Addr] = true
		}
	}
	for _, prerequisite := range later {
		if len(staying) > 0 && !staying[prerequisite.Addr] {
			prerequisite.Stage++
		}
	}
	return len(staying) > 0
}

// turn is a prerequisite with its position in the declared order.
type turn struct {
	*record.Prerequisite
	position int
	unblocks bool // a blocker at that same position waits for it
}

// turns returns nothing unless there is a stage block.
func (p problem) turns() (turns []turn) {
	if !p.Order.hasNamed() {
		return nil
	}
	needing := p.Order.needing(p.View.Graph)
	for prerequisite, n := range p.eachPrerequisite() {
		t := turn{Prerequisite: prerequisite, position: p.Order.naming(prerequisite.Addr)}
		if n.Ahead {
			t.position = beforeAll
		} else if n.Blocker != nil {
			waiting := needing(graph.NodeOf(n.Blocker.Addr))
			t.position, t.unblocks = min(t.position, waiting), waiting <= t.position
		}
		turns = append(turns, t)
	}
	return turns
}

// positionIn returns the position of the first declared stage that has something left to do in a round.
func (p problem) positionIn(turns []turn, round int) int {
	position := p.Order.rest()
	for _, t := range turns {
		if t.Stage >= round {
			position = min(position, t.position)
		}
	}
	return position
}

// keepDeclaredOrder moves to the next round what has to wait for a declared stage. Such a stage takes the rounds
// that its own blockers need, and then one for its targets. Nothing else starts before that,
// unless it can share that last round.
func (p problem) keepDeclaredOrder(turns []turn, round int, blocked func(graph.Node) bool) {
	current := p.positionIn(turns, round)
	var ready, unblocking, unfinished, scheduled bool
	for _, t := range turns {
		switch {
		case t.position != current || t.Stage < round:
		case t.Stage > round:
			unfinished, scheduled = true, true
		case round > 1 && blocked(graph.NodeOf(t.Addr)):
			unfinished = true
		default:
			ready, unblocking = true, unblocking || t.unblocks && isFirm(*t.Prerequisite)
		}
	}
	if !ready && !scheduled {
		return // it waits for something later, and would forever
	}
	isNext := func(t turn) bool { return t.Stage == round && t.position > current && !blocked(graph.NodeOf(t.Addr)) }
	shared := !unfinished && p.endsOrder(turns, current) && p.cannotNeedStage(list.Filter(turns, isNext))
	for _, t := range turns {
		waits := t.position > current && (!shared || !isNext(t))
		if t.Stage == round && (waits || unfinished && unblocking && !t.unblocks) {
			t.Stage++
		}
	}
}

// endsOrder reports whether the rest waits for nothing but the targets of the stage block at a position: for no later
// block, no command, and no cure for an error.
func (p problem) endsOrder(turns []turn, position int) bool {
	isLater := func(t turn) bool { return t.position > position && t.position < p.Order.rest() }
	return p.Order.isNamed(position) && p.Order[position].After == "" && len(p.Progress.Commands()) == 0 &&
		!slices.ContainsFunc(turns, isLater) && len(p.Unrelated) == 0 && !p.WrongServer()
}

// cannotNeedStage reports whether some prerequisites come out the same before a declared stage and after it.
// Such a stage is there for what no reference shows, so only objects that never leave the state are beyond doubt.
func (p problem) cannotNeedStage(turns []turn) bool {
	addrs := list.Map(turns, func(t turn) addr.Addr { return t.Addr })
	blocks := slices.AppendSeq(list.Map(addrs, graph.NodeOf), maps.Keys(p.View.Dependencies(addrs)))
	// Without an overlay, an output can bring other resources into the stage.
	if p.noOverlay() != "" || p.View.ReadsOutside(blocks) {
		return false
	}
	dependents := p.dependentsAmong(p.changes)
	mayNeed := func(c *plan.Change) bool {
		return p.Order.naming(c.Addr) < p.Order.rest() ||
			c.Acts() && (c.Action() != plan.Create || len(dependents(c))+len(p.View.Watchers(c.Addr)) > 0)
	}
	return !slices.ContainsFunc(blocks, func(n graph.Node) bool {
		return !p.View.OnlyInState(n) || len(p.changesOf(n)) == 0 || slices.ContainsFunc(p.changesOf(n), mayNeed)
	})
}

// blockedIn returns a test for the blocks that cannot be planned once the rounds before this one are applied.
func (p problem) blockedIn(round int) func(graph.Node) bool {
	if round > 1 || p.values().Basis == plan.ExpectedPlan {
		return p.View.DependingOn(blocksOf(p.needs, func(n Need) bool { return n.waitsPast(round - 1) }))
	}
	// The engine has planned the members of a cycle, and the readers of a hidden file, and yet they have to wait.
	isPlanned := func(n Need) bool { return n.Kind == BreakCycle || n.Kind == HiddenFile }
	waits := p.View.DependingOn(blocksOf(p.needs, isPlanned))
	return func(n graph.Node) bool { return p.View.Blocked(n.Addr()) || waits(n) }
}

func (n Need) waitsPast(round int) bool {
	return slices.ContainsFunc(n.Prerequisites, func(first record.Prerequisite) bool { return first.Stage > round })
}

func (n Need) dueIn(round int) []record.Prerequisite {
	return list.Filter(n.Prerequisites, func(first record.Prerequisite) bool { return first.Stage == round })
}

func (p problem) dueFirst() []record.Prerequisite {
	return list.FlatMap(p.needs, func(n Need) []record.Prerequisite { return n.dueIn(1) })
}

func (p problem) lastRound() (last int) {
	for prerequisite := range p.eachPrerequisite() {
		last = max(last, prerequisite.Stage)
	}
	return last
}

func (p problem) eachPrerequisite() iter.Seq2[*record.Prerequisite, Need] {
	return func(yield func(*record.Prerequisite, Need) bool) {
		for _, n := range p.needs {
			for i := range n.Prerequisites {
				if !yield(&n.Prerequisites[i], n) {
					return
				}
			}
		}
	}
}

// Unexpanded returns the blocks of the prerequisites that are due now, and whose module keys are not known.
func Unexpanded(known Known, needs []Need) (blocks []addr.Addr) {
	p := problem{Known: known, needs: needs}
	p.needs = p.withHidden()
	for _, first := range p.dueFirst() {
		if !first.Addr.Module.Exact() {
			blocks = append(blocks, first.Addr.Unkeyed())
		}
	}
	return addr.Sorted(blocks)
}

// AllBlockers returns the blockers with all hidden ones, also those that the stage for a reported one clears anyway.
func (p problem) AllBlockers() []record.Blocker {
	blockers := p.Blockers()
	if !p.View.HasFullPlan() || p.WrongServer() {
		return blockers
	}
	rounds := map[addr.Addr]int{}
	for prerequisite := range p.eachPrerequisite() {
		rounds[prerequisite.Addr] = prerequisite.Stage
	}
	blockers = list.Filter(blockers, func(b record.Blocker) bool { return !b.Expected })
	for _, b := range p.View.Hidden(blockers) {
		for i, prerequisite := range b.Prerequisites {
			b.Prerequisites[i].Stage = rounds[prerequisite.Addr]
		}
		if b.Flaw != nil || len(b.Prerequisites) > 0 {
			blockers = append(blockers, b)
		}
	}
	return blockers
}
