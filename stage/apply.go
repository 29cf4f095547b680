package stage

import (
	"context"
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/wording"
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
	if errs := diag.Errors(applied.Diagnostics); applied.Failed && ctx.Err() == nil && a.remedy(s, errs) == blocker.CarryOn {
		applied.Failed = false
		a.listener.Handled(errs)
		a.listener.Note(wording.OutputComesLater(s.Number))
	}
	goesOn := applied.Failed && ctx.Err() == nil && a.remedy(s, diag.Errors(applied.Diagnostics)) == blocker.PlanAgain
	if s.Values == nil && (goesOn && !s.Saved || applied.Failed && s.Changes == nil && applied.Counts.Remove > 0) {
		// Only the plan tells which of the deleted objects were to be created again, and what the next one should find.
		if values, err := a.engine.Values(context.WithoutCancel(ctx), s.Plan); err == nil {
			s = s.WithValues(values, nil)
		} else {
			a.listener.Warning(err.Error())
		}
	}
	a.listener.Handled(applied.Caused)
	s = s.After(applied)
	if gone := s.GoneEarly(); len(gone) > 0 {
		a.listener.Warning(wording.GoneEarly(s.Number, gone))
	}
	return s, err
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
		return wording.StateUnsaved(s.Number, errs)
	case blocker.SaysDrivenByVCS(errs):
		return wording.DrivenByVCS(errs) // OpenTofu saves a plan there, and refuses only its apply
	case s.Worked() && (ctx.Err() == nil || !s.Early || s.Saved):
		return nil
	case ctx.Err() != nil || s.Saved || a.remedy(s, errs) != blocker.PlanAgain:
		return wording.ApplyFailed(s.Number, errs)
	}
	for _, d := range errs {
		if subject := blocker.Subject(d); slices.ContainsFunc(earlier, func(old step.Step) bool { return failedAt(old, subject) }) {
			return wording.FailedTwice(subject, errs)
		}
	}
	if len(s.Applied.Done) == 0 {
		return wording.ApplyFailed(s.Number, errs)
	}
	a.listener.Handled(errs)
	planned, err := a.engine.Values(ctx, s.Plan)
	if err != nil {
		return err
	}
	var missing, gone []addr.Addr
	for _, c := range planned.Pending() {
		switch did := s.Did(c.Addr); {
		case did == "":
			missing = append(missing, c.Addr)
		case did == plan.Delete && c.Actions.Replace():
			gone = append(gone, c.Addr)
		}
	}
	a.listener.Note(wording.PartWay(s.Number, blocker.Subject(errs[0]), errs[0], slices.SortedFunc(maps.Keys(s.Applied.Done), addr.Addr.Compare), gone, missing))
	return nil
}

func failedAt(s step.Step, subject string) bool {
	return !s.Worked() && slices.ContainsFunc(diag.Errors(s.Applied.Diagnostics), func(d diag.Diagnostic) bool { return blocker.Subject(d) == subject })
}
