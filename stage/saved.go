package stage

import (
	"cmp"
	"context"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/approval"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/step"
	"tfstage/state"
)

// ApplySaved applies exactly the plan in a file, whose review may be nil. If that was an early stage the outcome is
// incomplete, unless Continue goes on from it.
func ApplySaved(ctx context.Context, o Options, file string, review *state.Review) *Result {
	return o.execute(ctx, applying, func(l loop) (position, error) {
		at, saved, err := l.adopt(ctx, file, review)
		if err == nil {
			err = l.sameSettings(ctx, saved)
		}
		if err == nil && o.plansAfter(saved) {
			at.approval, err = l.resume(ctx, at, saved)
		}
		switch {
		case err != nil:
			return at, err
		case o.Continue:
			return l.continueSaved(ctx, at, saved, file)
		}
		return l.applySaved(ctx, at, saved, file)
	})
}

// plansAfter reports whether a run plans again once it has applied a saved stage.
func (o Options) plansAfter(saved step.Step) bool { return o.Continue || o.UntilEmpty && !saved.Early }

// applySaved starts with the saved stage, from the state that it was planned from.
func (l loop) applySaved(ctx context.Context, at position, saved step.Step, file string) (position, error) {
	err := l.hasCommands(at)
	if err == nil && l.options.plansAfter(saved) {
		err = l.mayGoOnFrom(ctx, at, saved)
	}
	if err != nil {
		return at, err
	}
	if due := at.commandBefore(saved); due != nil {
		// The plan has read whatever the command is about to change.
		if at, err = l.runCommand(ctx, at, *due); err == nil {
			at, err = l.runReadyCommands(ctx, at)
		}
		if err == nil {
			l.listener.Note(file + " was planned before that command had run, so it is not applied.")
			l.reporter.incomplete()
		}
		return at, err
	}
	if at, err = l.carryOut(ctx, at, saved); err != nil {
		return at, err
	}
	if steps := at.progress.Steps(); saved.Review == nil && blocker.SaysTargeted(steps[0].Applied.Diagnostics) {
		l.listener.Warning(file + ` is a targeted plan with no review, so more may remain; run "tfstage plan" to see`)
	}
	if l.options.Continue {
		return l.converge(ctx, at)
	}
	return l.stopAfterSaved(ctx, at)
}

// commandBefore returns a command that has to run before a saved stage, or nil.
func (at position) commandBefore(saved step.Step) *state.DueCommand {
	return cmp.Or(at.progress.NextCommand(), at.progress.CommandBefore(saved))
}

// adopt returns the stage that a saved plan is, and where the run stands before it.
func (l loop) adopt(ctx context.Context, file string, review *state.Review) (position, step.Step, error) {
	left, err := l.records.unstored(ctx, nil)
	earlier := left.Stages
	// The review of another plan passes nothing on. Adopt refuses it.
	if review != nil && review.Stage.Early && review.Describes(file) {
		left.Pending, earlier = left.With(review.Before), review.Stage.Number-1
	}
	at := l.options.start(applying, left)
	if err != nil {
		return at, step.Step{}, err
	}
	next, err := l.planner.Adopt(ctx, at.progress.AfterSavedStages(earlier, review), file, review)
	saved := next.Step
	if saved.Plan != nil {
		l.reporter.adopted(saved)
	}
	at.progress, at.approval = next.Progress, at.approval.Handed(saved)
	// With no review, only the plan tells that it is a destroy, which runs no command.
	if review == nil && saved.Values != nil && saved.Values.NoJSON == nil && saved.Values.DestroysAll() {
		at.progress = at.progress.Destroying()
	}
	if err == nil && l.options.Between == nil {
		err = approval.NeedsCommand(saved)
	}
	return at, saved, cmp.Or(err, context.Cause(ctx))
}

// sameSettings refuses a saved stage whose settings file is not the reviewed one.
func (l loop) sameSettings(ctx context.Context, saved step.Step) error {
	if !approval.BindsSettings(saved, l.options.CommandLine.Settings) {
		return nil
	}
	in, err := l.inputs(ctx, saved)
	if err != nil {
		return err
	}
	return approval.SameSettings(saved, in)
}

// resume returns the approval that a saved stage's review stands for, unless the inputs are not the reviewed ones.
func (l loop) resume(ctx context.Context, at position, saved step.Step) (approval.Approval, error) {
	if err := at.approval.Resumable(saved); err != nil {
		return at.approval, err
	}
	in, err := l.inputs(ctx, saved)
	if err != nil {
		return at.approval, err
	}
	variables, err := approval.ReusedVariables(saved, in.Variables)
	if err == nil {
		err = l.planner.Reuse(variables)
	}
	resumed, refusal := at.approval.Resume(saved, in)
	return resumed, cmp.Or(err, refusal)
}

// mayGoOnFrom checks for a plan with no review, or with one of an earlier release, what a review would show.
func (l loop) mayGoOnFrom(ctx context.Context, at position, saved step.Step) error {
	// Only the objects tell its backend.
	if saved.Review == nil && l.options.UntilEmpty || saved.Review != nil && saved.Review.Binding.Backend == nil {
		current, err := l.options.Engine.State(ctx)
		if err != nil {
			return err
		}
		if err := approval.SameState(saved.Values, current); err != nil {
			return err
		}
	}
	if saved.Review != nil || saved.Values.Complete || saved.Values.DestroysAll() {
		return nil
	}
	// It may be an early stage made by hand. Not every engine's JSON tells, but a blocked configuration does.
	blocked, err := l.planner.FullPlanFails(ctx, at.progress, saved.Plan.Remote)
	if blocked {
		err = approval.ErrNoPreview
	}
	return err
}

// stopAfterSaved ends a run that applies only its saved stage, and says whether more remain.
func (l loop) stopAfterSaved(ctx context.Context, at position) (position, error) {
	if at.progress.FollowsUp() {
		next, err := l.planner.Next(ctx, at.progress)
		if err != nil || next.Done {
			return at, err
		}
		changing := list.Map(next.Step.Changes, func(c record.Change) addr.Addr { return c.Addr })
		l.listener.Note("A new plan has more to do, for " + addr.List(changing) + ".")
	}
	if !at.progress.Finished() {
		l.reporter.incomplete()
	}
	return l.runReadyCommands(ctx, at)
}
