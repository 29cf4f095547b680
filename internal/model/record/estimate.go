package record

import (
	"time"

	"tfstage/internal/model/addr"
)

// Estimate is how long a stage is expected to take.
type Estimate struct {
	Total       time.Duration
	Changes     map[addr.Addr]Span
	Defaulted   int // of Changes, those that no earlier change tells of
	Parallelism int
}

// Span is how long one change is expected to take, and the longest chain of changes that waits for it.
type Span struct{ Own, After time.Duration }

// Left returns how much longer the stage should take. running has how long each unfinished change has run.
func (e Estimate) Left(running map[addr.Addr]time.Duration, done map[addr.Addr]bool) time.Duration {
	var chain, work time.Duration
	for a, span := range e.Changes {
		if !done[a] {
			own := max(span.Own-running[a], 0)
			chain, work = max(chain, own+span.After), work+own
		}
	}
	return max(chain, work/time.Duration(max(e.Parallelism, 1)))
}
