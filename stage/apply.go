package stage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
)

// Apply plans and applies stages until an untargeted plan has been applied.
func Apply(ctx context.Context, options Options) *Result {
	return exclusively(ctx, options, func(r *run) error {
		if err := r.loadLedger(ctx, nil); err != nil {
			return err
		}
		for len(r.result.Stages) < r.MaxStages {
			if done, err := r.advance(ctx); done || err != nil {
				return err
			}
		}
		return &Stop{Outcome: Incomplete, Message: fmt.Sprintf(
			"more stages remain, and -max-stages=%d is reached; run again, or raise it. \"tfstage explain\" shows what is still blocked", r.MaxStages)}
	})
}

// advance takes one stage from plan to apply, and reports whether it was the last.
func (r *run) advance(ctx context.Context) (done bool, err error) {
	started := time.Now()
	s, err := r.afresh(func() (*Stage, error) { return r.next(ctx) })
	if err != nil || s == nil {
		return true, err
	}
	defer func() { s.Duration = time.Since(started) }()
	if err := r.propose(ctx, s); err != nil {
		return false, err
	}
	if err := r.guard(s); err != nil {
		return false, err
	}
	if s.Plan.HasChanges {
		if err := r.Approver.Approve(ctx, s); err != nil {
			return false, err
		}
	}
	if err := r.apply(ctx, s, started); err != nil {
		return false, err
	}
	switch remedy := r.remedyAfter(s); {
	case s.Applied.StateUnsaved:
		return false, r.applyFailure(s)
	case ctx.Err() != nil && (s.Early() || s.Applied.Failed):
		return false, r.applyFailure(s)
	case remedy == blocker.PlanAgain:
		return false, r.prepareRetry(ctx, s)
	case remedy == blocker.Refuse:
		return false, r.applyFailure(s)
	case !s.Early():
		r.closeLedger()
	}
	return !s.Early(), nil
}

// propose shows a stage and runs the user's check on it.
func (r *run) propose(ctx context.Context, s *Stage) error {
	s.Number = len(r.result.Stages) + 1
	r.result.Stages = append(r.result.Stages, s)
	s.ChangedFiles, r.changedFiles = r.changedFiles, nil
	r.reportBugs()
	if r.Detailed && s.Changes == nil && s.Plan.HasChanges {
		values, err := r.values(ctx, s.Plan)
		if err != nil {
			return err
		}
		s.Changes = listChanges(values)
	}
	r.Events(Handled{s.Plan.Caused})
	r.Events(Proposed{s})
	if r.Check == nil {
		return nil
	}
	if !r.version.Has(runner.PlanJSON) {
		return refusal("-check needs a plan as JSON, which %s cannot give; leave the flag out, or use Terraform 0.12 or later", r.version)
	}
	data, err := r.Engine.Show(ctx, s.Plan)
	if err != nil {
		return err
	}
	if err := r.Check(ctx, data); err != nil {
		return refusal("the -check command refused stage %d (%s); change the configuration or the policy", s.Number, err)
	}
	return nil
}

// apply applies the stage's saved plan and takes note of what it really did.
func (r *run) apply(ctx context.Context, s *Stage, started time.Time) error {
	before, err := r.incur(s)
	if err != nil {
		return err
	}
	r.record(unfinished)
	r.Events(Applying{s})
	s.Applied, err = r.Engine.Apply(ctx, s.Plan, r.output)
	s.Duration = time.Since(started)
	r.settle(s, before)
	if s.Applied != nil {
		if s.Applied.Failed && ctx.Err() == nil && r.remedyAfter(s) == blocker.CarryOn {
			s.Applied.Failed = false
			r.Events(Handled{diag.Errors(s.Applied.Diagnostics)})
			r.note("The engine applied stage %d, then failed on an output that reads something from a later stage. That stage will set it.", s.Number)
		}
		r.merge(s)
		r.Events(Handled{s.Applied.Caused})
	}
	r.Events(Applied{s})
	return err
}

