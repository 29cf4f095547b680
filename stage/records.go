package stage

import (
	"context"
	"errors"
	"sync"
	"time"

	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/progress"
	"tfstage/stage/step"
	"tfstage/state"
)

// records reads and writes what runs leave in the store: the journal, and what is pending.
type records struct {
	options    Options
	listener   listener
	started    time.Time
	journaling bool // the run holds the folder's lock
	warnOnce   *sync.Once
	kept       *progress.Progress // as last written down, for when a panic has lost the loop's own
}

const pushAdvice = `Push it first, with "{command}", then run again.`

// locked keeps other runs out until release is called, and refuses to go on from a state that was never pushed.
func (r records) locked(ctx context.Context) (_ records, release func(), err error) {
	release, err = r.options.Store.Lock(ctx, r.options.LockTimeout)
	switch r.journaling = err == nil; {
	case errors.Is(err, state.ErrBusy):
		return r, func() {}, stop.Refusef("%s", err)
	case err != nil:
		release = func() {}
		r.listener.Warning("the journal cannot be written, and a second run in this folder would not be noticed: " +
			err.Error())
	}
	// A run that applied something has made this check already.
	if r.options.Engine.HasUnpushedState(ctx, r.options.Store.LastStart(func(run state.Run) bool { return len(run.Stages) > 0 })) {
		return r, release, stop.Refusef("errored.tfstate holds a state that the backend did not take, "+
			"and an apply now would fork the state. %s If it is pushed already or of no use, move it away", pushAdvice).
			Naming("state", "push", "errored.tfstate")
	}
	return r, release, nil
}

// pending returns what earlier runs left undone, with what the review of a saved stage passes on. review may be nil.
func (r records) pending(ctx context.Context, review *state.Review) (state.Pending, error) {
	kept, err := r.options.Store.Pending()
	if review != nil && review.Empty() && review.Before.Empty() {
		review = nil
	}
	if err != nil || len(kept.Replacements) == 0 && review == nil {
		return kept, err
	}
	current, err := r.options.Engine.State(ctx)
	if err != nil {
		return kept, err
	}
	return progress.StillDue(kept, review, current), nil
}

// predecessor returns the note of the stage that was last saved as out, unless a run has converged since.
func (r records) predecessor(out string) *state.Review {
	if out == "" {
		return nil
	}
	review, _ := state.ReadReview(out) // one that cannot be read is about to be overwritten
	if review == nil || r.options.Store.LastStart(func(run state.Run) bool { return run.Outcome == string(stop.Converged) }).After(review.Planned) {
		return nil
	}
	return review
}

// begin writes down a stage and what it leaves pending before it is applied, in case the run is killed.
func (r records) begin(soFar progress.Progress, s step.Step) error {
	// Any other failure to write is told after the stage.
	if err := r.options.Store.SetPending(soFar.KeptDuring(s)); err != nil && len(s.Triggers) > 0 {
		return stop.Failf("stage %d triggers a replacement that a later stage has to make, and that cannot be "+
			"recorded: %s; make the folder writable and run again", s.Number, err)
	}
	*r.kept = soFar
	r.journal(append(soFar.Steps(), s), state.Run{Outcome: "unfinished"})
	return nil
}

func (r records) keep(soFar progress.Progress) {
	*r.kept = soFar
	if err := r.options.Store.SetPending(soFar.Kept()); err != nil {
		r.listener.Warning("the list of pending replacements could not be brought up to date: " + err.Error())
	}
}

func (r records) end(soFar progress.Progress, result *Result) {
	r.journal(soFar.Steps(), state.Run{Outcome: string(result.Outcome), Seconds: record.Seconds(result.Duration), Errors: result.Problems()})
}

// journal writes the run as it stands. The engine's state is the truth, so a failure is only a warning.
func (r records) journal(steps []step.Step, run state.Run) {
	if !r.journaling {
		return
	}
	run.Started, run.Command = r.started, "apply"
	if r.options.Mode.Destroy {
		run.Command = "destroy"
	}
	run.Stages = list.Map(list.Map(steps, step.Step.Record), journalled)
	if err := r.options.Store.Record(run); err != nil {
		r.warnOnce.Do(func() { r.listener.Warning("journal: " + err.Error()) })
	}
}

// journalled returns the part of a stage's record that the journal has room for.
func journalled(s record.Stage) state.Stage {
	targets := list.Map(s.Targets, func(t record.Target) string { return t.Addr.String() })
	short := state.Stage{Targets: targets, Applied: []durations.Entry{}, Seconds: s.Seconds}
	for _, c := range s.Changes {
		if c.Applied {
			short.Applied = append(short.Applied, durations.Entry{Addr: c.Addr, Action: c.Action, Seconds: c.Seconds})
		}
	}
	return short
}
