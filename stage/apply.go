package stage

import (
	"context"
	"maps"
	"slices"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
	"tfstage/state"
)

// Apply plans and applies stages until an untargeted plan has been applied.
func Apply(ctx context.Context, options Options) *Result { return applyAll(ctx, newRun(options)) }

func applyAll(ctx context.Context, r *run) *Result {
	return exclusively(ctx, r, func() error {
		if err := r.books.takeOver(ctx, r.mode, nil); err != nil {
			return err
		}
		if err := startWithCommand(ctx, r); err != nil {
			return err
		}
		return r.converge(ctx, nil)
	})
}

// apply applies a stage's saved plan, takes note of what it really did, and reports whether more stages follow.
func apply(ctx context.Context, r *run, p *proposal) (more bool, err error) {
	hasCommand, dueBefore := p.Early() && r.Between != nil && !r.settling, r.books.account.Command
	if hasCommand {
		r.books.setDue(&state.DueCommand{Stage: p.Number})
	}
	if err := r.books.incur(p); err != nil {
		return false, err
	}
	r.books.writeJournal(r.result, unfinished)
	r.Events(Applying{p.Stage})
	tellTime(r, p)
	p.Applied, err = r.engine.Apply(ctx, p.Plan, func(line runner.Line) { r.Events(Output{line}) })
	p.stopClock()
	r.books.settle(p)
	if p.Applied != nil {
		noteApplied(ctx, r, p)
	}
	switch {
	case !hasCommand:
	case p.Applied != nil && !p.Applied.Failed:
		r.books.setDue(&state.DueCommand{Stage: p.Number, Applied: true})
	case p.Applied == nil || len(p.Applied.Begun) == 0:
		r.books.setDue(dueBefore)
	}
	r.Events(Applied{p.Stage})
	if err != nil {
		return false, err
	}
	errs := diag.Errors(p.Applied.Diagnostics)
	failure := stop.Fail(stop.ApplyFailed{Stage: p.Number}, errs...)
	switch {
	case p.Applied.StateUnsaved:
		return false, stop.Fail(stop.StateUnsaved{Stage: p.Number}, errs...)
	case blocker.SaysDrivenByVCS(errs):
		return false, stop.Refuse(stop.DrivenByVCS{}, errs...) // OpenTofu saves a plan there, and refuses only its apply
	case ctx.Err() != nil && (p.Applied.Failed || p.Early() && !p.saved):
		return false, failure
	case !p.Applied.Failed:
		return afterStage(ctx, r, p)
	case p.saved || remedyFor(r, p) != blocker.PlanAgain:
		return false, failure
	}
	return true, allowNewPlan(ctx, r, p, failure)
}

// tellTime goes by a plan's text where its values have not been read, since that would cost an engine call.
func tellTime(r *run, p *proposal) {
	if !r.Timed || r.clock.Timings.Empty() {
		return
	}
	changes := p.Plan.Outline
	if p.values != nil {
		changes = p.values.Pending()
	}
	if estimate := r.clock.Estimate(r.planner.graph, changes); estimate.Guessed < len(estimate.Changes) {
		r.Events(Timed{estimate})
	}
}

// afterStage does what follows an apply that worked, and reports whether to plan again.
func afterStage(ctx context.Context, r *run, p *proposal) (more bool, err error) {
	if p.Early() && r.Between != nil && !r.settling {
		return true, runCommand(ctx, r)
	}
	if p.Early() {
		return true, nil
	}
	// A saved plan may have been made without the debts, so those that it did not pay stay.
	r.books.close(r.mode, !p.saved)
	r.settling = r.UntilEmpty && len(p.Applied.Done) > 0 && !r.mode.Destroy && (!p.saved || !destroysAll(p.values))
	return r.settling, nil
}