// merge marks what was applied in the stage's changes.
func (r *run) merge(s *Stage) {
	left := maps.Clone(s.Applied.Done)
	for i, c := range s.Changes {
		// A move or a forget is not reported one by one.
		unreported := (c.Action == "move" || c.Action == "forget") && !s.Applied.Failed
		if s.Changes[i].Applied = left[c.Addr] == c.Action || unreported; s.Changes[i].Applied {
			delete(left, c.Addr)
		}
	}
	for a, action := range left {
		s.Changes = append(s.Changes, Change{a, action, true})
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return a.Addr.Compare(b.Addr) })
	for a, action := range s.Applied.Done {
		// A deletion can be the first half of a replacement, whose second half is still new.
		if action != "delete" {
			if _, before := r.made[a]; !before && s.values != nil {
				r.made[a] = s.values.Change(a)
			}
			r.applied[a] = true
		}
	}
}

// remedyAfter returns CarryOn if the stage did its work.
func (r *run) remedyAfter(s *Stage) blocker.Remedy {
	phase := blocker.Apply
	switch {
	case !s.Applied.Failed:
		return blocker.CarryOn
	case s.Early():
		phase = blocker.EarlyApply
	case r.Destroy:
		phase = blocker.DestroyApply
	}
	return blocker.Classify(diag.Errors(s.Applied.Diagnostics), phase)
}

func (r *run) applyFailure(s *Stage) *Stop {
	errors := diag.Errors(s.Applied.Diagnostics)
	next := "fix the cause and run again: the next run goes on from the real state"
	if slices.ContainsFunc(errors, func(d diag.Diagnostic) bool { return d.Says("Saved plan is stale", "created against an older state") }) {
		next = "the state changed after it was planned, so nothing in it was applied; run again for a new plan"
	}
	if s.Applied.StateUnsaved {
		return &Stop{Outcome: Failed, Diagnostics: errors, Message: fmt.Sprintf(
			"the backend did not take the state of stage %d, so the engine wrote it to errored.tfstate. %s An apply before that would fork the state", s.Number, r.pushAdvice())}
	}
	return &Stop{Outcome: Failed, Diagnostics: errors, Message: fmt.Sprintf("stage %d failed; %s", s.Number, cmp.Or(lockAdvice(errors), next))}
}

// prepareRetry allows a new plan after an inconsistent one, while each round gets further.
func (r *run) prepareRetry(ctx context.Context, s *Stage) error {
	errors := diag.Errors(s.Applied.Diagnostics)
	stop := r.applyFailure(s)
	if i := slices.IndexFunc(errors, func(d diag.Diagnostic) bool { return r.stumbled[blocker.Subject(d)] }); i >= 0 {
		stop.Message = fmt.Sprintf("%s failed in the same way twice, so another plan will not help; fix the cause above", blocker.Subject(errors[i]))
		return stop
	}
	if len(s.Applied.Done) == 0 {
		return stop
	}
	for _, d := range errors {
		r.stumbled[blocker.Subject(d)] = true
	}
	r.previous = nil
	r.Events(Handled{errors})
	planned, err := r.values(ctx, s.Plan)
	if err != nil {
		return err
	}
	var missing, gone []addr.Addr
	for _, c := range planned.Pending() {
		if done := s.Applied.Done[c.Addr]; done == "" {
			missing = append(missing, c.Addr)
		} else if done == "delete" && c.Actions.Replace() {
			gone = append(gone, c.Addr)
		}
	}
	text := fmt.Sprintf("Stage %d stopped part-way at %s (%s).\n  Applied: %s", s.Number, blocker.Subject(errors[0]), errors[0].Summary,
		list(sortedAddrs(slices.Collect(maps.Keys(s.Applied.Done)))))
	if len(gone) > 0 {
		text += "\n  Deleted and now missing: " + list(gone)
	}
	if len(missing) > 0 {
		text += "\n  Still missing: " + list(missing)
	}
	r.note("%s\nPlanning again, now that more is known.", text)
	return nil
}
