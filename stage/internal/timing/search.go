package timing

import (
	"cmp"
	"slices"
	"time"
)

const (
	// effort bounds a search, in tasks and changes simulated.
	// It is a count, so the answer does not depend on the machine.
	effort = 2_000_000
	// kept is how many packings go on from one stage to the next, and cuts how many lengths of a stage are tried.
	kept, cuts = 6, 24
)

// scored is a packing with what it is judged by.
type scored struct {
	Packing
	total    time.Duration
	optional int
}

// compare prefers the shorter run, and then the one that applies less early.
func compare(a, b scored) int { return cmp.Or(cmp.Compare(a.total, b.total), a.optional-b.optional) }

type search struct {
	*problem
	maxOptional int // tasks in one stage
	size        int // the effort of one simulation
	left        int
}

// Fastest returns the shortest packing that it finds with at most maxOptional in a stage.
// It is never longer than Latest, or than Earliest if that keeps within the limit.
func (p *problem) Fastest(maxOptional int) Packing {
	s := &search{problem: p, maxOptional: maxOptional, size: 1, left: effort}
	for _, task := range p.tasks {
		s.size += 1 + len(task.Times) + len(task.Needs)/4
	}
	best := []scored{s.score(p.Latest())}
	for stage := range p.stages - 1 {
		best = s.fill(best, stage)
	}
	if eager := p.Earliest(); s.withinLimit(eager) {
		best = append(best, s.score(eager))
	}
	slices.SortStableFunc(best, compare)
	for i := range best {
		best[i] = s.polish(best[i])
	}
	return slices.MinFunc(best, compare).Packing
}

func (s *search) score(packing Packing) scored {
	s.left -= s.size
	result := scored{Packing: packing, total: s.Total(packing)}
	for i, task := range s.tasks {
		result.optional += (task.Latest - packing[i]) * len(task.Times)
	}
	return result
}

func (s *search) withinLimit(packing Packing) bool {
	optional := make([]int, s.stages)
	for i, task := range s.tasks {
		if packing[i] < task.Latest && len(task.Times) > 0 {
			optional[packing[i]]++
		}
	}
	return slices.Max(optional) <= s.maxOptional
}

// fill returns the best packings that come of adding optional tasks to one stage.
// With slots to spare, the best ones are all that end by some time. With too few, they are those that most waits for.
func (s *search) fill(packings []scored, stage int) []scored {
	found := slices.Clone(packings)
	// Each stage gets its share of half the effort.
	floor := s.left - effort/2/(s.stages-1)
	for _, base := range packings {
		ending, starting := s.Chains(base.Packing, stage)
		for _, order := range []func(a, b int) int{
			func(a, b int) int { return cmp.Compare(ending[a], ending[b]) },
			func(a, b int) int { return cmp.Compare(starting[b], starting[a]) },
		} {
			tries := min(cuts, max((s.left-floor)/s.size/2, 0))
			found = append(found, s.withFirst(base.Packing, stage, order, tries)...)
		}
	}
	slices.SortStableFunc(found, compare)
	found = slices.CompactFunc(found, func(a, b scored) bool { return slices.Equal(a.Packing, b.Packing) })
	return found[:min(len(found), kept)]
}

// withFirst returns packings in which more and more of the tasks that are optional in a stage join it,
// in an order that keeps to their needs.
func (s *search) withFirst(base Packing, stage int, order func(a, b int) int, tries int) (found []scored) {
	var optional []int
	for i, task := range s.tasks {
		if task.Earliest <= stage && stage < base[i] && len(task.Times) > 0 {
			optional = append(optional, i)
		}
	}
	slices.SortStableFunc(optional, order)
	optional = optional[:min(len(optional), s.maxOptional)]
	if len(optional) == 0 || tries == 0 {
		return nil
	}
	packing := base
	for more := range slices.Chunk(optional, (len(optional)+tries-1)/tries) {
		packing = slices.Clone(packing)
		for _, task := range more {
			s.move(packing, task, stage)
		}
		found = append(found, s.score(packing))
	}
	return found
}

// move puts a task in a stage, along with all that then has to be there too.
func (s *search) move(packing Packing, task, stage int) {
	packing[task] = stage
	for _, need := range s.tasks[task].Needs {
		if packing[need] > stage {
			s.move(packing, need, stage)
		}
	}
	for _, dependent := range s.dependents[task] {
		if packing[dependent] < stage {
			s.move(packing, dependent, stage)
		}
	}
}

// polish moves one task at a time for as long as that helps. So it also drops the optional tasks that gain nothing.
func (s *search) polish(best scored) scored {
	// Trying only a few of very many tasks would gain next to nothing.
	const leastShare = 10
	if s.left/s.size < len(s.tasks)/leastShare {
		return best
	}
	for improved := true; improved; {
		improved = false
		for i, task := range slices.Backward(s.tasks) {
			for stage := task.Latest; stage >= task.Earliest && s.left > 0; stage-- {
				if stage == best.Packing[i] || len(task.Times) == 0 {
					continue
				}
				moved := slices.Clone(best.Packing)
				s.move(moved, i, stage)
				if other := s.score(moved); compare(other, best) < 0 && s.withinLimit(moved) {
					best, improved = other, true
				}
			}
		}
	}
	return best
}
