package planner

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/runner"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// blockedMoves returns the pending moves that no ordinary stage can make, since one end cannot be planned.
func blockedMoves(ctx context.Context, s scene, view *graph.View) ([]*plan.Change, error) {
	// Any stage makes all moves, and only an object that the engine could not plan can be in the way.
	stored := view.Values()
	if s.Mode.Destroy || len(s.progress.Steps()) > 0 || len(stored.Unplanned()) == 0 {
		return nil, nil
	}
	// A plan's own state has the moves made already.
	if stored.Basis != plan.Partial {
		var err error
		if stored, err = s.engine.State(ctx); err != nil {
			return nil, err
		}
	}
	return view.BlockedMoves(stored), nil
}

func hasMoved(steps []step.Step) bool {
	return slices.ContainsFunc(steps, func(s step.Step) bool { return s.RefreshOnly })
}

// moveStage plans the stage that makes the pending moves. If the configuration
// is blocked even for a refresh, it plans a copy that has the keys in the state.
type moveStage struct {
	earlyStage
	inCopy bool
}

func (a moveStage) request() runner.PlanRequest {
	request := runner.PlanRequest{Targets: a.expected.First().Addrs(), RefreshOnly: true}
	if a.inCopy {
		request.Copy = a.expected.View.RefreshCopy(request.Targets)
	}
	return request
}

// next returns this attempt, unless its plan would let a provider reach for a default server.
func (a moveStage) next(s scene) (result, error) {
	if provider, found := a.expected.View.UnsetInRefresh(a.expected.First().Addrs(), a.inCopy); found {
		return a.giveUp(s, wording.MoveNeedsProvider(a.expected.Moves[0].Addr, provider))
	}
	return s.try(a)
}

// giveUp goes on with an ordinary stage if that can make the moves too.
func (a moveStage) giveUp(s scene, refusal error) (result, error) {
	ordinary, can := a.built.WithoutMoveStage()
	if !can {
		return result{}, refusal
	}
	s.listener.Note(wording.MovesRideAlong)
	a.built = ordinary
	return a.with(s, ordinary)
}

func (a moveStage) judge(ctx context.Context, s scene, planned *runner.Plan) (result, error) {
	if planned.Failed {
		return a.afterFailure(s, planned)
	}
	if !planned.HasChanges {
		return a.giveUp(s, wording.MoveBlocked(a.expected.Moves[0].Addr, nil))
	}
	values, err := s.engine.Values(ctx, planned)
	if err != nil {
		return result{}, err
	}
	return s.confirmed(a.expected.Tried(a.trial).Confirmed(values), a.full, planned)
}

func (a moveStage) afterFailure(s scene, failed *runner.Plan) (result, error) {
	var wider bool
	if a.expected, wider = a.expected.WithMoveEnds(failed.MissingMoves()); !wider {
		if a.inCopy || a.full.Remote {
			return a.giveUp(s, wording.MoveBlocked(a.expected.Moves[0].Addr, diag.Errors(failed.Diagnostics)))
		}
		a.inCopy = true
	}
	s.listener.Handled(failed.Diagnostics)
	return a.next(s)
}
