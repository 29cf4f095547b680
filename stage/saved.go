package stage

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/internal/record"
	"tfstage/internal/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/owed"
	"tfstage/state"
)

// Plan makes and shows the next stage, and saves it as out if that is given. It applies nothing.
func Plan(ctx context.Context, options Options, out string) *Result {
	return planOne(ctx, newRun(options), out)
}

func planOne(ctx context.Context, r *run, out string) *Result {
	return execute(ctx, r, func() error {
		if err := r.books.takeOver(ctx, r.mode, predecessor(r, out)); err != nil {
			return err
		}
		var repeats []addr.Addr
		r.books.account, repeats = r.books.account.WithoutRepeats()
		for _, a := range repeats {
			r.Events(Note{stop.AlreadyReplaced(a)})
		}
		p, err := r.workOut(ctx, nil)
		if err != nil || p == nil {
			return err
		}
		if p.ahead != nil {
			r.result.Outlook = outlookOf(p.ahead, r.chdir())
		}
		if p.record.Early {
			r.result.Outcome = Incomplete
			r.Events(Expected{r.result.Outlook})
		}
		p.stopClock()
		if err := r.show(ctx, p); err != nil || out == "" {
			return err
		}
		return save(ctx, r, p, out)
	})
}

// predecessor returns the note of the stage that was last saved as out, unless a run has converged since.
func predecessor(r *run, out string) *state.SavedStage {
	if out == "" {
		return nil
	}
	note, _ := state.ReadSavedStage(out) // one that cannot be read is about to be overwritten
	converged := r.books.lastRun(func(run state.Run) bool { return run.Outcome == string(Converged) })
	if note == nil || converged.After(note.Planned) {
		return nil
	}
	return note
}

func save(ctx context.Context, r *run, p *proposal, out string) (err error) {
	if !p.Early() {
		return state.SavePlan(p.Plan.File, out, nil)
	}
	// Only a note that passes something on has to tell later whether its stage was applied.
	var witnesses []record.Change
	current := plan.New(nil, nil)
	if account := r.books.account; !account.Empty() || len(account.Asked)+len(p.debts) > 0 {
		if current, err = r.engine.State(ctx); err != nil {
			return err
		}
		witnesses = p.record.Changes
	}
	note := r.books.account.Note(p.debts, witnesses, current)
	note.Planned, note.Flags, note.Guarded, note.Stage = r.result.Started, r.Typed, p.guarded, p.Record()
	return state.SavePlan(p.Plan.File, out, &note)
}

// ApplySaved applies exactly the plan in a file. The outcome is Incomplete if that was an early stage.
func ApplySaved(ctx context.Context, options Options, file string) *Result {
	return applySaved(ctx, newRun(options), file)
}

func applySaved(ctx context.Context, r *run, file string) *Result {
	return exclusively(ctx, r, func() error {
		note, err := state.ReadSavedStage(file)
		if err != nil {
			return err
		}
		p, err := adopt(ctx, r, file, note)
		if err != nil {
			return err
		}
		more, err := r.carryOut(ctx, p)
		if note != nil && p.Applied != nil && len(note.Replaced) > 0 {
			r.books.account = r.books.account.AfterSaved(note, p.Applied.Done)
			r.books.save()
		}
		switch {
		case err != nil:
			return err
		case more:
			r.result.Outcome = Incomplete
		case blocker.SaysTargeted(p.Applied.Diagnostics):
			r.Events(Warning{stop.NoteMissing(file)})
		}
		return nil
	})
}

// adopt returns the stage that a saved plan is. note is nil unless it is an early one.
func adopt(ctx context.Context, r *run, file string, note *state.SavedStage) (*proposal, error) {
	if err := r.planner.open(); err != nil {
		return nil, err
	}
	if err := r.books.read(ctx, nil); err != nil {
		return nil, err
	}
	planned, err := r.engine.Adopt(file, note != nil)
	if err != nil {
		return nil, err
	}
	p := lastStage(planned)
	p.saved, p.started = true, r.result.Started
	if note == nil {
		return p, nil
	}
	if !note.Describes(planned.File) {
		return nil, stop.Refuse(stop.WrongNote{File: file})
	}
	p.record, p.debts, p.guarded = note.Stage, owed.In(note), note.Guarded
	for _, b := range note.Stage.Blockers {
		// The address is only shown, so it is not parsed.
		p.Blockers = append(p.Blockers, graph.Blocker{Addr: addr.Addr{Name: b.Address}, Argument: b.Argument, Place: graph.Place(b.Place)})
	}
	r.result.Typed = note.Flags
	r.books.account = r.books.account.With(note.Before)
	return p, context.Cause(ctx)
}
