// Package timing is all of -strategy=fastest: how long stages take, and the packing that makes a run shortest.
package timing

import (
	"maps"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Clock is what tells how long stages take.
type Clock struct {
	// Durations is asked only when a time is needed, since it may read the journal.
	Durations   func() durations.Table
	Parallelism int
	Packs       bool // the strategy is Fastest
}

// Choice is what a strategy chooses the optional targets from.
type Choice struct {
	Graph  *graph.Graph
	Stages int // the early ones
	Known  []*plan.Change
	Window func(*plan.Change) Window
}

// Window is the first stage that a change may be in, and the one that it is in unless it is chosen. They count from 0.
type Window struct{ Earliest, Latest int }

// MaxOptional is the most optional blocks in one stage. It keeps the command line, and the engine's work, within reason.
const MaxOptional = 1000

// precision keeps differences that are only noise from making optional targets.
const precision = 100 * time.Millisecond

// model is changes as tasks. The instances of a block that share a window are one task.
type model struct {
	*problem
	changes   map[int][]*plan.Change // by task
	defaulted int                    // changes whose duration was not measured
}

func (c Clock) model(g *graph.Graph, changes []*plan.Change, stages int, windowOf func(*plan.Change) Window) model {
	m, table := model{changes: map[int][]*plan.Change{}}, c.Durations()
	groups := map[graph.Node]map[Window][]*plan.Change{}
	for _, change := range changes {
		n, w := graph.NodeOf(change.Addr), windowOf(change)
		if groups[n] == nil {
			groups[n] = map[Window][]*plan.Change{}
		}
		groups[n][w] = append(groups[n][w], change)
	}
	var tasks []Task
	tasksOf := map[graph.Node][]int{}
	var visit func(graph.Node) []int
	visit = func(n graph.Node) []int {
		if own, seen := tasksOf[n]; seen {
			return own
		}
		tasksOf[n] = nil
		needs := list.FlatMap(g.DirectNeeds(n), visit)
		slices.Sort(needs)
		needs = slices.Compact(needs)
		switch {
		case groups[n] == nil && len(needs) <= 1:
			tasksOf[n] = needs
		case groups[n] == nil:
			// One task for a local or a module keeps the edges from multiplying.
			tasksOf[n], tasks = []int{len(tasks)}, append(tasks, Task{Needs: needs, Latest: stages - 1})
		}
		for _, w := range slices.SortedFunc(maps.Keys(groups[n]), func(a, b Window) int { return a.Latest - b.Latest }) {
			times, defaulted := timesOf(table, groups[n][w])
			m.changes[len(tasks)], m.defaulted = groups[n][w], m.defaulted+defaulted
			tasksOf[n] = append(tasksOf[n], len(tasks))
			tasks = append(tasks, Task{Needs: needs, Times: times, Earliest: w.Earliest, Latest: w.Latest})
		}
		return tasksOf[n]
	}
	for _, change := range changes {
		visit(graph.NodeOf(change.Addr))
	}
	m.problem = newProblem(tasks, stages, c.Parallelism)
	return m
}

func timesOf(table durations.Table, changes []*plan.Change) (times []time.Duration, defaulted int) {
	for _, change := range changes {
		expected, measured := table.Of(change.Addr, change.Action())
		times = append(times, expected.Round(precision))
		if !measured {
			defaulted++
		}
	}
	return times, defaulted
}

// Fastest is the Strategy that creates early what makes the whole run shorter.
func (c Clock) Fastest(choice Choice) [][]*plan.Change {
	m := c.model(choice.Graph, choice.Known, choice.Stages+1, choice.Window)
	optional, latest := make([][]*plan.Change, choice.Stages), m.Latest()
	for task, stage := range m.Fastest(MaxOptional) {
		if stage < latest[task] {
			optional[stage] = append(optional[stage], m.changes[task]...)
		}
	}
	return optional
}

// Estimate returns how long one stage with these changes is expected to take.
func (c Clock) Estimate(g *graph.Graph, changes []*plan.Change) record.Estimate {
	m := c.model(g, changes, 1, func(*plan.Change) Window { return Window{} })
	estimate := record.Estimate{Total: m.Total(m.Latest()), Defaulted: m.defaulted, Parallelism: c.Parallelism}
	estimate.Changes = map[addr.Addr]record.Span{}
	ending, starting := m.Chains(m.Latest(), 0)
	for task, changes := range m.changes {
		times := m.tasks[task].Times
		longest := slices.Max(times)
		for i, change := range changes {
			chain := starting[task]
			// Deletions run against the order of the references.
			if change.Removes() {
				chain = ending[task]
			}
			estimate.Changes[change.Addr] = record.Span{Own: times[i], After: chain - longest}
		}
	}
	return estimate
}

// Times returns how long each stage is expected to take. Unless the user has asked for
// times, it gives none that rest on a default duration, or that are too short to matter.
func (c Clock) Times(g *graph.Graph, stages func() [][]*plan.Change) *record.Times {
	asked := c.Packs || c.Durations().Asked
	if !asked && c.Durations().Empty() {
		return nil
	}
	times := &record.Times{}
	for _, changes := range stages() {
		estimate := c.Estimate(g, changes)
		times.Seconds = append(times.Seconds, estimate.Total.Seconds())
		times.Defaulted += estimate.Defaulted
		times.Measured += len(estimate.Changes) - estimate.Defaulted
	}
	if !asked && (times.Defaulted > 0 || slices.Max(times.Seconds) < time.Second.Seconds()) {
		return nil
	}
	return times
}
