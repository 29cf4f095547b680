package preview

import (
	"slices"
	"time"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
)

// times returns how long each stage is expected to take. Unless the user has asked for
// times, it gives none that rest on a guess, or that are too short to matter.
func (p *Preview) times() *record.Times {
	clock := p.policy.Clock
	_, packed := p.policy.Strategy.(route.Fastest)
	asked := packed || clock.Timings.Asked
	if !p.View.Whole() || len(p.Early) == 0 || !asked && clock.Timings.Empty() {
		return nil
	}
	stages := make([][]*plan.Change, len(p.Early)+1)
	for _, c := range p.Known() {
		index := p.stageOf(c) - p.history.Stages - 1
		stages[index] = append(stages[index], c)
	}
	times := &record.Times{}
	for _, changes := range stages {
		estimate := clock.Estimate(p.View.Graph, changes)
		times.Seconds = append(times.Seconds, estimate.Total.Seconds())
		times.Guessed, times.Measured = times.Guessed+estimate.Guessed, times.Measured+len(estimate.Changes)-estimate.Guessed
	}
	if !asked && (times.Guessed > 0 || slices.Max(times.Seconds) < time.Second.Seconds()) {
		return nil
	}
	return times
}
