package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/internal/trial"
	"tfstage/stage/step"
)

// search is the work on one stage. It makes every plan call.
type search struct {
	*Planner
	given     progress.Progress // with the pending work that its plans have found in the state
	progress  progress.Progress // the same, less what they have shown to be work again
	part      schedule.Part     // what stands in for the full plan
	restarted bool              // something has changed under it, which only a full plan shows
	edits     []string          // files that have changed meanwhile

	targetedRest bool // a destroy of what is left has been tried with targets
}

// errOutdated says that others have changed the files or the state since the last plan.
var errOutdated = errors.New("outdated")

// next returns the next stage with its Plan, which is nil if no stage is left.
func (s *search) next(ctx context.Context) (step.Step, error) {
	if found, err := s.expectedStage(ctx); found.Plan != nil || err != nil {
		return found, err
	}
	if found, err := s.nextPart(ctx); found.Plan != nil || err != nil {
		return found, err
	}
	if s.graph != nil && !s.restarted {
		s.part = schedule.PartLeft(s.graph, s.progress, s.Settings.Settings)
	}
	found, err := s.planned(ctx)
	isOfPart := s.part.Targets != nil
	s.part = schedule.Part{}
	// Only the full plan can be the last stage, or the ground for a refusal.
	if isOfPart && (isRefusal(err) || err == nil && (!found.Early || found.Preview.Partial)) {
		s.handled(found.Plan)
		return s.planned(ctx)
	}
	return found, err
}

// planned returns the stage that the full plan leads to.
func (s *search) planned(ctx context.Context) (step.Step, error) {
	f, err := s.planAll(ctx)
	if sparing, unanswered := s.sparing(ctx, f, err); unanswered != nil {
		return step.Step{}, unanswered
	} else if sparing != nil {
		found, refusal := s.earlyStage(ctx, *sparing)
		if !isRefusal(refusal) {
			return found, refusal
		}
		s.listener.Note("No stage can spare what only looks replaced, since " + shortly(stop.Failure(refusal, nil)) + ".")
	}
	switch {
	case err != nil || f.done:
		return step.Step{}, err
	case s.Mode.Destroy:
		return s.destroyStage(ctx, f)
	case len(f.needs) > 0:
		return s.earlyStage(ctx, f)
	default:
		return step.Step{Plan: f.full}, nil
	}
}

// earlyStage solves for the stages and plans the first, until that plan has nothing more to teach.
func (s *search) earlyStage(ctx context.Context, f findings) (step.Step, error) {
	var lessons schedule.Lessons
	expected, err := f.solve(lessons)
	if err != nil || !expected.Staged() {
		return step.Step{}, err
	}
	evidence := schedule.Evidence{Full: f.full, Trial: f.tried, Unwritten: f.unwritten}
	for {
		var planned *runner.Plan
		var own *plan.Plan
		planFirst := sync.OnceValue(func() (err error) {
			planned, own, err = s.planFirst(ctx, expected)
			return err
		})
		if evidence.Trial == nil && s.wantsTrial(expected, true) {
			// A trial plan that fails can make the stage's plan pointless, and then no data source may run for it.
			evidence.Trial, err = s.trialPlan(ctx, expected, f.full, func(trialWorks func() bool) {
				if !expected.ReadsOutside() || trialWorks() {
					_ = planFirst() // it is asked again below
				}
			})
			if err != nil {
				return step.Step{}, err
			}
		}
		var more *schedule.Lessons
		if err = planFirst(); err == nil {
			more, err = schedule.Verify(expected, planned, own)
		}
		if more == nil && err == nil && expected.UsesOverlay() {
			err = s.checkOverlay(ctx, f.request, expected.View.Values(), own, expected.Compared())
		}
		if evidence.Own = own; more == nil && err == nil {
			if evidence.Gaps, err = s.gaps(ctx, f, expected.View, evidence); err != nil {
				return step.Step{}, err
			}
			return s.confirmed(expected, evidence, planned)
		}
		if more != nil {
			lessons = *more
			s.handled(planned)
		}
		if expected, lessons, err = s.solveAgain(f, expected, lessons, err); err != nil {
			return step.Step{}, err
		}
	}
}

