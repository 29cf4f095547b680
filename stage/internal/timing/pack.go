package timing

import (
	"cmp"
	"slices"
	"time"

	"tfstage/internal/model/list"
)

// Task is changes that go in one stage together, such as the instances of a block.
type Task struct {
	Needs []int           // tasks before it in the list
	Times []time.Duration // of each change; none for a task that only passes an order on
	// Earliest and Latest are the stages, from 0, that it can be in. In one before Latest it is optional.
	Earliest, Latest int
}

// problem is the tasks of a run.
type problem struct {
	tasks       []Task
	dependents  [][]int
	stages      int
	parallelism int
}

// newProblem returns a problem in which each task's stages agree with those of what it needs.
func newProblem(tasks []Task, stages, parallelism int) *problem {
	p := &problem{tasks: slices.Clone(tasks), stages: stages, parallelism: max(parallelism, 1)}
	p.dependents = make([][]int, len(tasks))
	for i := len(tasks) - 1; i >= 0; i-- {
		for _, need := range tasks[i].Needs {
			p.tasks[need].Latest = min(p.tasks[need].Latest, p.tasks[i].Latest)
		}
	}
	for i := range p.tasks {
		task := &p.tasks[i]
		for _, need := range task.Needs {
			task.Earliest = max(task.Earliest, p.tasks[need].Earliest)
			p.dependents[need] = append(p.dependents[need], i)
		}
		task.Earliest = min(task.Earliest, task.Latest)
	}
	return p
}

// Packing is the stage of each task.
type Packing []int

// Latest returns the packing with no optional task.
func (p *problem) Latest() Packing { return list.Map(p.tasks, func(t Task) int { return t.Latest }) }

// Earliest returns the packing in which every task comes as early as it can.
func (p *problem) Earliest() Packing {
	return list.Map(p.tasks, func(t Task) int { return t.Earliest })
}

// Total returns how long all stages take.
func (p *problem) Total(packing Packing) (total time.Duration) {
	for stage := range p.stages {
		total += p.Time(packing, stage)
	}
	return total
}

// Time returns how long one stage takes, if changes start in the order that they become ready, as an engine's do.
func (p *problem) Time(packing Packing, stage int) time.Duration {
	missing := make([]int, len(p.tasks))
	readyAt := make([]time.Duration, len(p.tasks))
	var ready []moment
	for i, task := range p.tasks {
		if packing[i] != stage {
			continue
		}
		for _, need := range task.Needs {
			if packing[need] == stage {
				missing[i]++
			}
		}
		if missing[i] == 0 {
			ready = append(ready, moment{0, i})
		}
	}
	var slots []time.Duration // when each running change ends, in order
	var end time.Duration
	for len(ready) > 0 {
		next := ready[0]
		ready = ready[1:]
		done := next.at
		for _, length := range p.tasks[next.task].Times {
			start := next.at
			if len(slots) == p.parallelism {
				start = max(start, slots[0])
				slots = slices.Delete(slots, 0, 1)
			}
			i, _ := slices.BinarySearch(slots, start+length)
			slots = slices.Insert(slots, i, start+length)
			done = max(done, start+length)
		}
		end = max(end, done)
		for _, dependent := range p.dependents[next.task] {
			readyAt[dependent] = max(readyAt[dependent], done)
			missing[dependent]--
			if missing[dependent] == 0 {
				ready = enqueue(ready, moment{readyAt[dependent], dependent})
			}
		}
	}
	return end
}

// Chains returns for each task the longest chain that ends with it, and the longest that starts with it.
// Tasks in stages before the given one take no time.
func (p *problem) Chains(packing Packing, stage int) (ending, starting []time.Duration) {
	own := make([]time.Duration, len(p.tasks))
	for i, task := range p.tasks {
		if len(task.Times) > 0 && packing[i] >= stage {
			own[i] = slices.Max(task.Times)
		}
	}
	ending, starting = slices.Clone(own), slices.Clone(own)
	for i, task := range p.tasks {
		for _, need := range task.Needs {
			ending[i] = max(ending[i], ending[need]+own[i])
		}
	}
	for i, task := range slices.Backward(p.tasks) {
		for _, need := range task.Needs {
			starting[need] = max(starting[need], starting[i]+own[need])
		}
	}
	return ending, starting
}

type moment struct {
	at   time.Duration
	task int
}

// enqueue adds a moment to a queue that is in order of time, and then of task.
func enqueue(queue []moment, next moment) []moment {
	i, _ := slices.BinarySearchFunc(queue, next, func(a, b moment) int {
		return cmp.Or(cmp.Compare(a.at, b.at), a.task-b.task)
	})
	return slices.Insert(queue, i, next)
}
