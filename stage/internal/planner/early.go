package planner

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/trial"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// earlyStage plans the first stage of a preview, and checks that plan against the full one.
// Each further attempt has one more target, blocker or level, so they end.
type earlyStage struct {
	expected preview.Preview
	built    preview.Preview // as it was before any widening
	full     *runner.Plan
	trial    *trial.Result // nil if none is wanted
}

func (a earlyStage) request() runner.PlanRequest {
	call := a.expected.First().Call()
	return runner.PlanRequest{Targets: call.Targets, Copy: call.Copy}
}

func requestFor(targets []record.Target) (request runner.PlanRequest) {
	for _, t := range targets {
		request.Targets = append(request.Targets, t.Addr)
	}
	return request
}

func (a earlyStage) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if blocker.SaysDrivenByVCS(planned.Diagnostics) {
		return result{}, wording.DrivenByVCS(planned.Diagnostics)
	}
	if planned.Failed {
		return a.afterFailure(ctx, s, planned)
	}
	values, err := s.engine.Values(ctx, planned)
	if err == nil && planned.HasChanges && !planned.OnlyCreates {
		err = safety.NeedsJSON(values, plan.ToChangeEarly)
	}
	if err != nil {
		return result{}, err
	}
	switch wider, refusal := safety.Compare(a.expected.First(), values); {
	case refusal != nil:
		return a.mismatch(s, refusal)
	case wider.Wider(a.expected.First()):
		return a.with(s, a.expected.WithFirst(wider))
	case !a.expected.Advances(values):
		return a.with(s, a.expected.Wider())
	}
	if len(a.request().Copy.Files) > 0 {
		if refusal := safety.SameAsFull(a.expected.First(), values); refusal != nil {
			return a.mismatch(s, refusal)
		}
	}
	return s.confirmed(a.expected.Tried(a.trial).Confirmed(values), a.full, planned)
}

func (a earlyStage) afterFailure(ctx context.Context, s scene, failed *runner.Plan) (result, error) {
	missing := failed.MissingMoves()
	// The engine may know of a move that the configuration and the state did not tell.
	if i := slices.IndexFunc(missing, a.expected.View.Blocked); i >= 0 && hasMoved(s.progress.Steps()) {
		return result{}, wording.MoveBlocked(missing[i], diag.Errors(failed.Diagnostics))
	} else if i >= 0 {
		s.listener.Handled(failed.Diagnostics)
		return s.blockedBy(ctx, a.built.WithMoves([]*plan.Change{{Addr: missing[i], MovedFrom: missing[i]}}), a.full)
	}
	if first := a.cycleBlockers(s, failed); len(first) > 0 {
		s.listener.Handled(failed.Diagnostics)
		return s.blockedBy(ctx, a.built.After(first), a.full)
	}
	wider := safety.AfterFailure(a.expected.First(), a.expected.Analysis, missing)
	if wider.Wider(a.expected.First()) {
		s.listener.Handled(failed.Diagnostics)
		return a.with(s, a.expected.WithFirst(wider))
	}
	errs := diag.Errors(failed.Diagnostics)
	unseen := safety.NewBlockers(a.expected.Analysis, errs)
	if len(unseen) == 0 {
		return a.mismatch(s, wording.PlanFailed(errs))
	}
	blocked, refusal := s.analyse(slices.Concat(a.expected.Errors, unseen), a.expected.View.Values())
	if refusal != nil {
		return a.mismatch(s, refusal)
	}
	return a.with(s, preview.Build(blocked, s.Settings.Settings, s.progress))
}

// cycleBlockers returns the deletions that have to go before a stage whose own changes have no order. It is one try.
func (a earlyStage) cycleBlockers(s scene, failed *runner.Plan) (first []record.Blocker) {
	if slices.ContainsFunc(a.built.Blockers, func(b record.Blocker) bool { return b.Kind == record.Cycle }) {
		return nil
	}
	for _, d := range failed.Diagnostics {
		if blocker.SaysCycle(d) {
			first = append(first, blocker.CycleBlockers(a.expected.View, a.expected.Known(), d)...)
		}
	}
	return slices.DeleteFunc(first, func(b record.Blocker) bool { return triedBefore(s.progress.Steps(), b) })
}

func (a earlyStage) with(s scene, expected preview.Preview) (result, error) {
	if expected.Refusal != nil {
		return a.mismatch(s, expected.Refusal)
	}
	a.expected = expected
	return s.try(a)
}

// mismatch tries the stage again without its optional targets, and then without its copy, if it has either.
func (a earlyStage) mismatch(s scene, refusal error) (result, error) {
	cause := stop.Failure(refusal, nil)
	note := wording.OptionalDropped
	simpler, differs := a.built.WithoutOptional()
	if !differs {
		note = wording.CopyDropped(cause.Message)
		simpler, differs = a.built.WithoutCopy()
	}
	if !differs {
		return result{kind: mismatch, refusal: refusal}, nil
	}
	s.listener.Handled(cause.Diagnostics)
	s.listener.Note(note)
	a.built = simpler
	return a.with(s, simpler)
}

// confirmed returns the first stage of a preview that its own plan has borne out.
func (s scene) confirmed(expected preview.Preview, full, planned *runner.Plan) (result, error) {
	if expected.Refusal != nil {
		return result{}, expected.Refusal
	}
	first := expected.Early[0]
	if i := slices.IndexFunc(first.Blockers, func(b record.Blocker) bool { return b.Prerequisites[0].ByReference }); i >= 0 && expected.View.HasFullPlan() {
		s.listener.Note(wording.Widened(first.Blockers[i], expected.View.Degraded(), lastStageFor(s.progress.Steps(), first.Blockers[i])))
	}
	return result{progress: s.progress, step: first.Previewed(expected.ForStage(full)), planned: planned, preview: &expected}, nil
}

// lastStageFor returns the number of the latest stage if it was for b's block, and otherwise 0.
func lastStageFor(steps []step.Step, b record.Blocker) int {
	sameBlock := func(old record.Blocker) bool { return graph.NodeOf(old.Addr) == graph.NodeOf(b.Addr) }
	if last := len(steps) - 1; last >= 0 && slices.ContainsFunc(steps[last].Blockers, sameBlock) {
		return steps[last].Number
	}
	return 0
}

// firstAttempt skips the full plan, which would fail, if the last preview and the state tell the next stage.
func (s scene) firstAttempt(ctx context.Context, last *preview.Preview) (attempt, error) {
	steps := s.progress.Steps()
	if last == nil || len(steps) == 0 || !steps[len(steps)-1].Worked() || !last.CanAdvance(s.progress) {
		return fullPlan{}, nil
	}
	current, err := s.engine.State(ctx)
	if err != nil {
		return nil, err
	}
	if expected, sure := last.Advance(current, s.progress); sure {
		return expectedStage{expected}, nil
	}
	return fullPlan{}, nil
}

// expectedStage is an early stage with no full plan before it. It is kept only if it just creates what was expected.
type expectedStage struct{ expected preview.Preview }

func (a expectedStage) request() runner.PlanRequest { return requestFor(a.expected.First().Targets()) }

func (a expectedStage) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if planned.Failed {
		s.listener.Handled(planned.Diagnostics)
		return s.try(fullPlan{})
	}
	values, err := s.engine.Values(ctx, planned)
	if err != nil {
		return result{}, err
	}
	if !a.expected.BorneOutBy(values) {
		return s.try(fullPlan{})
	}
	return s.confirmed(a.expected.Confirmed(values), nil, planned)
}
