package route

import (
	"maps"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/pack"
)

// Clock is what tells how long stages take.
type Clock struct {
	Timings     durations.Table
	Parallelism int
}

// precision keeps differences that are only noise from making riders.
const precision = 100 * time.Millisecond

// window is the stages, from 0, that a change can be in.
type window struct{ earliest, latest int }

// model is changes as tasks. The instances of a block that share a window are one task.
type model struct {
	*pack.Problem
	changes map[int][]*plan.Change // by task
	guessed int                    // changes whose duration was not measured
}

func (c Clock) model(g *graph.Graph, changes []*plan.Change, stages int, windowOf func(*plan.Change) window) model {
	m := model{changes: map[int][]*plan.Change{}}
	groups := map[graph.Node]map[window][]*plan.Change{}
	for _, change := range changes {
		n, w := graph.NodeOf(change.Addr), windowOf(change)
		if groups[n] == nil {
			groups[n] = map[window][]*plan.Change{}
		}
		groups[n][w] = append(groups[n][w], change)
	}
	var tasks []pack.Task
	tasksOf := map[graph.Node][]int{}
	var visit func(graph.Node) []int
	visit = func(n graph.Node) []int {
		if own, seen := tasksOf[n]; seen {
			return own
		}
		tasksOf[n] = nil
		var needs []int
		for _, need := range g.DirectNeeds(n) {
			needs = append(needs, visit(need)...)
		}
		slices.Sort(needs)
		needs = slices.Compact(needs)
		switch {
		case groups[n] == nil && len(needs) <= 1:
			tasksOf[n] = needs
		case groups[n] == nil:
			// One task for a local or a module keeps the edges from multiplying.
			tasksOf[n], tasks = []int{len(tasks)}, append(tasks, pack.Task{Needs: needs, Latest: stages - 1})
		}
		for _, w := range slices.SortedFunc(maps.Keys(groups[n]), func(a, b window) int { return a.latest - b.latest }) {
			times, guessed := c.timesOf(groups[n][w])
			m.changes[len(tasks)], m.guessed = groups[n][w], m.guessed+guessed
			tasksOf[n], tasks = append(tasksOf[n], len(tasks)), append(tasks, pack.Task{Needs: needs, Times: times, Earliest: w.earliest, Latest: w.latest})
		}
		return tasksOf[n]
	}
	for _, change := range changes {
		visit(graph.NodeOf(change.Addr))
	}
	m.Problem = pack.New(tasks, stages, c.Parallelism)
	return m
}

func (c Clock) timesOf(changes []*plan.Change) (times []time.Duration, guessed int) {
	for _, change := range changes {
		expected, measured := c.Timings.Of(change.Addr, change.Verb())
		times = append(times, expected.Round(precision))
		if !measured {
			guessed++
		}
	}
	return times, guessed
}

// Estimate returns how long one stage with these changes is expected to take.
func (c Clock) Estimate(g *graph.Graph, changes []*plan.Change) record.Estimate {
	m := c.model(g, changes, 1, func(*plan.Change) window { return window{} })
	estimate := record.Estimate{Total: m.Total(m.Latest()), Guessed: m.guessed, Parallelism: c.Parallelism, Changes: map[addr.Addr]record.Span{}}
	ending, starting := m.Chains(m.Latest(), 0)
	for task, changes := range m.changes {
		times, _ := c.timesOf(changes)
		for i, change := range changes {
			chain := starting[task]
			// Deletions run against the order of the references.
			if change.Removes() {
				chain = ending[task]
			}
			estimate.Changes[change.Addr] = record.Span{Own: times[i], After: chain - slices.Max(times)}
		}
	}
	return estimate
}
