package stage

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/step"
)

// applier gives stages to the engine, and says what its errors mean for the run.
type applier struct {
	engine   Engine
	listener listener
	mode     plan.Mode
}

// apply returns the stage with what the engine really did.
func (a applier) apply(ctx context.Context, s step.Step) (step.Step, error) {
	applied, err := a.engine.Apply(ctx, s.Plan, a.listener.Output)
	if applied == nil {
		return s.After(nil), err
	}
	errs, remedy := diag.Errors(applied.Diagnostics), blocker.Refuse
	if applied.Failed && ctx.Err() == nil {
		remedy = a.remedy(s, errs)
	}
	if remedy == blocker.CarryOn {
		applied.Failed = false
		a.listener.Handled(errs)
		a.listener.Note(fmt.Sprintf("Stage %d was applied, then failed on an output that reads something "+
			"from a later stage. That stage will set it.", s.Number))
	}
	mayHaveLost := applied.Failed && s.Changes == nil && applied.Counts.Remove > 0
	if s.Values == nil && (remedy == blocker.PlanAgain && !s.Saved || mayHaveLost) {
		// Only the plan shows which of the deleted objects were to be created again, and what the next one should find.
		if values, err := a.engine.Values(context.WithoutCancel(ctx), s.Plan); err == nil {
			s = s.WithValues(values, nil)
		} else {
			a.listener.Warning(err.Error())
		}
	}
	a.listener.Handled(applied.Caused)
	s = s.After(applied)
	if gone := s.GoneEarly(); len(gone) > 0 {
		a.listener.Warning(fmt.Sprintf("stage %d was to keep the old objects of %s, but the engine has deleted them. "+
			"What uses them points at nothing until the last stage is applied", s.Number, addr.List(gone)))
	}
	if err == nil && s.LeavesOutputs && s.Worked() {
		applied.Outputs = ""
		err = a.removeOutputs(ctx)
	}
	return s, err
}

// removeOutputs ends a destroy whose last stage had targets. No object is left, so there is nothing to refresh.
func (a applier) removeOutputs(ctx context.Context) error {
	notices := func(line printed.Line) {
		if line.Stderr {
			a.listener.Output(line)
		}
	}
	failure := stop.Failf("every stage is applied, but the outputs could not be removed from the state; " +
		"destroy again with -refresh=false")
	planned, err := a.engine.Plan(ctx, runner.PlanRequest{SkipRefresh: true}, notices)
	switch {
	case err != nil:
		return err
	case planned.Failed:
		return failure.With(diag.Errors(planned.Diagnostics))
	case planned.FromNothing && !planned.HasChanges:
		return nil
	case !planned.FromNothing:
		values, err := a.engine.Values(ctx, planned)
		if err != nil {
			return err
		}
		if added := plan.AddrsOf(values.Changes, (*plan.Change).Pending); len(added)+len(values.Markers) > 0 {
			return stop.Failf("another run has added %s to the state meanwhile; destroy again",
				addr.List(append(added, values.Markers.Addrs()...))).As(stop.Incomplete)
		}
	}
	applied, err := a.engine.Apply(ctx, planned, notices)
	if err == nil && applied.Failed {
		return failure.With(diag.Errors(applied.Diagnostics))
	}
	return err
}

// remedy returns what would cure the errors of a stage's apply.
func (a applier) remedy(s step.Step, errs []diag.Diagnostic) blocker.Remedy {
	switch {
	case s.Early:
		return blocker.Classify(errs, blocker.EarlyApply)
	case a.mode.Destroy:
		return blocker.Classify(errs, blocker.DestroyApply)
	}
	return blocker.Classify(errs, blocker.Apply)
}

// mayGoOn returns why the run ends with an applied stage, if it does. An apply that
// stopped part-way is planned again, while each round gets further than the earlier ones.
func (a applier) mayGoOn(ctx context.Context, s step.Step, earlier []step.Step) error {
	errs := diag.Errors(s.Applied.Diagnostics)
	switch {
	case s.Applied.StateUnsaved:
		return stop.Failf("the backend did not take the state of stage %d, so it was written to errored.tfstate. "+
			"%s An apply before that would fork the state", s.Number, pushAdvice).
			Naming("state", "push", "errored.tfstate").Because(stop.StateUnsaved).With(errs)
	case blocker.DrivenByVCS(errs) != nil:
		return blocker.DrivenByVCS(errs) // OpenTofu saves a plan there, and refuses only its apply
	case s.Worked() && (ctx.Err() == nil || !s.Early || s.Saved):
		return nil
	case ctx.Err() != nil || s.Saved || a.remedy(s, errs) != blocker.PlanAgain:
		return blocker.ApplyFailed(s.Number, errs)
	}
	for _, d := range errs {
		subject := blocker.Subject(d)
		if slices.ContainsFunc(earlier, func(old step.Step) bool { return failedAt(old, subject) }) {
			return stop.Failf("%s failed in the same way twice, so another plan will not help; fix the cause above",
				subject).With(errs)
		}
	}
	if len(s.Applied.Done) == 0 {
		return blocker.ApplyFailed(s.Number, errs)
	}
	a.listener.Handled(errs)
	planned, err := a.engine.Values(ctx, s.Plan)
	if err == nil {
		a.listener.Note(partWay(s, planned, errs[0]))
	}
	return err
}

// partWay says how far an apply got that a new plan gets past.
func partWay(s step.Step, planned *plan.Plan, cause diag.Diagnostic) string {
	var missing, gone []addr.Addr
	for _, c := range list.Filter(planned.Pending(), (*plan.Change).Acts) {
		switch did := s.Did(c.Addr); {
		case did == "":
			missing = append(missing, c.Addr)
		case did == plan.Delete && c.Actions.Replace():
			gone = append(gone, c.Addr)
		}
	}
	text := fmt.Sprintf("Stage %d stopped part-way at %s (%s).\n  Applied: %s", s.Number, blocker.Subject(cause),
		cause.Summary, addr.List(slices.SortedFunc(maps.Keys(s.Applied.Done), addr.Addr.Compare)))
	if len(gone) > 0 {
		text += "\n  Deleted and now missing: " + addr.List(gone)
	}
	if len(missing) > 0 {
		text += "\n  Still missing: " + addr.List(missing)
	}
	return text + "\nPlanning again, now that more is known."
}

func failedAt(s step.Step, subject string) bool {
	return !s.Worked() && slices.Contains(list.Map(diag.Errors(s.Applied.Diagnostics), blocker.Subject), subject)
}
