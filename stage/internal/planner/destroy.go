package planner

import (
	"context"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// unrefreshedDestroy gets past a blocked destroy plan. What blocks it is the refresh
// pass, which plans an ordinary apply; so it is left out, and nothing is created.
type unrefreshedDestroy struct{ expected preview.Preview }

func (unrefreshedDestroy) request() runner.PlanRequest { return runner.PlanRequest{SkipRefresh: true} }

func (a unrefreshedDestroy) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if planned.Failed {
		return result{}, wording.PlanFailed(diag.Errors(planned.Diagnostics))
	}
	stage := record.Stage{Blockers: list.Map(a.expected.Blockers, record.Blocker.Summarized), Warnings: []record.Warning{{Kind: record.Unrefreshed}}}
	last := step.Step{Stage: stage}.Previewed(a.expected.ForStage(nil))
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
		return s.try(earlyDestroy{expected: expected, full: full})
	}
	return full, view.Err()
}

// earlyDestroy is a stage of a destroy that is not the last.
type earlyDestroy struct {
	expected preview.Destroy
	full     result
	moveEnds []addr.Addr // of pending moves, which the engine wants among the targets
}

func (a earlyDestroy) request() runner.PlanRequest {
	request := requestFor(a.expected.Targets())
	request.Targets = append(request.Targets, a.moveEnds...)
	request.SkipRefresh = len(a.full.step.WarningsOf(record.Unrefreshed)) > 0
	return request
}

func (a earlyDestroy) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if missing := planned.MissingMoves(); len(missing) > 0 && a.moveEnds == nil {
		s.listener.Handled(planned.Diagnostics)
		if a.moveEnds = missing; slices.ContainsFunc(missing, a.expected.DestroysLater) {
			return s.try(movesBeforeDestroy{a})
		}
		return s.try(a)
	}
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
	first.Blockers = a.full.step.Blockers
	return result{progress: s.progress, step: first.WithWarnings(a.full.step.Warnings...), planned: planned}, nil
}

// movesBeforeDestroy makes the pending moves in a refresh-only stage, since a target would destroy one too early.
type movesBeforeDestroy struct{ earlyDestroy }

func (a movesBeforeDestroy) request() runner.PlanRequest {
	return runner.PlanRequest{Targets: a.moveEnds, RefreshOnly: true}
}

func (a movesBeforeDestroy) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	missing := slices.DeleteFunc(planned.MissingMoves(), func(end addr.Addr) bool { return slices.Contains(a.moveEnds, end) })
	switch {
	case len(missing) > 0:
		s.listener.Handled(planned.Diagnostics)
		a.moveEnds = slices.Concat(a.moveEnds, missing)
		return s.try(a)
	case planned.Failed || !planned.HasChanges:
		return result{}, stop.Refusef("%s has a pending move that a refresh-only stage could not make; "+
			"destroy all at once, with -settings=none and no -first", a.moveEnds[0]).With(diag.Errors(planned.Diagnostics))
	}
	values, err := s.engine.Values(ctx, planned)
	if err != nil {
		return result{}, err
	}
	first := a.expected.AfterMoves(a.moveEnds, values, a.full.planned, s.progress.Stages()+1)
	return result{progress: s.progress, step: first, planned: planned}, nil
}
