package stage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/progress"
	"tfstage/stage/step"
	"tfstage/state"
)

// Pending work goes into the engine's state. An early stage's own plan writes it where it can, and this file does the
// rest. The folder keeps only what the state lacks at the moment, which a kill would otherwise lose.

// unstored returns what earlier runs left in this folder, with what a saved stage's review passes on. review may be nil.
func (r records) unstored(ctx context.Context, review *state.Review) (state.Unstored, error) {
	left, err := r.options.Store.Unstored()
	if err != nil || len(left.Replacements) == 0 && (review == nil || review.WitnessPrint == "") {
		return left, err
	}
	current, err := r.options.Engine.State(ctx)
	if err == nil {
		left.Pending = progress.StillDue(left.Pending, review, current)
	}
	return left, err
}

// predecessor returns the review of the stage that was last saved as out, unless a run has converged since.
func (r records) predecessor(out string) *state.Review {
	if out == "" {
		return nil
	}
	review, _ := state.ReadReview(out, nil) // one that cannot be read is about to be overwritten
	converged := r.options.Store.LastStart(func(run state.Run) bool { return run.Outcome == string(stop.Converged) })
	if review == nil || converged.After(review.Planned) {
		return nil
	}
	return review
}

// begin writes down a stage and what it leaves pending before it is applied, in case the run is killed.
func (r records) begin(soFar progress.Progress, s step.Step) error {
	// Any other failure to write is told after the stage.
	during := soFar.During(s)
	err := r.options.Store.SetUnstored(during.Unstored())
	onlyHere := soFar.Stored() == nil && len(during.Commands()) > 0
	if err != nil && (len(s.Triggers) > 0 && len(s.Markers) == 0 || onlyHere) {
		return stop.Failf("stage %d leaves a replacement or a command for later, and that cannot be "+
			"recorded: %s; make the folder writable and run again", s.Number, err)
	}
	*r.kept = soFar
	r.journal(append(soFar.Steps(), s), state.Run{Outcome: "unfinished"})
	return nil
}

// applied finds out which markers a stage has left. If the run goes on, it writes those that are missing.
func (r records) applied(ctx context.Context, p progress.Progress, s step.Step, ended error) (progress.Progress, error) {
	if stop.Is(ended, stop.StateUnsaved) {
		return p, ended // as after a kill, the state may come to hold the stage or not, so the record of its start stays
	}
	if s.Wrote() && len(p.Stored())+len(s.Markers) > 0 {
		left, err := r.markersAfter(context.WithoutCancel(ctx), s)
		if err != nil {
			left = plan.Markers{} // so the folder keeps all, and a write fails if the state has any
		}
		p, ended = p.Storing(left), cmp.Or(ended, err)
	}
	if ended != nil || p.Finished() {
		r.keep(p)
		return p, ended
	}
	return r.store(ctx, p, true)
}

func (r records) markersAfter(ctx context.Context, s step.Step) (plan.Markers, error) {
	if s.Worked() {
		values, err := r.options.Engine.Values(ctx, s.Plan)
		if err != nil {
			return nil, err
		}
		return values.MarkersAfter, nil
	}
	current, err := r.options.Engine.Stored(ctx)
	if err != nil {
		return nil, err
	}
	return current.Markers, nil
}

// store brings the state's markers up to date. A run that goes on takes the commands, and one that ends gives them back.
func (r records) store(ctx context.Context, p progress.Progress, goesOn bool) (progress.Progress, error) {
	r.keep(p)
	have, want := p.Stored(), p.Markers(goesOn)
	if maps.Equal(have, want) {
		return p, nil
	}
	err := r.options.Engine.Store(context.WithoutCancel(ctx), have, want, r.listener.Output)
	if err == nil {
		p = p.Storing(want)
		r.keep(p)
		return p, nil
	}
	failure := stop.Failure(err, nil)
	if len(have) > 0 {
		// Another run would go by those.
		return p, stop.Failf("the pending work in the state could not be brought up to date, since %s; "+
			"run again in this folder, with a new plan", shortly(failure)).With(failure.Diagnostics)
	}
	r.listener.Warning("only this folder has the pending work. It could not be put in the state, since " + shortly(failure))
	return p, nil
}

func shortly(failure *stop.Error) string {
	for _, d := range failure.Diagnostics {
		return fmt.Sprintf("%s (%s)", failure.Message, d.Summary)
	}
	return failure.Message
}

// leave stores what is pending at the end of a run that has written the state. ended is why the run has ended.
func (r records) leave(ctx context.Context, p progress.Progress, ended error) (progress.Progress, error) {
	// A write on top of a state that the backend did not take would fork it.
	wrote := p.Running() || p.Retries() || slices.ContainsFunc(p.Steps(), step.Step.Wrote)
	if !wrote || stop.Is(ended, stop.StateUnsaved) {
		return p, ended
	}
	p, err := r.store(ctx, p, false)
	if err != nil && ended != nil {
		r.listener.Warning(err.Error())
	}
	return p, cmp.Or(ended, err)
}

func (r records) keep(soFar progress.Progress) {
	*r.kept = soFar
	if err := r.options.Store.SetUnstored(soFar.Unstored()); err != nil {
		r.listener.Warning("this folder's record of pending work could not be brought up to date: " + err.Error())
	}
}
