package stage

import (
	"time"

	"tfstage/internal/diag"
	"tfstage/state"
)

// unfinished is what the journal says of a run that was killed.
const unfinished = "unfinished"

// record writes the run as it stands. The engine's state is the truth, so a failure is only a warning.
func (r *run) record(outcome string) {
	if !r.journaling {
		return
	}
	entry := state.Run{Started: r.result.Started, Command: "apply", Outcome: outcome, Seconds: Seconds(r.result.Duration), Errors: r.result.Problems()}
	if r.Destroy {
		entry.Command = "destroy"
	}
	for _, s := range r.result.Stages {
		if s.Applied == nil && outcome != unfinished {
			continue
		}
		stage := state.Stage{Targets: []string{}, Applied: []state.Change{}, Seconds: Seconds(s.Duration)}
		for _, t := range s.Targets {
			stage.Targets = append(stage.Targets, t.Addr.String())
		}
		for _, c := range s.Changes {
			if c.Applied {
				stage.Applied = append(stage.Applied, state.Change{Address: c.Addr.String(), Action: c.Action})
			}
		}
		entry.Stages = append(entry.Stages, stage)
	}
	if err := r.Store.Record(entry); err != nil && !r.journalWarned {
		r.journalWarned = true
		r.warn("journal: %s", err)
	}
}

// Problems returns the engine's errors as files may keep them.
func (r *Result) Problems() []state.Problem {
	var problems []state.Problem
	if r.Stop != nil {
		for _, d := range diag.Errors(r.Stop.Diagnostics) {
			if !d.Unsure {
				problems = append(problems, state.Problem{Summary: d.Summary, Place: d.Place()})
			}
		}
	}
	return problems
}

// Seconds returns a duration as files keep it.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
