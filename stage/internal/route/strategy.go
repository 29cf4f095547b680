package route

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Strategy says what rides along in the early stages, beside what has to be there.
type Strategy interface {
	// riders returns the changes that ride in each stage.
	riders(ride) [][]*plan.Change
}

// ride is the early stages with only what has to be there, and all changes that are known.
type ride struct {
	view   *graph.View
	stages []*Selection
	known  []*plan.Change
	unfit  func(graph.Node) bool
}

// maxRiders is the blocks that may ride in one stage. It keeps the command line, and the engine's matching of targets, within reason.
const maxRiders = 1000

// AddRiders adds a strategy's riders to the early stages, and reports whether there are any.
func AddRiders(strategy Strategy, stages []*Selection, known []*plan.Change) (added bool) {
	if strategy == (Minimal{}) {
		return false
	}
	view := stages[0].View
	for i, riders := range strategy.riders(ride{view, stages, known, unfitToRide(view, known)}) {
		for _, c := range riders {
			added = stages[i].Add(record.Target{Addr: c.Addr, Reason: record.Eager}) || added
		}
		// Left as instances, they would be widened to their blocks for safety, and no longer show as riders.
		collapse(stages[i])
	}
	return added
}

// unfitToRide returns a test for the blocks that do more than create, or that have such a block above them.
func unfitToRide(view *graph.View, known []*plan.Change) func(graph.Node) bool {
	var unfit []graph.Node
	for _, c := range slices.Concat(known, view.Values().Changes) {
		plainCreation := c.Actions.Create() && c.Addr.Module.Exact() && runsOnce(view, c.Addr)
		if c.Importing || c.Pending() && !plainCreation {
			unfit = append(unfit, graph.NodeOf(c.Addr))
		}
	}
	return view.Below(unfit)
}

// windowOf returns the first stage that a change may ride in, and the one that it is in if it does not.
func (r ride) windowOf(c *plan.Change) window {
	latest := slices.IndexFunc(r.stages, func(s *Selection) bool { return s.Brings(c.Addr) })
	if latest < 0 {
		latest = len(r.stages)
	}
	n := graph.NodeOf(c.Addr)
	earliest := slices.IndexFunc(r.stages[:latest], func(s *Selection) bool { return !s.Blocked(n) && !s.ComesFirst })
	if earliest < 0 || r.unfit(n) {
		return window{latest, latest}
	}
	return window{earliest, latest}
}

// Minimal applies as little as possible early.
type Minimal struct{}

func (Minimal) riders(ride) [][]*plan.Change { return nil }

// Eager also creates whatever can be planned.
type Eager struct{}

func (Eager) riders(r ride) [][]*plan.Change {
	riders := make([][]*plan.Change, len(r.stages))
	blocks := map[addr.Addr]bool{}
	for _, c := range r.known {
		w := r.windowOf(c)
		if w.earliest < w.latest && (len(blocks) < maxRiders || blocks[c.Addr.Block()]) {
			blocks[c.Addr.Block()] = true
			riders[w.earliest] = append(riders[w.earliest], c)
		}
	}
	return riders
}

// Fastest creates early what makes the whole run shorter.
type Fastest struct{ *Clock }

func (f Fastest) riders(r ride) [][]*plan.Change {
	m := f.model(r.view.Graph, r.known, len(r.stages)+1, r.windowOf)
	riders := make([][]*plan.Change, len(r.stages))
	latest := m.Latest()
	for task, stage := range m.Fastest(maxRiders) {
		if stage < latest[task] {
			riders[stage] = append(riders[stage], m.changes[task]...)
		}
	}
	return riders
}
