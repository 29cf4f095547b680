package planner

import (
	"context"
	"slices"

	"tfstage/graph"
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
func (s *search) destroyStage(ctx context.Context, f findings) (step.Step, error) {
	if !f.full.Failed {
		return s.firstPart(ctx, step.Step{Plan: f.full})
	}
	// An earlier part may be to blame. A provider that has lost its settings is refused below.
	followsPart := len(s.Order) > 0 && s.progress.Stages() > 0
	if followsPart && !s.targetedRest && len(f.known.View.UnknownProvidersInUse()) == 0 {
		if found, err := s.destroyRest(ctx, f.known.View.Values()); found.Plan != nil || err != nil {
			return found, err
		}
	}
	last, err := s.unrefreshedDestroy(ctx, f)
	if err != nil {
		return last, err
	}
	return s.firstPart(ctx, last)
}

// nextPart skips the full plan of a destroy if the parts so far have taken away what some keys come from.
// Its refresh pass plans an ordinary apply, and would be blocked. The stage has no Plan otherwise.
func (s *search) nextPart(ctx context.Context) (step.Step, error) {
	steps := s.progress.Steps()
	if s.targetedRest = false; !s.Mode.Destroy || s.Mode.NoRefresh || len(steps) == 0 {
		return step.Step{}, nil
	}
	before := steps[len(steps)-1]
	gone := list.Map(slices.Concat(s.progress.Applied()...), func(c record.Change) graph.Node {
		return graph.NodeOf(c.Addr)
	})
	if !before.Early || !before.Worked() || before.RefreshOnly || !s.graph.KeysDependOn(gone) {
		return step.Step{}, nil
	}
	return s.destroyRest(ctx, before.Values)
}

// destroyRest plans with what some values leave as its targets, so that nothing which is gone is planned again.
// The stage has no Plan if that does not work.
func (s *search) destroyRest(ctx context.Context, values *plan.Plan) (step.Step, error) {
	// A saved last stage would leave the outputs, and the user's own targets are not ours to replace.
	if s.targetedRest = true; !s.Applies || s.Mode.Targeted() {
		return step.Step{}, nil
	}
	for _, targets := range schedule.RestOfDestroy(s.graph, values) {
		planned, err := s.plan(ctx, runner.PlanRequest{Targets: slices.Concat(targets, s.progress.Stored().Addrs())})
		if s.handled(planned); err != nil {
			return step.Step{}, err
		} else if planned.Failed {
			continue
		}
		own, err := s.engine.Values(ctx, planned)
		if err != nil || !own.DestroysAll() {
			return step.Step{}, err // someone else has added an object
		}
		last := step.Step{Plan: planned, LeavesOutputs: own.HasOutputs || len(own.Remaining()) > 0}
		return s.firstPart(ctx, last)
	}
	return step.Step{}, nil
}

// firstPart returns the first part of a destroy that is planned as one last stage, or that stage if it has one part.
func (s *search) firstPart(ctx context.Context, last step.Step) (step.Step, error) {
	if len(s.Order) == 0 || last.Plan == nil || !last.Plan.HasChanges {
		return last, nil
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
	parts.settings.Unrefreshed = len(last.WarningsOf(record.Unrefreshed)) > 0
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
