package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/timing"
)

// Strategy returns the changes that each early stage creates beside what has to be there.
type Strategy func(timing.Choice) [][]*plan.Change

// Eager is the Strategy that also creates whatever can be planned.
func Eager(choice timing.Choice) [][]*plan.Change {
	optional := make([][]*plan.Change, choice.Stages)
	blocks := map[addr.Addr]bool{}
	for _, c := range choice.Known {
		w := choice.Window(c)
		if w.Earliest < w.Latest && (len(blocks) < timing.MaxOptional || blocks[c.Addr.Block()]) {
			blocks[c.Addr.Block()] = true
			optional[w.Earliest] = append(optional[w.Earliest], c)
		}
	}
	return optional
}

// withOptional adds the strategy's targets to the stages, and reports whether it has any.
func (p problem) withOptional(stages []stage) (wider []stage, added bool) {
	unfit := p.unfitToComeEarly()
	window := func(c *plan.Change) timing.Window {
		latest := slices.IndexFunc(stages, func(s stage) bool { return s.brings(c.Addr) })
		if latest < 0 {
			latest = len(stages)
		}
		earliest := slices.IndexFunc(stages[:latest], func(s stage) bool { return !s.isBlocked(nodeOf(c)) && !s.comesFirst })
		if earliest < 0 || unfit(nodeOf(c)) {
			earliest = latest
		}
		return timing.Window{Earliest: earliest, Latest: latest}
	}
	toCome := p.changes
	choice := timing.Choice{Graph: p.View.Graph, Stages: len(stages), Known: p.changes, Window: window}
	for i, changes := range p.Strategy(choice) {
		s := stages[i].add(list.Map(changes, func(c *plan.Change) record.Target {
			return record.Target{Addr: c.Addr, Reason: record.Optional}
		})...)
		added = added || len(s.targets) > len(stages[i].targets)
		s = s.completed(toCome)
		wider, toCome = append(wider, s), without(toCome, s.expectedChanges(toCome))
	}
	return wider, added
}

// unfitToComeEarly returns a test for the blocks that do more than create, and for their dependents.
func (k Known) unfitToComeEarly() func(graph.Node) bool {
	onlyCreates := func(c *plan.Change) bool {
		plain := c.Actions.Create() && c.Addr.Module.Exact() && k.runsOnce(c.Addr) && !k.View.MayWriteInput(c)
		// Another user of its ephemeral value may have to wait.
		return plain && len(k.View.FreshValues(c.Addr, plan.Create)) == 0
	}
	var unfit []graph.Node
	for _, c := range slices.Concat(k.values().Changes, k.blocked) {
		if c.Importing || c.Pending() && !onlyCreates(c) {
			unfit = append(unfit, nodeOf(c))
		}
	}
	return k.View.DependingOn(unfit)
}
