package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/internal/trial"
	"tfstage/stage/step"
)

// findings is what the full plan shows, which is the plan with the user's own flags.
type findings struct {
	full     *runner.Plan
	request  runner.PlanRequest // that it was made with
	done     bool               // no stage is left
	known    schedule.Known     // its View is nil if nothing has needed the plan's values
	needs    []schedule.Need    // with none, the full plan is the last stage
	settings schedule.Settings
	tried    *trial.Result // set if the needs rest on a trial plan
	state    *plan.Plan    // as it is stored; nil unless something has needed it

	unwritten []graph.OptionalFile // those that some of the needs are for
}

// withFilesFirst adds the needs of the files that the plan has done without.
func (f findings) withFilesFirst() findings {
	needs, files := schedule.FilesFirst(f.known)
	f.needs, f.unwritten = slices.Concat(f.needs, needs), files
	return f
}

func (f findings) solve(lessons schedule.Lessons) (schedule.Schedule, error) {
	return schedule.Solve(f.known, f.needs, f.settings, lessons)
}

// planAll makes the full plan, and finds what has to come before the rest of it.
func (s *search) planAll(ctx context.Context) (findings, error) {
	f := findings{settings: s.Settings.Settings, request: runner.PlanRequest{Within: s.part.Targets}}
	if err := s.planHolding(ctx, &f); err != nil {
		return f, err
	}
	full := f.full
	f.settings.StoresMixedOutputs = !s.targetsOutputs
	if strings.Contains(full.Rendering, addr.HelperPrefix) || strings.Contains(full.Rendering, addr.MarkerPrefix) {
		// Such a block would pass for a helper, and so be left out of totals and checks.
		if place, found := s.graph.NamedLikeHelper(); found {
			return findings{}, stop.Refusef("%s: names that start with %s or %s are kept for tfstage's own resources; "+
				"rename that block", place, addr.HelperPrefix, addr.MarkerPrefix)
		}
	}
	switch err := blocker.DrivenByVCS(full.Diagnostics); {
	case err != nil:
		return f, err
	case full.Unsavable():
		return f, stop.Failf("this backend cannot save a plan").Because(stop.PlanUnsavable).With(full.Diagnostics)
	case !full.Failed:
		return s.afterWorkingPlan(ctx, f)
	case s.Mode.RefreshOnly:
		return f, s.refreshFailed(ctx, full)
	case !s.mayBeStaged(full):
		return f, blocker.PlanFailed(full.Diagnostics)
	}
	s.listener.Working(s.progress.Stages()+1, true)
	full, err := s.pastImports(ctx, f)
	if err != nil {
		return f, err
	}
	f.full = full
	return s.afterFailedPlan(ctx, f)
}

// mayBeStaged is a first sieve for a failed plan, which saves reading its values.
func (s *search) mayBeStaged(full *runner.Plan) bool {
	errs := diag.Errors(full.Diagnostics)
	if s.Mode.Destroy {
		return blocker.Classify(errs, blocker.DestroyPlan) == blocker.SkipRefresh
	}
	// The engine saves no plan after an error that validation finds.
	return slices.ContainsFunc(errs, blocker.Stageable) || len(s.Order) > 0 && full.File != ""
}

// refreshFailed returns the error of a refresh-only plan, which no stage can help.
func (s *search) refreshFailed(ctx context.Context, full *runner.Plan) error {
	errs := diag.Errors(full.Diagnostics)
	if !slices.ContainsFunc(errs, blocker.MayLackInstance) {
		return blocker.PlanFailed(full.Diagnostics)
	}
	values, err := s.valuesOfFailed(ctx, full)
	if err != nil {
		return stop.Failure(err, full.Diagnostics)
	}
	if missing := blocker.Unapplied(s.view(values.As(plan.Partial)), errs); len(missing) > 0 {
		return blocker.PlanFailed(full.Diagnostics, ". -refresh-only goes by the state, and these are not applied yet: ",
			addr.List(missing), ". Apply them first, or refresh without that change")
	}
	return blocker.PlanFailed(full.Diagnostics)
}

func (s *search) afterFailedPlan(ctx context.Context, f findings) (findings, error) {
	errs := diag.Errors(f.full.Diagnostics)
	values, err := s.valuesOfFailed(ctx, f.full)
	if err != nil {
		return f, stop.Failure(err, errs)
	}
	diagnosis := blocker.Diagnose(s.graph, errs, s.facts(values))
	s.progress = s.progress.Noticing(diagnosis.View)
	f.known, f.settings.Order = schedule.Know(diagnosis, s.progress), s.orderToApply()
	f.needs, err = schedule.Unblocking(f.known, f.settings.Order)
	// With the right address in the declared order, the error might have been cured.
	if err == nil && !s.Mode.Destroy || stop.Is(err, stop.PlanFailed) && values.Basis == plan.FullPlan {
		err = cmp.Or(s.checkOrder(diagnosis.View), err)
	}
	if err != nil {
		return f, err
	} else if len(f.needs) == 0 || slices.ContainsFunc(diagnosis.Blockers, f.known.TriedBefore) {
		return f, blocker.PlanFailed(errs)
	}
	s.listener.Handled(errs)
	moves, err := s.blockedMoves(ctx, &f)
	if err != nil {
		return f, err
	}
	if providers := s.providersFirst(f); len(providers) > 0 {
		f.needs = providers
	} else if values.Basis == plan.Partial {
		f, err = s.withModuleKeys(ctx, f)
	} else {
		f = f.withFilesFirst()
	}
	f.needs = append(f.needs, schedule.Moving(moves)...)
	return f, err
}

