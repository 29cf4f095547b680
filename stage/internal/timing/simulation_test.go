package timing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// Outcome is how long one graph takes with each packing.
type Outcome struct{ Fastest, Minimal, Eager, Best time.Duration }

// Run packs the graph that a seed gives.
func Run(seed uint64) Outcome {
	random := rand.New(rand.NewPCG(seed, 0))
	tasks, stages := Graph(random, 8+random.IntN(7))
	p := newProblem(tasks, stages, []int{2, 4, 10}[random.IntN(3)])
	return Outcome{
		Fastest: p.Total(p.Fastest(len(tasks))), Minimal: p.Total(p.Latest()), Eager: p.Total(p.Earliest()),
		Best: best(p, tasks, make(Packing, len(tasks)), 0),
	}
}

// Graph returns tasks of which some are blocked by an earlier one, and the stages that takes: two to four.
func Graph(random *rand.Rand, size int) (tasks []Task, stages int) {
	const mostStages = 4
	prerequisites := map[int]bool{}
	for i := range size {
		length := time.Duration(6+random.IntN(15)) * time.Second
		if random.IntN(4) == 0 {
			length = time.Second
		}
		task := Task{Times: slices.Repeat([]time.Duration{length}, []int{1, 1, 1, 2, 4}[random.IntN(5)])}
		for range min(i, random.IntN(3)) {
			need := random.IntN(i)
			task.Needs, task.Earliest = append(task.Needs, need), max(task.Earliest, tasks[need].Earliest)
		}
		blocked := i > 0 && random.IntN(6) == 0 || i == size-1 && len(prerequisites) == 0
		if prerequisite := random.IntN(max(i, 1)); blocked && tasks[prerequisite].Earliest < mostStages-1 {
			prerequisites[prerequisite] = true
			task.Needs, task.Earliest = append(task.Needs, prerequisite), max(task.Earliest, tasks[prerequisite].Earliest+1)
		}
		tasks, stages = append(tasks, task), max(stages, task.Earliest+1)
	}
	for i := range tasks {
		tasks[i].Latest = stages - 1
		if prerequisites[i] {
			tasks[i].Latest = tasks[i].Earliest
		}
	}
	return tasks, stages
}

// best tries every stage for each task from next on.
func best(p *problem, tasks []Task, packing Packing, next int) time.Duration {
	if next == len(tasks) {
		return p.Total(packing)
	}
	first := tasks[next].Earliest
	for _, need := range tasks[next].Needs {
		first = max(first, packing[need])
	}
	shortest := 1000 * time.Hour
	for packing[next] = first; packing[next] <= tasks[next].Latest; packing[next]++ {
		shortest = min(shortest, best(p, tasks, packing, next+1))
	}
	return shortest
}

// BenchmarkSimulatedPackings reports each strategy's time against the best packing of 200 graphs.
func BenchmarkSimulatedPackings(b *testing.B) {
	for b.Loop() {
		ratios, behind := map[string][]float64{}, 0.0
		for seed := range uint64(200) {
			o := Run(seed)
			for name, took := range map[string]time.Duration{"fastest": o.Fastest, "minimal": o.Minimal, "eager": o.Eager} {
				ratios[name] = append(ratios[name], took.Seconds()/o.Best.Seconds())
			}
			if o.Fastest > min(o.Minimal, o.Eager) {
				behind++
			}
		}
		for name, all := range ratios {
			slices.Sort(all)
			b.ReportMetric(all[len(all)/2], name+"-median")
			b.ReportMetric(slices.Max(all), name+"-worst")
		}
		b.ReportMetric(behind, "fastest-behind")
	}
}
