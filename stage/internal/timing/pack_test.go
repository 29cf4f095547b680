package timing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func seconds(lengths ...time.Duration) []time.Duration {
	for i := range lengths {
		lengths[i] *= time.Second
	}
	return lengths
}

func TestFastestTakesOnlyWhatShortensTheRun(t *testing.T) {
	prerequisite := func(length time.Duration) Task { return Task{Times: seconds(length)} }
	blocked := func(length time.Duration) Task {
		return Task{Times: seconds(length), Needs: []int{0}, Earliest: 1, Latest: 1}
	}
	free := func(length time.Duration, needs ...int) Task {
		return Task{Times: seconds(length), Needs: needs, Latest: 1}
	}
	for name, tc := range map[string]struct {
		tasks       []Task
		parallelism int
		want        Packing
		total       time.Duration
	}{
		"slow beside slow":     {[]Task{prerequisite(10), blocked(1), free(10), free(1)}, 10, Packing{0, 1, 0, 1}, 11},
		"quick prerequisite":   {[]Task{prerequisite(1), blocked(10), free(10)}, 10, Packing{0, 1, 1}, 11},
		"a chain is cut":       {[]Task{prerequisite(20), blocked(10), free(10), free(10, 2), free(10, 3)}, 10, Packing{0, 1, 0, 0, 1}, 30},
		"both or neither":      {[]Task{prerequisite(10), blocked(1), free(10), free(10)}, 10, Packing{0, 1, 0, 0}, 11},
		"no slot to spare":     {[]Task{prerequisite(10), blocked(1), free(10)}, 1, Packing{0, 1, 1}, 21},
		"one slot in each":     {[]Task{prerequisite(10), blocked(10), free(10), free(10)}, 2, Packing{0, 1, 0, 1}, 20},
		"needs a blocked task": {[]Task{prerequisite(10), blocked(1), free(10, 1)}, 10, Packing{0, 1, 1}, 21},
	} {
		p := newProblem(tc.tasks, 2, tc.parallelism)
		if got := p.Fastest(10); !slices.Equal(got, tc.want) || p.Total(got) != tc.total*time.Second {
			t.Errorf("%s: got %v in %s, want %v in %d s", name, got, p.Total(got), tc.want, tc.total)
		}
	}
}

func TestFastestIsNearTheBestAndNeverBehindTheOtherStrategies(t *testing.T) {
	for seed := range uint64(200) {
		o := Run(seed)
		if o.Fastest > min(o.Minimal, o.Eager) || o.Fastest < o.Best || o.Fastest > o.Best*11/10 {
			t.Errorf("seed %d: %+v", seed, o)
		}
	}
}

func TestALargePackingKeepsEveryOrderAndTheLimit(t *testing.T) {
	const limit = 300
	tasks, stages := Graph(rand.New(rand.NewPCG(1, 0)), 5000)
	p := newProblem(tasks, stages, 500)
	packing, latest := p.Fastest(limit), p.Latest()
	optional := make([]int, stages)
	for i, task := range tasks {
		early := slices.ContainsFunc(task.Needs, func(need int) bool { return packing[need] > packing[i] })
		if early || packing[i] < task.Earliest || packing[i] > task.Latest {
			t.Fatalf("task %d, %+v, is in stage %d", i, task, packing[i])
		}
		if packing[i] < latest[i] {
			optional[packing[i]]++
		}
	}
	if slices.Max(optional) > limit || p.Total(packing) >= p.Total(latest) {
		t.Errorf("%v optional take %s, against %s with none", optional, p.Total(packing), p.Total(latest))
	}
}
