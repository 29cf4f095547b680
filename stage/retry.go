package stage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
	"tfstage/state"
)

// continueSaved applies all that a saved plan's review covers, from wherever an earlier run of that plan has stopped.
// If it stops short too, it leaves in the state how far it got.
func (l loop) continueSaved(ctx context.Context, start position, saved step.Step, file string) (position, error) {
	id, err := l.fingerprint(saved)
	if err != nil {
		return start, err
	}
	at, err := l.fromTheStartOrAgain(ctx, start, saved, file, id)
	wrote := slices.ContainsFunc(at.progress.Steps(), step.Step.Wrote)
	switch {
	case err == nil || stop.Is(err, stop.OutsidePreview) || stop.Is(err, stop.StateUnsaved):
	case stop.Is(err, stop.Stale) && !wrote && !at.progress.Retries():
		return at, stop.Failf("%s is stale, so nothing was applied. Either a run of it has finished, "+
			"or the state has changed in a way that its review did not cause; plan again", file).Because(stop.Stale)
	case wrote || at.progress.Retries():
		current, unread := l.options.Engine.State(context.WithoutCancel(ctx))
		if unread != nil {
			l.listener.Warning("this plan cannot be gone on with, since the state cannot be read: " + unread.Error())
		} else if at.progress = at.progress.Retryable(id, current); at.progress.Kept().Retry != nil {
			l.reporter.retryable()
		}
	default:
		l.reporter.retryable() // nothing has changed
	}
	return at, err
}

// fingerprint tells a saved plan from others. It has the configuration too, which a plan with no review does not bind.
func (l loop) fingerprint(saved step.Step) (string, error) {
	content, err := os.ReadFile(saved.Plan.File)
	snapshot, _, unread := l.planner.Inputs()
	files := maps.Clone(snapshot.Files)
	maps.DeleteFunc(files, func(name, _ string) bool { return inputs.ConfigFile(path.Base(name)) == nil })
	return state.Fingerprint(content, fmt.Append(nil, files)), cmp.Or(err, unread)
}

func (l loop) fromTheStartOrAgain(
	ctx context.Context, start position, saved step.Step, file, id string,
) (at position, err error) {
	// With nothing blocked, the state is read only if the plan turns out to be stale.
	looksFirst := saved.Review != nil || l.options.UntilEmpty || start.commandBefore(saved) != nil
	if !looksFirst {
		if at, err = l.applySaved(ctx, start, saved, file); !stop.Is(err, stop.Stale) {
			return at, err
		}
	}
	again, current, failure := l.byCurrentState(ctx, id)
	switch {
	case failure != nil:
		return again, failure
	case again.progress.Retries():
		l.listener.Note("An earlier run of " + file + " has stopped short. This one plans again, within the same review.")
	case !looksFirst:
		return at, err
	case start.commandBefore(saved) == nil:
		return l.applySaved(ctx, start, saved, file)
	case len(again.progress.Commands()) == 0 || current.NoJSON == nil && !again.progress.SameStart(saved.Values, current):
		return again, stop.Failf("the plan is stale").Because(stop.Stale)
	default:
		l.listener.Note(file + " was planned while a command was due. It is planned again after that, within its review.")
		again.progress = again.progress.Replanning(saved, current)
	}
	l.reporter.retract()
	again.approval = start.approval.Retrying(saved, again.progress.Retried())
	return l.converge(ctx, again)
}

// byCurrentState returns where a run stands by the state as it is, and not as the saved plan has it.
func (l loop) byCurrentState(ctx context.Context, id string) (position, *plan.Plan, error) {
	left, err := l.options.Store.Unstored()
	at := l.options.start(applying, left)
	if err != nil {
		return at, nil, err
	}
	current, err := l.options.Engine.Stored(ctx)
	if err != nil || len(current.Markers) == 0 && left.Empty() {
		return at, current, err // no earlier run has left work that its values would be compared with
	}
	if current, err = l.options.Engine.State(ctx); err == nil && len(current.Markers) > 0 {
		at.progress, err = at.progress.Inheriting(current.Markers)
	}
	if err == nil {
		at.progress, err = at.progress.Checked(current).Retrying(id, current)
	}
	return at, current, err
}
