package stage

import (
	"cmp"
	"context"
	"errors"
	"os"

	"tfstage/internal/model/plan"
	"tfstage/stage/internal/approval"
	"tfstage/stage/step"
	"tfstage/state"
)

// Plan makes and shows the next stage, and saves it as out if that is given. It applies nothing.
func Plan(ctx context.Context, o Options, out string) *Result {
	why := saving
	if out == "" {
		why = looking
	}
	return o.execute(ctx, why, func(l loop) (position, error) {
		predecessor := l.records.predecessor(out)
		at, err := l.resumed(ctx, predecessor)
		if err != nil {
			return at, err
		}
		next, err := l.planner.Next(ctx, at.progress.AfterSavedStages(at.progress.Kept().Stages, predecessor))
		at.progress = next.Progress
		l.warnOfCommands(at)
		if err = cmp.Or(err, at.approval.Comparable(next.Step)); err != nil || next.Done {
			return at, err
		}
		if l.reporter.show(next.Step, at); next.Step.Early {
			l.reporter.incomplete()
		}
		if _, err = at.checks.Run(ctx, next.Step); err == nil && o.FailIfRefused {
			err = at.approval.RefusedLater(next.Step, o.MaxStages)
		}
		if err != nil || out == "" {
			return at, err
		}
		return at, l.save(ctx, at, next.Step, out)
	})
}

// save writes a stage's plan, with a review if a later command may plan again after it, or meet a command that is due.
func (l loop) save(ctx context.Context, at position, s step.Step, out string) (err error) {
	mode := l.options.Mode
	plansAgain := s.Plan.HasChanges && (mode.Destroy || mode.Converges() && (l.options.UntilEmpty || mode.Targeted()))
	if !s.Early && !plansAgain && len(at.progress.Kept().Commands()) == 0 {
		return state.SavePlan(s.Plan.File, out, nil, nil)
	}
	var review state.Review
	if s.Early {
		current := s.Values
		// With no marker, the state as it is stored tells a later plan whether the stage was applied.
		if at.progress.Stored() == nil {
			if current, err = l.options.Engine.State(ctx); err != nil {
				return err
			}
		}
		review = at.progress.Review(s, current)
		review.Guarded = at.approval.Guarded(s)
		s.Preview = new(l.reporter.withNeeds(*s.Preview, s.NoJSON, at.approval))
		review.Preview = &s.Preview.Preview
		if review.Shown, err = l.shown(ctx, at, s); err != nil {
			return err
		}
	}
	in, err := l.inputs(ctx, s)
	if err != nil {
		return err
	}
	review.Planned, review.Flags = l.records.started, l.options.CommandLine.Typed
	review.Stage, review.Binding = s.Record(), at.approval.Bind(s, in)
	seal := func(text []byte) ([]byte, error) { return l.options.Engine.Seal(ctx, text) }
	return state.SavePlan(s.Plan.File, out, &review, seal)
}

// shown returns what "show" is to print for an early stage, or nil if that could only be a part.
// A remote plan's file holds no secret, so nobody guards it like one that does.
func (l loop) shown(ctx context.Context, at position, s step.Step) (*state.Shown, error) {
	if s.Preview.Partial || s.NoJSON != nil || s.Plan.Remote {
		return nil, nil
	}
	whole, err := at.checks.PreviewJSON(ctx, s)
	shown := &state.Shown{Plan: whole}
	if l.options.Render != nil {
		shown.Text = l.options.Render(s)
	}
	return shown, err
}

// inputs returns what the review of a saved stage binds, as it is now.
func (l loop) inputs(ctx context.Context, s step.Step) (approval.Inputs, error) {
	var secret []byte
	var err error
	if s.Review != nil && s.Review.Beside {
		secret, err = os.ReadFile(s.Plan.File)
	}
	// A remote plan's file holds only the name of its run, which is no secret.
	if s.Plan.Remote {
		if shown, unshown := l.options.Engine.Show(ctx, s.Plan); !errors.Is(unshown, plan.ErrWithheld) {
			secret, err = shown, unshown
		}
	}
	snapshot, variables, unread := l.planner.Inputs()
	in := approval.Inputs{Snapshot: snapshot, Variables: variables, CommandLine: l.options.CommandLine}
	in.Key = approval.KeyOf(secret)
	return in, cmp.Or(err, unread)
}