// valuesOfFailed returns the failed plan's own values, or the state's where it has none that are of use.
func (s *search) valuesOfFailed(ctx context.Context, full *runner.Plan) (*plan.Plan, error) {
	if full.File != "" && !s.Mode.Destroy {
		values, err := s.engine.Values(ctx, full)
		switch {
		case err == nil:
			return values.As(plan.FullPlan), nil
		case !full.Remote || ctx.Err() != nil:
			return nil, err
		}
		s.listener.Note(fmt.Sprintf("Prerequisites are found by reference, since the failed run cannot be read: %s.", err))
	}
	state, err := s.engine.State(ctx)
	if err != nil || !s.Mode.Destroy {
		return state, err
	}
	return state.As(plan.StateToDestroy), nil
}

// orderToApply returns what the user has declared to come first. Without a full plan's values nothing
// shows whether -first is still pending, so it then counts for the first stage alone.
func (s *search) orderToApply() schedule.Order {
	partial := func(applied step.Step) bool { return applied.Preview != nil && applied.Preview.Partial }
	if s.Mode.Destroy || slices.ContainsFunc(s.progress.Steps(), partial) {
		return nil
	}
	return s.Order
}

// checkOrder is for the first stage that a command plans, since later ones can lose what an address names.
func (s *search) checkOrder(view *graph.View) error {
	if slices.ContainsFunc(s.progress.Steps(), func(applied step.Step) bool { return !applied.Saved }) {
		return nil
	}
	deleted := func(a addr.Addr) bool { return s.Deleted(a) || s.progress.FollowsDeletionOf(a) }
	return s.Order.Check(view, s.Mode.Targeted(), deleted)
}

func (s *search) providersFirst(f findings) []schedule.Need {
	needs, warnings := schedule.ProvidersFirst(f.known, s.Order)
	for _, warning := range warnings {
		s.listener.Warning(warning)
	}
	return needs
}

// blockedMoves returns the pending moves that no ordinary stage can make, since one end cannot be planned.
func (s *search) blockedMoves(ctx context.Context, f *findings) (_ []*plan.Change, err error) {
	// Any stage makes all moves, and only an object that the engine could not plan can be in the way.
	view := f.known.View
	stored := view.Values()
	if s.Mode.Destroy || len(s.progress.Steps()) > 0 || len(stored.Unplanned()) == 0 {
		return nil, nil
	}
	// A plan's own state has the moves made already.
	switch {
	case stored.Basis == plan.Partial:
	case s.maySpare(*f, nil):
		stored, err = s.engine.State(ctx)
		f.state = stored
	default:
		stored, err = s.engine.Stored(ctx)
	}
	if err != nil {
		return nil, err
	}
	return view.BlockedMoves(stored), nil
}

// withModuleKeys finds the instance keys of modules where the engine saved no failed plan.
// A plan that selects no instance still reads the variables and the data sources that those keys come from.
func (s *search) withModuleKeys(ctx context.Context, f findings) (findings, error) {
	blocks := schedule.Unexpanded(f.known, f.needs)
	if len(blocks) == 0 {
		return f, nil
	}
	probe, err := s.plan(ctx, runner.PlanRequest{Targets: blocks})
	if err != nil {
		return f, err
	}
	if probe.Failed {
		cause := "it gave no reason"
		if errs := diag.Errors(probe.Diagnostics); len(errs) > 0 {
			cause = strings.TrimSpace(errs[0].Summary + " " + errs[0].Place())
		}
		s.handled(probe)
		s.listener.Note(fmt.Sprintf("The plan that was to find the module keys of %s failed (%s), "+
			"so whole module calls are targeted. -verbose shows its errors.", addr.List(blocks), cause))
		return f, nil
	}
	values, err := s.engine.Values(ctx, probe)
	if err == nil && values.NoJSON == nil {
		f.known.View = f.known.View.WithValues(values)
		f.known = schedule.Know(f.known.Diagnosis, s.progress)
		f.needs = schedule.Widened(f.known.View, f.needs, graph.ByReference)
	}
	return f, err
}

func (s *search) facts(values *plan.Plan) graph.Facts {
	if values = values.Replacing(s.progress.ToReplace()); values.Basis == plan.FullPlan {
		values = s.part.Completed(values)
	}
	return graph.Facts{Values: values, Targets: s.Mode.Targets, Excludes: s.Mode.Excludes}
}

func (s *search) view(values *plan.Plan) *graph.View { return s.graph.View(s.facts(values)) }

// know returns what is known from a plan that has worked.
func (s *search) know(values *plan.Plan) schedule.Known {
	return schedule.Know(blocker.Diagnosis{View: s.view(values)}, s.progress)
}
