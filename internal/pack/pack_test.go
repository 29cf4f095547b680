package pack_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tfstage/internal/dev/simulation"
	"tfstage/internal/pack"
)

func seconds(lengths ...time.Duration) []time.Duration {
	for i := range lengths {
		lengths[i] *= time.Second
	}
	return lengths
}

func TestFastestRidesOnlyWhatShortensTheRun(t *testing.T) {
	source := func(length time.Duration) pack.Task { return pack.Task{Times: seconds(length)} }
	blocked := func(length time.Duration) pack.Task {
		return pack.Task{Times: seconds(length), Needs: []int{0}, Earliest: 1, Latest: 1}
	}
	free := func(length time.Duration, needs ...int) pack.Task {
		return pack.Task{Times: seconds(length), Needs: needs, Latest: 1}
	}
	for name, tc := range map[string]struct {
		tasks       []pack.Task
		parallelism int
		want        pack.Packing
		total       time.Duration
	}{
		"slow beside slow":     {[]pack.Task{source(10), blocked(1), free(10), free(1)}, 10, pack.Packing{0, 1, 0, 1}, 11},
		"quick source":         {[]pack.Task{source(1), blocked(10), free(10)}, 10, pack.Packing{0, 1, 1}, 11},
		"a chain is cut":       {[]pack.Task{source(20), blocked(10), free(10), free(10, 2), free(10, 3)}, 10, pack.Packing{0, 1, 0, 0, 1}, 30},
		"both or neither":      {[]pack.Task{source(10), blocked(1), free(10), free(10)}, 10, pack.Packing{0, 1, 0, 0}, 11},
		"no slot to spare":     {[]pack.Task{source(10), blocked(1), free(10)}, 1, pack.Packing{0, 1, 1}, 21},
		"one slot in each":     {[]pack.Task{source(10), blocked(10), free(10), free(10)}, 2, pack.Packing{0, 1, 0, 1}, 20},
		"below a blocked task": {[]pack.Task{source(10), blocked(1), free(10, 1)}, 10, pack.Packing{0, 1, 1}, 21},
	} {
		p := pack.New(tc.tasks, 2, tc.parallelism)
		if got := p.Fastest(10); !slices.Equal(got, tc.want) || p.Total(got) != tc.total*time.Second {
			t.Errorf("%s: got %v in %s, want %v in %d s", name, got, p.Total(got), tc.want, tc.total)
		}
	}
}

func TestFastestIsNearTheBestAndNeverBehindTheOtherStrategies(t *testing.T) {
	for seed := range uint64(200) {
		o := simulation.Run(seed)
		if o.Fastest > min(o.Minimal, o.Eager) || o.Fastest < o.Best || o.Fastest > o.Best*11/10 {
			t.Errorf("seed %d: %+v", seed, o)
		}
	}
}

func TestALargePackingKeepsEveryOrderAndTheLimit(t *testing.T) {
	const limit = 300
	tasks, stages := simulation.Graph(rand.New(rand.NewPCG(1, 0)), 5000)
	p := pack.New(tasks, stages, 500)
	packing, latest := p.Fastest(limit), p.Latest()
	riders := make([]int, stages)
	for i, task := range tasks {
		early := slices.ContainsFunc(task.Needs, func(need int) bool { return packing[need] > packing[i] })
		if early || packing[i] < task.Earliest || packing[i] > task.Latest {
			t.Fatalf("task %d, %+v, is in stage %d", i, task, packing[i])
		}
		if packing[i] < latest[i] {
			riders[packing[i]]++
		}
	}
	if slices.Max(riders) > limit || p.Total(packing) >= p.Total(latest) {
		t.Errorf("%v riders take %s, against %s with none", riders, p.Total(packing), p.Total(latest))
	}
}
