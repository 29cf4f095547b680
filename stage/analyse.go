package stage

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
)

// analyse fetches the values that go with a whole plan, and returns what blocks it, or nil.
func analyse(ctx context.Context, r *run, whole *runner.Plan) (*blocker.Analysis, error) {
	if blocker.SaysDrivenByVCS(whole.Diagnostics) {
		return nil, stop.Refuse(stop.DrivenByVCS{}, whole.Diagnostics...)
	}
	if whole.Unsavable() {
		return nil, stop.Fail(stop.PlanUnsavable{}, whole.Diagnostics...)
	}
	if !whole.Failed {
		return analyseWorking(ctx, r, whole)
	}
	errs := diag.Errors(whole.Diagnostics)
	if !mayBeStaged(r, whole, errs) {
		return nil, stop.Fail(stop.PlanFailed{}, whole.Diagnostics...)
	}
	r.Events(Working{Stage: r.history().Stages + 1, Blocked: true})
	values, err := valuesOfFailed(ctx, r, whole)
	if err != nil {
		return nil, stop.Fail(stop.Other{Err: err}, errs...)
	}
	forgetUndone(r, values)
	blocked, err := blocker.Analyse(r.planner.graph, errs, r.facts(values), r.declaredFirst(), r.history().Done)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(blocked.Blockers, r.result.hasGuessedAt) {
		return nil, stop.Fail(stop.PlanFailed{}, errs...)
	}
	r.Events(Handled{errs})
	if blocked.Moves, err = blockedMoves(ctx, r, blocked.View); err != nil {
		return nil, err
	}
	if values.Basis != plan.WholePlan {
		return probeModules(ctx, r, blocked)
	}
	if first := providersFirst(r, blocked.View, errs); first != nil {
		first.Moves = blocked.Moves
		return first, nil
	}
	return &blocked, nil
}

// mayBeStaged is a first sieve for a failed plan, which saves reading its values.
func mayBeStaged(r *run, whole *runner.Plan, errs []diag.Diagnostic) bool {
	switch {
	case r.mode.RefreshOnly:
		return false
	case r.mode.Destroy:
		return blocker.Classify(errs, blocker.DestroyPlan) == blocker.SkipRefresh
	}
	// The engine saves no plan after an error that validation finds.
	return slices.ContainsFunc(errs, blocker.Stageable) || len(r.First) > 0 && whole.File != ""
}

// valuesOfFailed returns the failed plan's own values, or the state's where it has none that are of use.
func valuesOfFailed(ctx context.Context, r *run, whole *runner.Plan) (*plan.Plan, error) {
	if whole.File != "" && !r.mode.Destroy {
		values, err := r.engine.Values(ctx, whole)
		switch {
		case err == nil:
			return values.As(plan.WholePlan), nil
		case !whole.Remote || ctx.Err() != nil:
			return nil, err
		}
		r.Events(Note{stop.FailedRunUnread(err)})
	}
	state, err := r.engine.State(ctx)
	if err != nil || !r.mode.Destroy {
		return state, err
	}
	return state.As(plan.StateToDestroy), nil
}

// blockedMoves returns the pending moves that no stage can make.
func blockedMoves(ctx context.Context, r *run, view *graph.View) ([]graph.Move, error) {
	// Any stage makes all moves, and only an object that the engine could not plan can be in the way.
	values := view.Values()
	if r.mode.Destroy || len(r.result.Stages) > 0 || len(values.Unplanned()) == 0 {
		return nil, nil
	}
	if values.Basis == plan.Partial {
		return view.BlockedMoves(values), nil
	}
	// A plan's own state has the moves made already.
	stored, err := r.engine.State(ctx)
	if err != nil {
		return nil, err
	}
	return view.BlockedMoves(stored), nil
}

// providersFirst returns an analysis with only the providers whose settings have to come before all else, or nil.
func providersFirst(r *run, view *graph.View, errs []diag.Diagnostic) *blocker.Analysis {
	if !view.HasDerivedProviders() {
		return nil
	}
	providers, endless := blocker.ProvidersFirst(view, r.history().Done)
	for _, wait := range endless {
		r.Events(Warning{stop.SettingsNeverKnown(wait.Blocker, wait.Source)})
	}
	if len(providers) == 0 {
		return nil
	}
	return &blocker.Analysis{View: view, Blockers: providers, Errors: errs, Distrusted: true}
}

// probeModules finds the instance keys of modules where the engine saved no
// failed plan. A plan that selects no instance still reads the variables and the
// data sources that those keys come from.
func probeModules(ctx context.Context, r *run, blocked blocker.Analysis) (*blocker.Analysis, error) {
	probes := blocked.UnexpandedSources()
	if len(probes) == 0 || r.mode.Destroy {
		return &blocked, nil
	}
	probe, err := r.plan(ctx, runner.PlanRequest{Targets: probes})
	if err != nil {
		return nil, err
	}
	if probe.Failed {
		r.Events(Handled{probe.Diagnostics})
		r.Events(Note{stop.ModuleKeysUntold(probes, diag.Errors(probe.Diagnostics))})
		return &blocked, nil
	}
	values, err := r.engine.Values(ctx, probe)
	if err != nil || values.Withheld {
		return &blocked, err
	}
	blocked.View = blocked.View.WithValues(values)
	return new(blocked.Widened(graph.ByReference)), nil
}

// forgetUndone lets a change be made again, once, if someone else has undone it in the state.
func forgetUndone(r *run, whole *plan.Plan) {
	undone := slices.DeleteFunc(r.history().UndoneIn(whole), func(a addr.Addr) bool { return r.redone[a] })
	for _, a := range undone {
		delete(r.applied, a)
		r.redone[a] = true
	}
	if len(undone) > 0 {
		r.Events(Note{stop.Undone(undone)})
	}
}
