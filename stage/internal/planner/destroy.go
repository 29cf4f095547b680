package planner

import (
	"context"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/step"
)

// destroyStage returns the first part of a destroy, or all of it if the declared order leaves one part.
func (s *search) destroyStage(ctx context.Context, f findings) (last step.Step, err error) {
	if last.Plan = f.full; f.full.Failed {
		last, err = s.unrefreshedDestroy(ctx, f)
	}
	if err != nil || len(s.Order) == 0 || last.Plan == nil || !last.Plan.HasChanges {
		return last, err
	}
	values, err := s.engine.Values(ctx, last.Plan)
	if err == nil {
		err = needsJSON(values, toOrder)
	}
	if err != nil {
		return last, err
	}
	// A destroy plan has nothing of what is already gone, so it is no plan of everything.
	parts := findings{full: last.Plan, known: s.know(values.As(plan.StateToDestroy)), settings: s.Settings.Settings}
	parts.settings.Unrefreshed = f.full.Failed
	if err := s.checkOrder(parts.known.View); err != nil {
		return last, err
	}
	first, err := s.earlyStage(ctx, parts)
	if first.Plan == nil {
		return last, err
	}
	first.Blockers = last.Blockers
	return first.WithWarnings(last.Warnings...), err
}

// unrefreshedDestroy gets past a blocked destroy plan. What blocks it is the refresh
// pass, which plans an ordinary apply; so that is left out, and nothing is created.
func (s *search) unrefreshedDestroy(ctx context.Context, f findings) (step.Step, error) {
	if empty, err := s.engine.StateIsEmpty(ctx); empty || err != nil {
		return step.Step{}, err
	}
	expected, err := f.solve(schedule.Lessons{})
	if err != nil {
		return step.Step{}, err
	}
	planned, err := s.plan(ctx, runner.PlanRequest{SkipRefresh: true})
	if err != nil {
		return step.Step{}, err
	} else if planned.Failed {
		return step.Step{}, blocker.PlanFailed(diag.Errors(planned.Diagnostics))
	}
	last, err := expected.Describe(schedule.Evidence{})
	last.Plan, last.Blockers = planned, list.Map(expected.Blockers(), record.Blocker.Summarized)
	return last.WithWarnings(record.Warning{Kind: record.Unrefreshed}), err
}