// solveAgain returns the schedule to try after last. If that has failed with a Mismatch, it is a simpler one.
func (s *search) solveAgain(
	f findings, last schedule.Schedule, lessons schedule.Lessons, failure error,
) (schedule.Schedule, schedule.Lessons, error) {
	for {
		if mismatch, is := errors.AsType[schedule.Mismatch](failure); is {
			cause := stop.Failure(mismatch.Refusal, nil)
			if simpler, note := lessons.Retreat(last, shortly(cause)); simpler != nil {
				s.listener.Handled(cause.Diagnostics)
				s.listener.Note(note)
				lessons, failure = *simpler, nil
			}
		}
		if failure != nil {
			return last, lessons, failure
		}
		next, refusal := f.solve(lessons)
		if refusal == nil {
			return next, lessons, nil
		}
		failure = schedule.Mismatch{Refusal: refusal}
	}
}

// shortly returns the cause of a refusal without its advice.
func shortly(refusal *stop.Error) string {
	for _, d := range diag.Errors(refusal.Diagnostics) {
		return "with tfstage's files, " + trial.FailureReason(d)
	}
	cause, _, _ := strings.Cut(refusal.Message, "; ")
	return cause
}

// planFirst plans the first stage of a schedule. Its values are nil if the plan has failed.
func (s *search) planFirst(ctx context.Context, expected schedule.Schedule) (*runner.Plan, *plan.Plan, error) {
	if err := expected.Unsafe(); err != nil {
		return nil, nil, err
	} else if err := s.checkKeepsOld(ctx, expected); err != nil {
		return nil, nil, err
	}
	request := expected.Request()
	planned, err := s.plan(ctx, request)
	if err != nil {
		return nil, nil, err
	} else if planned.Failed {
		return planned, nil, blocker.DrivenByVCS(planned.Diagnostics)
	}
	own, err := s.engine.Values(ctx, planned)
	if err == nil && planned.Encrypted && !s.progress.SameStart(expected.View.Values(), own) {
		return nil, nil, s.outdated()
	}
	if err == nil && planned.HasChanges && !planned.OnlyCreates && !request.RefreshOnly {
		err = needsJSON(own, "an early stage that does more than create cannot be checked without it. "+
			"Stage by hand with -target")
	}
	return planned, own, err
}

// confirmed returns the first stage of a schedule that its own plan has borne out.
func (s *search) confirmed(expected schedule.Schedule, by schedule.Evidence, planned *runner.Plan) (step.Step, error) {
	first, err := expected.Describe(by)
	if err != nil {
		return step.Step{}, err
	}
	i := slices.IndexFunc(first.Blockers, func(b record.Blocker) bool { return b.ByReference })
	if i >= 0 && expected.View.HasFullPlan() {
		b := first.Blockers[i]
		s.listener.Note(fmt.Sprintf("%s, so this stage takes everything that its %s refers to.",
			s.whyByReference(b, expected.View), b.Argument))
	}
	if by.Trial != nil && by.Trial.JSON != nil {
		s.tried = by.Trial
	}
	first.Plan, s.last = planned, &expected
	return first, nil
}

func (s *search) whyByReference(b record.Blocker, view *graph.View) string {
	sameBlock := func(old record.Blocker) bool { return graph.NodeOf(old.Addr) == graph.NodeOf(b.Addr) }
	switch steps := s.progress.Steps(); {
	case view.Degraded() != nil:
		return fmt.Sprintf("tfstage cannot tell exactly what %s waits for (%s)", b.Addr, view.Degraded())
	case len(steps) > 0 && slices.ContainsFunc(steps[len(steps)-1].Blockers, sameBlock):
		return fmt.Sprintf("Stage %d did not unblock %s", steps[len(steps)-1].Number, b.Addr)
	}
	return fmt.Sprintf("tfstage cannot tell exactly what %s waits for", b.Addr)
}

