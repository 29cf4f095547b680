package stage

import (
	"context"
	"errors"
	"slices"
	"time"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
)

// outdated says that what a stage was being worked out from has changed: these files, or else the state.
type outdated struct{ files []string }

func (*outdated) Error() string { return "the inputs or the state have changed" }

// mismatch is a stage's plan that disagrees with the whole one.
type mismatch struct{ error }

func (m *mismatch) Unwrap() error { return m.error }

// workOut is nextStage, started over for as long as others change what it rests on, within reason.
func (r *run) workOut(ctx context.Context, last *preview.Preview) (*proposal, error) {
	const mostAttempts = 5
	started := time.Now()
	var changedFiles []string
	mismatched := false
	for range mostAttempts {
		next, err := r.nextStage(ctx, last)
		var changed *outdated
		switch {
		case errors.As(err, &changed):
			changedFiles = append(changedFiles, changed.files...)
		case errors.As(err, new(*mismatch)) && !mismatched:
			// Not every plan tells whether the state has changed since the one before.
			mismatched = true
		case errors.Is(err, errSettled):
			return nil, nil
		case next == nil:
			return nil, err
		default:
			next.started = started
			for _, file := range slices.Compact(slices.Sorted(slices.Values(changedFiles))) {
				next.record.Cautions = append(next.record.Cautions, record.Caution{Kind: record.ChangedFile, File: file})
			}
			return next, nil
		}
		last = nil
		if len(changedFiles) > 0 {
			clear(r.applied) // the new configuration may well change them again
		}
	}
	return nil, stop.Fail(stop.KeepsChanging{})
}

// withRidersIfPossible is earlyStage, tried again without the riders if the stage does not work with them.
func (r *run) withRidersIfPossible(ctx context.Context, whole *runner.Plan, ahead *preview.Preview) (*proposal, error) {
	next, err := r.earlyStage(ctx, whole, ahead)
	var failure *stop.Error
	if !errors.As(err, &failure) || !errors.As(err, new(*mismatch)) {
		return next, err
	}
	plain := ahead.WithoutRiders()
	if plain == nil {
		return nil, err
	}
	r.Events(Handled{failure.Diagnostics})
	r.Events(Note{stop.RidersDropped})
	return r.earlyStage(ctx, whole, plain)
}

// widenAfterFailure returns the preview to go on with after the plan of its first stage has failed.
func (r *run) widenAfterFailure(ahead *preview.Preview, failed *runner.Plan) (*preview.Preview, error) {
	targets, errs := ahead.Early[0].Selection, diag.Errors(failed.Diagnostics)
	widened, err := safety.WidenAfterFailure(targets, ahead.Analysis, failed.MissingMoves())
	if err != nil {
		return nil, err
	}
	if widened {
		r.Events(Handled{failed.Diagnostics})
		targets.Normalize()
		return ahead, nil
	}
	unseen := safety.NewBlockers(ahead.Analysis, errs)
	if len(unseen) == 0 {
		return nil, stop.Fail(stop.PlanFailed{}, errs...)
	}
	blocked, err := blocker.Analyse(r.planner.graph, slices.Concat(ahead.Errors, unseen), r.facts(ahead.View.Values()), r.declaredFirst(), r.history().Done)
	if err != nil {
		return nil, err
	}
	return preview.Build(blocked, r.policy(), r.history()), nil
}
