package planner

import (
	"context"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/step"
	"tfstage/stage/internal/wording"
)

// unrefreshedDestroy gets past a blocked destroy plan. What blocks it is the refresh
// pass, which plans an ordinary apply; so it is left out, and nothing is created.
type unrefreshedDestroy struct{ expected preview.Preview }

func (unrefreshedDestroy) request() runner.PlanRequest { return runner.PlanRequest{SkipRefresh: true} }

func (a unrefreshedDestroy) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if planned.Failed {
		return result{}, wording.PlanFailed(diag.Errors(planned.Diagnostics))
	}
	stage := record.Stage{Blockers: blocker.Records(a.expected.Blockers), Cautions: []record.Caution{{Kind: record.Unrefreshed}}}
	last := step.Step{Stage: stage, Unblocks: a.expected.Blockers}.Previewed(a.expected.ForStage(nil))
	return s.inReverse(ctx, result{progress: s.progress, step: last, planned: planned})
}

// inReverse returns the attempt at the first part of a destroy, or its full plan if the declared order leaves one part.
func (s scene) inReverse(ctx context.Context, full result) (result, error) {
	if s.Order.Empty() || !full.planned.HasChanges || s.explains {
		return full, nil
	}
	values, err := s.engine.Values(ctx, full.planned)
	if err == nil {
		err = safety.NeedsJSON(values, plan.ToOrder)
	}
	if err != nil {
		return result{}, err
	}
	// A destroy plan has nothing of what is already gone, so it is no plan of everything.
	view := s.graph.View(s.facts(values.As(plan.StateToDestroy)))
	if err := s.checkOrder(view); err != nil {
		return result{}, err
	}
	if expected, staged := preview.OfDestroy(view, s.Order); staged {
		return s.try(earlyDestroy{expected, full})
	}
	return full, view.Err()
}

// earlyDestroy is a stage of a destroy that is not the last.
type earlyDestroy struct {
	expected preview.Destroy
	full     result
}

func (a earlyDestroy) request() runner.PlanRequest {
	request := requestFor(a.expected.Targets())
	request.SkipRefresh = len(a.full.step.CautionsOf(record.Unrefreshed)) > 0
	return request
}

func (a earlyDestroy) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if planned.Failed {
		return result{}, wording.PlanFailed(diag.Errors(planned.Diagnostics))
	}
	values, err := s.engine.Values(ctx, planned)
	if err != nil {
		return result{}, err
	}
	first, refusal := a.expected.Confirmed(values, a.full.planned, s.progress.Stages()+1)
	if refusal != nil {
		return result{kind: mismatch, refusal: refusal}, nil
	}
	first.Blockers, first.Unblocks = a.full.step.Blockers, a.full.step.Unblocks
	return result{progress: s.progress, step: first.Warning(a.full.step.Cautions...), planned: planned}, nil
}
