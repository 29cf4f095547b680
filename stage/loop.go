package stage

import (
	"context"

	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
)

// This file is the loop. The numbers are the steps in docs/stages.md.

// converge plans and applies stages until the last one has been applied.
// last is the preview of the stage that was applied before, if any.
func (r *run) converge(ctx context.Context, last *preview.Preview) error {
	// A look at what the last stage left is no stage until it finds something.
	for len(r.result.Stages) < r.MaxStages || r.settling {
		next, err := r.workOut(ctx, last) // steps 1 to 4
		if next == nil || !next.record.Early {
			// The stage that a command was due after may have been cut short, and need no repeat.
			if ran, err := runCommandIfDue(ctx, r, err); err != nil {
				return err
			} else if ran {
				continue
			}
		}
		if next == nil {
			return nil
		}
		if r.onlyLooks {
			return remains(ctx, r, next)
		}
		if len(r.result.Stages) >= r.MaxStages {
			break
		}
		more, err := r.carryOut(ctx, next) // step 5
		if err != nil || !more {
			return err
		}
		last = next.forecastable()
	}
	return &stop.Error{Kind: stop.Incomplete, Cause: stop.TooManyStages{Limit: r.MaxStages}}
}

// nextStage returns the stage to apply next, or nil if there is nothing to destroy.
func (r *run) nextStage(ctx context.Context, last *preview.Preview) (*proposal, error) {
	r.Events(Working{Stage: r.history().Stages + 1})
	// A stage that only creates can skip the plan that would fail.
	if next, err := r.forecastStage(ctx, last); next != nil || err != nil {
		return next, err
	}
	whole, ahead, err := r.lookAhead(ctx)
	switch {
	case err != nil:
		return nil, err
	case ahead == nil:
		return lastStage(whole), nil
	case r.mode.Destroy:
		return r.destroyStage(ctx, ahead)
	case ahead.Refusal != nil:
		return nil, ahead.Refusal
	}
	return r.withRidersIfPossible(ctx, whole, ahead)
}

// lookAhead returns the whole plan, and the preview if that plan cannot be the last stage.
func (r *run) lookAhead(ctx context.Context) (*runner.Plan, *preview.Preview, error) {
	// 1. Plan with the user's flags.
	whole, err := r.plan(ctx, runner.PlanRequest{})
	if err != nil {
		return nil, nil, err
	}
	// 2. Classify every error, and find what it waits for.
	blocked, err := analyse(ctx, r, whole)
	if err != nil || blocked == nil {
		return whole, nil, err
	}
	// 3. Work out every stage to come, with its targets, cautions and any refusal.
	return whole, preview.Build(*blocked, r.policy(), r.history()), nil
}

// earlyStage returns the narrowest stage that gets further and keeps the outcome of one apply.
// Each turn adds a target, a blocker or a level, so it ends.
func (r *run) earlyStage(ctx context.Context, whole *runner.Plan, ahead *preview.Preview) (*proposal, error) {
	for ahead.Refusal == nil {
		// 4. Plan the targets, and check that plan against the whole one.
		targets := ahead.Early[0].Selection
		planned, err := r.plan(ctx, runner.PlanRequest{Targets: targets.ForEngine()})
		if err != nil {
			return nil, err
		}
		if blocker.SaysDrivenByVCS(planned.Diagnostics) {
			return nil, stop.Refuse(stop.DrivenByVCS{}, planned.Diagnostics...)
		}
		if planned.Failed {
			if ahead, err = r.widenAfterFailure(ahead, planned); err != nil {
				return nil, &mismatch{err}
			}
			continue
		}
		values, err := r.engine.Values(ctx, planned)
		if err != nil {
			return nil, err
		}
		if values.Withheld && planned.HasChanges && !planned.OnlyCreates {
			return nil, stop.Refuse(stop.Withheld{Need: stop.ToChangeEarly})
		}
		widened, err := safety.Compare(targets, values)
		switch {
		case err != nil:
			return nil, &mismatch{err}
		case widened:
			targets.Normalize()
		case !ahead.Advances(values):
			ahead = ahead.Wider()
		default:
			return r.earlyProposal(ahead.Confirmed(values), whole, planned)
		}
	}
	return nil, &mismatch{ahead.Refusal}
}

// carryOut is step 5. It reports whether more stages follow.
func (r *run) carryOut(ctx context.Context, p *proposal) (more bool, err error) {
	defer p.stopClock()
	if err := r.show(ctx, p); err != nil {
		return false, err
	}
	if err := p.guard(r.policy().Consent); err != nil {
		return false, err
	}
	// A saved plan was approved by being handed over, as it is for the engine.
	if p.Plan.HasChanges && !p.saved {
		if err := approve(ctx, r, p); err != nil {
			return false, err
		}
	}
	return apply(ctx, r, p)
}
