package route

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Strategy returns the optional targets of each early stage, beside what has to be there. With none, there are none.
type Strategy func(Choice) [][]*plan.Change

// Choice is what a strategy chooses from.
type Choice struct {
	Graph  *graph.Graph
	Stages int // the early ones
	Known  []*plan.Change
	Window func(*plan.Change) Window
}

// Window is the first stage that a change may be in, and the one that it is in unless it is chosen. They count from 0.
type Window struct{ Earliest, Latest int }

// MaxOptional is the optional blocks of one stage. It keeps the command line, and the engine's matching of targets, within reason.
const MaxOptional = 1000

// WithOptional returns the early stages with a strategy's optional targets, or nil if it has none.
func WithOptional(strategy Strategy, stages []Selection, known []*plan.Change) []Selection {
	view := stages[0].View
	unfit := unfitToComeEarly(view, known)
	window := func(c *plan.Change) Window {
		latest := slices.IndexFunc(stages, func(s Selection) bool { return s.Brings(c.Addr) })
		if latest < 0 {
			latest = len(stages)
		}
		n := graph.NodeOf(c.Addr)
		earliest := slices.IndexFunc(stages[:latest], func(s Selection) bool { return !s.Blocked(n) && !s.comesFirst })
		if earliest < 0 || unfit(n) {
			return Window{latest, latest}
		}
		return Window{earliest, latest}
	}
	var wider []Selection
	added := false
	for i, changes := range strategy(Choice{view.Graph, len(stages), known, window}) {
		var targets []record.Target
		for _, c := range changes {
			targets = append(targets, record.Target{Addr: c.Addr, Reason: record.Optional})
		}
		with := stages[i].With(targets...)
		// Left as instances, they would be widened to their blocks for safety, and no longer show as optional.
		wider, added = append(wider, with.collapsed()), added || with.Wider(stages[i])
	}
	if !added {
		return nil
	}
	return wider
}

// unfitToComeEarly returns a test for the blocks that do more than create, and for their dependents.
func unfitToComeEarly(view *graph.View, known []*plan.Change) func(graph.Node) bool {
	var unfit []graph.Node
	for _, c := range slices.Concat(known, view.Values().Changes) {
		plainCreation := c.Actions.Create() && c.Addr.Module.Exact() && runsOnce(view, c.Addr) && !view.MayWriteInput(c)
		// Another user of its ephemeral value may have to wait.
		plainCreation = plainCreation && (!view.HasEphemerals() || len(view.FreshValues(c.Addr, plan.Create)) == 0)
		if c.Importing || c.Pending() && !plainCreation {
			unfit = append(unfit, graph.NodeOf(c.Addr))
		}
	}
	return view.DependingOn(unfit)
}

// Eager is the Strategy that also creates whatever can be planned.
func Eager(choice Choice) [][]*plan.Change {
	optional := make([][]*plan.Change, choice.Stages)
	blocks := map[addr.Addr]bool{}
	for _, c := range choice.Known {
		w := choice.Window(c)
		if w.Earliest < w.Latest && (len(blocks) < MaxOptional || blocks[c.Addr.Block()]) {
			blocks[c.Addr.Block()] = true
			optional[w.Earliest] = append(optional[w.Earliest], c)
		}
	}
	return optional
}
