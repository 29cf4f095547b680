package stage

import (
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/state"
)

// Record returns the stage as every report has it.
func (s *Stage) Record() record.Stage {
	current := s.record.Filled()
	current.Seconds = Seconds(s.Duration)
	switch {
	case s.Applied == nil:
		current.Status = record.Planned
	case s.Applied.Failed:
		current.Status = record.PartlyApplied
	default:
		current.Status = record.Applied
	}
	return current
}

// publish sets the exported fields from the record.
func (s *Stage) publish() {
	s.Number, s.Targets = s.record.Number, targetsOf(s.record)
	s.Changes, s.Destructions, s.Repeats, s.Later = nil, nil, nil, nil
	for _, c := range s.record.Changes {
		s.Changes = append(s.Changes, Change{Addr: c.Addr, Action: c.Action, Applied: c.Applied})
	}
	for _, c := range s.record.Cautions {
		change := Change{Addr: c.Addr, Action: c.Action}
		switch c.Kind {
		case record.EarlyDestroy:
			s.Destructions = append(s.Destructions, Destruction{change, c.Dependents})
		case record.Repeats:
			s.Repeats = append(s.Repeats, Repeat{c.Addr, graph.Call{Function: c.Function, Place: graph.Place{File: c.File, Line: c.Line}}})
		case record.LaterDestroy:
			s.Later = append(s.Later, change)
		case record.Unrefreshed:
			s.Unrefreshed = true
		}
	}
}

func targetsOf(s record.Stage) []Target {
	var targets []Target
	for _, t := range s.Targets {
		targets = append(targets, Target{t.Addr, Reason(t.Reason)})
	}
	return targets
}

// lastStageFor returns the number of the latest stage if it was for b's block, and otherwise 0.
func (r *Result) lastStageFor(b graph.Blocker) int {
	if len(r.Stages) == 0 {
		return 0
	}
	last := r.Stages[len(r.Stages)-1]
	if slices.ContainsFunc(last.Blockers, func(old graph.Blocker) bool { return graph.NodeOf(old.Addr) == graph.NodeOf(b.Addr) }) {
		return last.Number
	}
	return 0
}

// Problems returns the engine's errors as files may keep them.
func (r *Result) Problems() []state.Problem {
	if r.Stop == nil {
		return nil
	}
	var problems []state.Problem
	for _, d := range diag.Errors(r.Stop.Diagnostics) {
		if !d.Unsure {
			problems = append(problems, state.Problem{Summary: d.Summary, Place: d.Place()})
		}
	}
	return problems
}

// Seconds returns a duration as files keep it.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// hasGuessedAt reports whether b is a guess that an earlier stage has tried.
func (r *Result) hasGuessedAt(b graph.Blocker) bool {
	same := func(old graph.Blocker) bool { return old.Addr == b.Addr && old.Place == b.Place }
	return blocker.IsGuess(b) && slices.ContainsFunc(r.Stages, func(s *Stage) bool { return slices.ContainsFunc(s.Blockers, same) })
}