// expectedStage skips the full plan, which would fail, if the last schedule and the state show the next stage.
// The stage has no Plan unless it just creates what was expected.
func (s *search) expectedStage(ctx context.Context) (step.Step, error) {
	last, steps := s.last, s.progress.Steps()
	if s.last = nil; last == nil || len(steps) == 0 || !steps[len(steps)-1].Worked() || !last.CanAdvance(s.progress) {
		return step.Step{}, nil
	}
	stored, err := s.engine.Stored(ctx)
	if err != nil {
		return step.Step{}, err
	}
	guessed, sure := last.Advance(stored, s.progress)
	if !sure {
		return step.Step{}, nil
	}
	planned, err := s.plan(ctx, guessed.Request())
	if err != nil || planned.Failed {
		s.handled(planned)
		return step.Step{}, err
	}
	own, err := s.engine.Values(ctx, planned)
	if err != nil {
		return step.Step{}, err
	}
	// The plan has the state with its exact values, and with its secrets flagged.
	expected, sure := last.Advance(own, s.progress)
	if !sure || !reflect.DeepEqual(expected.Request(), guessed.Request()) || !expected.BorneOutBy(own, s.tried) {
		return step.Step{}, nil
	}
	return s.confirmed(expected, schedule.Evidence{Own: own}, planned)
}

// handled keeps the errors of a failed plan from the screen, since another plan follows.
func (s *search) handled(planned *runner.Plan) {
	if planned != nil && planned.Failed {
		s.listener.Handled(planned.Diagnostics)
	}
}

// restarting does some work, and starts it over, within reason, when others change what its plans rest on.
func restarting[T any](ctx context.Context, s *search, work func(context.Context) (T, error)) (found T, err error) {
	const mostStarts = 5
	mismatched := false
	for range mostStarts {
		found, err = work(ctx)
		// Not every plan shows whether the state has changed since the one before, so a mismatch gets a second try.
		if mismatch, is := errors.AsType[schedule.Mismatch](err); is && mismatched {
			return found, mismatch.Refusal
		} else if is {
			mismatched = true
		} else if !errors.Is(err, errOutdated) {
			return found, err
		}
		if s.restarted = true; len(s.edits) > 0 {
			s.progress = s.progress.ReopeningAll() // the new configuration may well change them again
		}
		s.listener.Working(s.progress.Stages()+1, false)
	}
	return found, stop.Failf("the inputs or the state keep changing between two plans; " +
		"wait for whoever changes them, then run again")
}

// plan makes one plan, with the replacements that are due. It asks for missing variables.
func (s *search) plan(ctx context.Context, request runner.PlanRequest) (*runner.Plan, error) {
	request.Speculative, request.Replace = request.Speculative || s.OnlyLooks, s.progress.ToReplace()
	if !s.Mode.Converges() {
		request.Replace = s.progress.Asked() // for the engine to reject
	}
	first := s.snapshot == nil
	if err := s.checkFiles(); err != nil {
		return nil, err
	}
	planned, err := s.engine.Plan(ctx, request, s.listener.Output)
	// The first plan is as good as a plain one, whatever changed while it was made.
	if err = cmp.Or(err, context.Cause(ctx)); err == nil && !first {
		err = s.checkFiles()
	}
	if err != nil {
		return nil, err
	}
	if planned.StateChanged && len(request.Targets) > 0 {
		return nil, s.outdated()
	}
	if err := cmp.Or(s.open(), s.heed(ctx, planned)); err != nil {
		return planned, err
	}
	if answered, err := s.askFor(ctx, planned.MissingVariables()); err != nil || !answered {
		return planned, err
	}
	return s.plan(ctx, request)
}

func (s *search) outdated() error {
	s.listener.Note("Someone else has changed the state since the last plan, so everything is planned again.")
	return errOutdated
}

func (s *search) checkFiles() error {
	changed, err := s.checkInputs()
	if s.edits = append(s.edits, changed...); len(changed) > 0 {
		return errOutdated
	}
	return err
}

// needsJSON refuses a plan whose JSON a service withholds.
func needsJSON(values *plan.Plan, why string) error {
	if !values.Withheld() {
		return nil
	}
	return stop.Refusef("%s; %s, or use a token with that access", values.NoJSON, why)
}
