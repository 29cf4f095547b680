package stage

import (
	"context"
	"errors"

	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/state"
)

// This file is about the user's command after each early stage, which stays due until it succeeds.

func (b *books) setDue(command *state.DueCommand) {
	b.account.Command = command
	b.save()
}

// startWithCommand runs a command that an earlier run left due after a stage that it applied.
func startWithCommand(ctx context.Context, r *run) error {
	switch due := r.books.account.Command; {
	case due == nil || r.mode.Destroy || r.mode.RefreshOnly:
		return nil
	case r.Between == nil:
		return stop.Refuse(stop.CommandDue{Stage: due.Stage})
	case !due.Applied:
		return nil
	}
	r.Events(Note{stop.StillDue(r.books.account.Command.Stage)})
	return runCommand(ctx, r)
}

// runCommandIfDue is for when no early stage comes next. planErr is why there is no stage at all, if so.
func runCommandIfDue(ctx context.Context, r *run, planErr error) (ran bool, err error) {
	var stopped *stop.Error
	if planErr != nil && errors.As(planErr, &stopped) {
		if _, failed := stopped.Cause.(stop.PlanFailed); failed {
			stopped = nil // it may fail for lack of the command
		}
	}
	if r.books.account.Command == nil || r.mode.Destroy || r.mode.RefreshOnly || stopped != nil || ctx.Err() != nil {
		return false, planErr
	}
	r.Events(Note{stop.StillDue(r.books.account.Command.Stage)})
	return true, runCommand(ctx, r)
}

func runCommand(ctx context.Context, r *run) error {
	number := r.books.account.Command.Stage
	if err := r.Between(record.WithStage(ctx, record.Stage{Number: number, Early: true})); err != nil {
		return stop.Fail(stop.BetweenFailed{Stage: number, Err: err})
	}
	r.books.setDue(nil)
	return nil
}
