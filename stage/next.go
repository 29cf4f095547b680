package stage

import (
	"cmp"
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
)

// analysis is what blocks a whole plan.
type analysis struct {
	view     *graph.View
	blockers []graph.Blocker
	facts    graph.Facts
	errors   []diag.Diagnostic
	onlyKeys bool
	// distrusted is set when the plan may have been made against the wrong server.
	distrusted bool
}

// next returns the next stage, or nil if there is nothing left to destroy.
func (r *run) next(ctx context.Context) (*Stage, error) {
	if s, err := r.forecastStage(ctx); s != nil || err != nil {
		return s, err
	}
	whole, a, err := r.survey(ctx)
	switch {
	case err != nil:
		return nil, err
	case a == nil:
		return &Stage{Plan: whole}, nil
	}
	return r.unblock(ctx, a)
}

// unblock returns the stage that gets past what blocks the whole plan.
func (r *run) unblock(ctx context.Context, a *analysis) (*Stage, error) {
	if !r.Destroy {
		return r.earlyStage(ctx, a)
	}
	if blocker.Classify(a.errors, blocker.DestroyPlan) != blocker.SkipRefresh {
		return nil, planFailure(a.errors)
	}
	return r.destroyStage(ctx, a)
}

// survey plans everything that the user asked for. The analysis is nil if that plan can be the last stage.
func (r *run) survey(ctx context.Context) (*runner.Plan, *analysis, error) {
	whole, err := r.plan(ctx, runner.PlanRequest{})
	switch {
	case err != nil:
		return nil, nil, err
	case whole.Unsavable():
		return nil, nil, &Stop{Outcome: Failed, Remote: true, Diagnostics: whole.Diagnostics, Message: "this backend cannot save a plan"}
	case whole.Failed:
		a, err := r.analyse(ctx, whole)
		return whole, a, err
	case r.Destroy || r.RefreshOnly || !whole.HasChanges || !r.version.Has(runner.PlanJSON) || !r.graph.HasDerivedProviders():
		// A module that cannot be read may hold such a provider.
		return whole, nil, r.graph.Err()
	}
	values, err := r.values(ctx, whole)
	if err != nil {
		return nil, nil, err
	}
	facts := r.facts(values, true)
	return whole, r.providersFirst(&analysis{view: r.graph.View(facts), facts: facts}), nil
}

func (r *run) facts(values *plan.Plan, whole bool) graph.Facts {
	return graph.Facts{Values: values, Whole: whole, Destroying: r.Destroy, Targets: r.Targets, Excludes: r.Excludes}
}

func (r *run) analyse(ctx context.Context, whole *runner.Plan) (*analysis, error) {
	errors := diag.Errors(whole.Diagnostics)
	if r.RefreshOnly || !slices.ContainsFunc(errors, stageable) {
		return nil, planFailure(whole.Diagnostics)
	}
	var values *plan.Plan
	var err error
	// A cloud backend saves only a pointer, and a failed destroy plan is of no use.
	saved := whole.File != "" && !r.Destroy && !r.Engine.UsesCloud()
	if saved {
		values, err = r.values(ctx, whole)
	} else {
		values, err = r.Engine.State(ctx)
	}
	if err != nil {
		return nil, &Stop{Outcome: Failed, Diagnostics: errors, Message: err.Error()}
	}
	if saved {
		r.forgetUndone(values)
	}
	a, err := r.diagnose(errors, r.facts(values, saved))
	if err != nil {
		return nil, err
	}
	r.Events(Handled{errors})
	if saved && r.graph.HasDerivedProviders() {
		a = cmp.Or(r.providersFirst(a), a)
	}
	return a, nil
}

func stageable(d diag.Diagnostic) bool {
	return blocker.Classify([]diag.Diagnostic{d}, blocker.Plan) == blocker.StageSources
}

func (r *run) diagnose(errors []diag.Diagnostic, facts graph.Facts) (*analysis, error) {
	d := blocker.Diagnose(r.graph, errors, facts)
	if err := r.graph.Err(); err != nil {
		return nil, &Stop{Outcome: Refused, Diagnostics: errors, Message: err.Error()}
	}
	switch {
	case len(d.Blockers) == 0:
		return nil, planFailure(errors)
	case len(d.Unrelated) > 0:
		stop := refusal("no stage can cure the error above, so nothing more is applied; fix it and run again")
		stop.Diagnostics = d.Unrelated
		return nil, stop
	}
	return &analysis{view: d.View, blockers: d.View.Forecast(d.Blockers), facts: facts, errors: errors, onlyKeys: d.OnlyKeys}, nil
}

// providersFirst returns an analysis with only the providers that have objects
// in the state and settings that are not known, or nil. Such a provider may
// have read its objects from another server, so no plan for them can be trusted.
func (r *run) providersFirst(a *analysis) *analysis {
	var blockers []graph.Blocker
	for _, b := range a.view.UnknownProvidersInUse() {
		b.Sources = slices.DeleteFunc(b.Sources, func(s graph.Source) bool {
			if a.view.Values().Change(s.Addr) == nil {
				return true // behind another blocker
			}
			endless := r.applied[s.Addr] || a.view.AlwaysReplaced(s.Addr) != nil
			if endless {
				r.warn("the settings of %s come from %s, which changes in every plan, so its objects were read without them", b.Addr, s.Addr)
			}
			return endless
		})
		for i := range b.Sources {
			b.Sources[i].Round = 1
		}
		if len(b.Sources) > 0 {
			blockers = append(blockers, b)
		}
	}
	if blockers == nil {
		return nil
	}
	return &analysis{view: a.view, blockers: blockers, facts: a.facts, errors: a.errors, distrusted: true}
}

func planFailure(diagnostics []diag.Diagnostic) *Stop {
	advice := "fix the cause above and run again"
	if slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Says("terraform init", "tofu init") }) {
		advice = "the folder is not initialised for this configuration; run \"tfstage init\", then run again"
	}
	return &Stop{Outcome: Failed, Diagnostics: diagnostics, Message: "the plan failed; " + cmp.Or(lockAdvice(diagnostics), advice)}
}

func lockAdvice(diagnostics []diag.Diagnostic) string {
	if slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Says("acquiring the state lock", "Error locking state") }) {
		return "the state is locked: wait for its holder to end, or pass -lock-timeout. tfstage never forces a lock"
	}
	return ""
}