// noteApplied brings the stage's record and the run's history up to date with what the engine did.
func noteApplied(ctx context.Context, r *run, p *proposal) {
	if p.Applied.Failed && ctx.Err() == nil && remedyFor(r, p) == blocker.CarryOn {
		p.Applied.Failed = false
		r.Events(Handled{diag.Errors(p.Applied.Diagnostics)})
		r.Events(Note{stop.OutputComesLater(p.Number)})
	}
	if p.Applied.Failed && p.record.Changes == nil && p.Applied.Counts.Remove > 0 {
		// Only the plan tells which of the deleted objects were to be created again.
		if values, err := r.readValues(context.WithoutCancel(ctx), p); err == nil {
			p.record.Changes = record.ChangesIn(values)
		} else {
			r.Events(Warning{err.Error()})
		}
	}
	p.record.Changes = withApplied(p.record.Changes, p.Applied)
	p.publish()
	for a, action := range p.Applied.Done {
		if r.times[a] > 0 && p.values != nil && p.values.Change(a) != nil && p.values.Change(a).Removes() {
			r.times[preview.AnyOf(a)]++
		}
		// A deletion can be the first half of a replacement, and after a move or an import any change is still new.
		if !slices.Contains([]string{"create", "update", "replace"}, action) {
			continue
		}
		r.applied[a] = nil
		r.times[a]++
		if p.values != nil {
			r.applied[a] = p.values.Change(a)
		}
	}
	if p.values != nil && r.approval != nil {
		r.approval = new(r.approval.Spend(p.values, p.Applied.Done, p.Applied.Begun))
	}
	if p.values != nil {
		r.seen = r.seen.Without(p.values)
		for _, c := range p.values.Changes {
			r.swept[c.Addr] = r.swept[c.Addr] || c.Deposed
		}
	}
	r.Events(Handled{p.Applied.Caused})
}

// withApplied marks the planned changes that were applied, and adds those that were applied but not listed.
func withApplied(planned []record.Change, applied *runner.Applied) []record.Change {
	changes, unlisted := slices.Clone(planned), maps.Clone(applied.Done)
	for i, c := range changes {
		// Not every engine reports a move or a forget one by one.
		unreported := (c.Action == "move" || c.Action == "forget") && !applied.Failed
		if unlisted[c.Addr] == c.Action || unreported {
			changes[i].Applied = true
			delete(unlisted, c.Addr)
		}
	}
	for a, action := range unlisted {
		changes = append(changes, record.Change{Addr: a, Action: action, Applied: true})
	}
	for i, c := range changes {
		if took, timed := applied.Took[c.Addr]; timed && c.Applied {
			changes[i].Seconds = Seconds(max(took, time.Millisecond))
		}
	}
	slices.SortStableFunc(changes, func(a, b record.Change) int { return a.Addr.Compare(b.Addr) })
	return changes
}

// remedyFor returns what would cure the errors of a stage's apply.
func remedyFor(r *run, p *proposal) blocker.Remedy {
	phase := blocker.Apply
	if p.Early() {
		phase = blocker.EarlyApply
	} else if r.mode.Destroy {
		phase = blocker.DestroyApply
	}
	return blocker.Classify(diag.Errors(p.Applied.Diagnostics), phase)
}

// allowNewPlan lets the run go on after an apply that stopped part-way, while each round gets further.
func allowNewPlan(ctx context.Context, r *run, p *proposal, failure *stop.Error) error {
	errs := failure.Diagnostics
	for _, d := range errs {
		if r.retriedSubjects[blocker.Subject(d)] {
			return stop.Fail(stop.FailedTwice{Subject: blocker.Subject(d)}, errs...)
		}
	}
	if len(p.Applied.Done) == 0 {
		return failure
	}
	for _, d := range errs {
		r.retriedSubjects[blocker.Subject(d)] = true
	}
	r.Events(Handled{errs})
	planned, err := r.readValues(ctx, p)
	if err != nil {
		return err
	}
	var missing, gone []addr.Addr
	for _, c := range planned.Pending() {
		switch done := p.Applied.Done[c.Addr]; {
		case done == "":
			missing = append(missing, c.Addr)
		case done == "delete" && c.Actions.Replace():
			gone = append(gone, c.Addr)
		}
	}
	applied := slices.SortedFunc(maps.Keys(p.Applied.Done), addr.Addr.Compare)
	r.Events(Note{stop.PartWay(p.Number, blocker.Subject(errs[0]), errs[0], applied, gone, missing)})
	return nil
}
