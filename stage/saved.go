package stage

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/owed"
	"tfstage/state"
)

// Plan makes and shows the next stage, and saves it as out if that is given. It applies nothing.
func Plan(ctx context.Context, options Options, out string) *Result {
	return planOne(ctx, newRun(options), out)
}

func planOne(ctx context.Context, r *run, out string) *Result {
	r.saving, r.looking = out != "", out == ""
	return execute(ctx, r, func() error {
		if err := r.books.takeOver(ctx, r.mode, predecessor(r, out)); err != nil {
			return err
		}
		followSavedStages(r)
		if due := r.books.account.Command; due != nil && !r.mode.Destroy {
			r.Events(Warning{stop.DueAtApply(due.Stage)})
		}
		p, err := r.workOut(ctx, nil)
		if err != nil || p == nil {
			return err
		}
		if p.record.Early {
			r.result.Outcome = Incomplete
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

func save(ctx context.Context, r *run, p *proposal, out string) error {
	if !p.Early() && r.UntilEmpty && p.Plan.HasChanges && !r.mode.Destroy && !r.mode.RefreshOnly {
		review, err := reviewOf(ctx, r, p)
		if err != nil {
			return err
		}
		return state.SavePlan(p.Plan.File, out, &state.SavedStage{Planned: r.result.Started, Stage: p.Record(), Flags: r.CommandLine.Typed, Review: review})
	}
	if !p.Early() {
		return state.SavePlan(p.Plan.File, out, nil)
	}
	// The state tells a later plan whether the stage was applied.
	current, err := r.engine.State(ctx)
	if err != nil {
		return err
	}
	note := r.books.account.Note(p.debts, p.record, current)
	note.Planned, note.Flags, note.Guarded = r.result.Started, r.CommandLine.Typed, p.guarded
	note.Stage, note.Preview = p.Record(), &r.result.Outlook.Preview
	if note.Review, err = reviewOf(ctx, r, p); err != nil {
		return err
	}
	return state.SavePlan(p.Plan.File, out, &note)
}

// followSavedStages numbers on from the last saved stage, and leaves out the replacements that those have made.
func followSavedStages(r *run) {
	var repeats []addr.Addr
	r.books.account, repeats = r.books.account.WithoutRepeats()
	r.earlierStages = r.books.account.Stages
	for _, a := range repeats {
		r.Events(Note{stop.AlreadyReplaced(a)})
	}
}

// ApplySaved applies exactly the plan in a file. If that was an early stage the outcome is
// Incomplete, unless Continue goes on from it.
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
		if note != nil && note.Review != nil && p.record.Early && r.Between == nil &&
			slices.ContainsFunc(note.Review.Commands, func(c record.Command) bool { return c.Flag == "between" }) {
			return stop.Refuse(stop.CommandMissing{Flag: "between"})
		}
		r.continued, r.onlyLooks = r.Continue, !r.Continue
		if r.Continue || r.UntilEmpty && !p.record.Early {
			if r.approval, err = resumeReview(ctx, r, p, note); err != nil {
				return err
			}
		}
		err = startWithCommand(ctx, r)
		if err == nil && !p.record.Early {
			_, err = runCommandIfDue(ctx, r, nil)
		}
		if err != nil {
			return err
		}
		more, err := r.carryOut(ctx, p)
		if p.record.Early && p.Applied != nil && len(p.Applied.Begun)+len(p.Applied.Done) > 0 {
			r.books.account = r.books.account.AfterSaved(note, p.Applied.Done)
			r.books.save()
		}
		switch {
		case err != nil:
			return err
		case more && r.approval != nil:
			return r.converge(ctx, nil)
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
	planned, err := r.engine.Adopt(file, note != nil && note.Stage.Early)
	if err != nil {
		return nil, err
	}
	p := lastStage(planned)
	p.saved, p.started = true, r.result.Started
	if note == nil {
		followSavedStages(r)
		return p, nil
	}
	if !note.Describes(planned.File) {
		return nil, stop.Refuse(stop.WrongNote{File: file})
	}
	r.result.Typed = note.Flags
	if !note.Stage.Early {
		followSavedStages(r)
		return p, nil
	}
	p.record, p.debts, p.guarded = note.Stage, owed.In(note), note.Guarded
	for _, b := range note.Stage.Blockers {
		// The address is only shown, so it is not parsed.
		p.Blockers = append(p.Blockers, graph.Blocker{Addr: addr.Addr{Name: b.Address}, Argument: b.Argument, Place: graph.Place(b.Place)})
	}
	if note.Preview != nil {
		r.result.Outlook = &Outlook{Blockers: p.Blockers, Preview: *note.Preview}
	}
	r.books.account = r.books.account.With(note.Before)
	followSavedStages(r)
	r.earlierStages = note.Stage.Number - 1
	return p, context.Cause(ctx)
}
