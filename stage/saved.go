package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/approval"
	"tfstage/stage/internal/blocker"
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
		kept := at.progress.Kept()
		at = l.withoutRepeats(kept)
		at.progress = at.progress.AfterSavedStages(kept.Stages, predecessor)
		l.warnOfCommands(at)
		next, err := l.planner.Next(ctx, at.progress)
		if err = cmp.Or(err, at.approval.Comparable(next.Step)); err != nil || next.Done {
			return at, err
		}
		if l.reporter.show(next.Step, at); next.Step.Early {
			l.reporter.incomplete()
		}
		if _, err := at.checks.Run(ctx, next.Step); err != nil || out == "" {
			return at, err
		}
		return at, l.save(ctx, at, next.Step, out)
	})
}

// withoutRepeats returns the start of a run, less the replacements that saved stages have made.
func (l loop) withoutRepeats(kept state.Pending) position {
	at := l.options.start(kept)
	rest, repeats := at.progress.WithoutRepeats()
	for _, a := range repeats {
		l.listener.Note(fmt.Sprintf("An earlier saved stage has replaced %s, "+
			"so that -replace is left out until the last stage is applied.", a))
	}
	at.progress = rest
	return at
}

// save writes a stage's plan, with a note if a later command may plan again after it, or meet a command that is due.
func (l loop) save(ctx context.Context, at position, s step.Step, out string) error {
	plansAgain := s.Plan.HasChanges && l.options.Mode.Converges() && (l.options.UntilEmpty || l.options.Mode.Targeted())
	if !s.Early && !plansAgain && len(at.progress.Kept().Commands()) == 0 {
		return state.SavePlan(s.Plan.File, out, nil)
	}
	var review state.Review
	if s.Early {
		// The state tells a later plan whether the stage was applied.
		current, err := l.options.Engine.State(ctx)
		if err != nil {
			return err
		}
		review = at.progress.Review(s, current)
		review.Guarded, review.Preview = at.approval.Guarded(s), new(l.reporter.withNeeds(*s.Preview, s.NoJSON, at.approval).Preview)
	}
	in, err := l.inputs(ctx, s)
	if err != nil {
		return err
	}
	review.Planned, review.Flags, review.Stage, review.Binding = l.records.started, l.options.CommandLine.Typed, s.Record(), at.approval.Bind(s, in)
	return state.SavePlan(s.Plan.File, out, &review)
}

// inputs returns what the review of a saved stage binds, as it is now.
func (l loop) inputs(ctx context.Context, s step.Step) (approval.Inputs, error) {
	content, err := os.ReadFile(s.Plan.File)
	// A remote plan's file holds only the name of its run, which is no secret.
	if s.Plan.Remote {
		if shown, unshown := l.options.Engine.Show(ctx, s.Plan); !errors.Is(unshown, plan.ErrWithheld) {
			content, err = shown, unshown
		}
	}
	snapshot, variables, unread := l.planner.Inputs()
	return approval.Inputs{Snapshot: snapshot, Variables: variables, CommandLine: l.options.CommandLine, Key: approval.KeyOf(content)}, cmp.Or(err, unread)
}

// ApplySaved applies exactly the plan in a file. If that was an early stage the outcome is
// incomplete, unless Continue goes on from it.
func ApplySaved(ctx context.Context, o Options, file string) *Result {
	return o.execute(ctx, applying, func(l loop) (position, error) {
		at, saved, err := l.adopt(ctx, file)
		if err == nil {
			err = cmp.Or(l.sameSettings(ctx, saved), l.hasCommands(at))
		}
		if err == nil && (o.Continue || o.UntilEmpty && !saved.Early) {
			at.approval, err = l.resume(ctx, at, saved)
		}
		if err != nil {
			return at, err
		}
		if due := cmp.Or(at.progress.NextCommand(), at.progress.CommandBefore(saved)); due != nil {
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
			l.listener.Warning(fmt.Sprintf("%s is a targeted plan with no %[1]s.tfstage beside it. If it is an early stage, "+
				`more stages remain and a pending replacement is not recorded; run "tfstage plan" to see`, file))
		}
		if o.Continue {
			return l.converge(ctx, at)
		}
		return l.stopAfterSaved(ctx, at)
	})
}

// adopt returns the stage that a saved plan is, and where the run stands before it.
func (l loop) adopt(ctx context.Context, file string) (position, step.Step, error) {
	review, unreadable := state.ReadReview(file)
	kept, err := l.records.pending(ctx, nil)
	earlier := kept.Stages
	// The note of another plan passes nothing on. Adopt refuses it.
	if review != nil && review.Stage.Early && review.Describes(file) {
		kept, earlier = kept.With(review.Before), review.Stage.Number-1
	}
	at := l.withoutRepeats(kept)
	at.progress = at.progress.AfterSavedStages(earlier, review)
	if err = cmp.Or(unreadable, err); err != nil {
		return at, step.Step{}, err
	}
	saved, err := l.planner.Adopt(ctx, at.progress, file, review)
	if saved.Plan != nil {
		l.reporter.adopted(saved)
	}
	at.approval = at.approval.Handed(saved)
	// With no note, only the plan tells that it is a destroy, which runs no command.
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

// resume checks that a saved stage may be gone on from, and returns the approval that its review stands for.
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
	if err = cmp.Or(err, refusal); err != nil {
		return at.approval, err
	}
	// Only the objects tell the backend of a plan that has no review, or one of an earlier release.
	if saved.Review == nil && l.options.UntilEmpty || saved.Review != nil && saved.Review.Binding.Backend == nil {
		current, err := l.options.Engine.State(ctx)
		if err != nil {
			return at.approval, err
		}
		if err := approval.SameState(saved.Values, current); err != nil {
			return at.approval, err
		}
	}
	if saved.Review != nil || saved.Values.Complete || saved.Values.DestroysAll() {
		return resumed, nil
	}
	// It may be an early stage that has lost its note. Not every engine's JSON tells, but a blocked configuration does.
	blocked, err := l.planner.FullPlanFails(ctx, at.progress, saved.Plan.Remote)
	if blocked {
		err = approval.ErrNoPreview
	}
	return resumed, err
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
