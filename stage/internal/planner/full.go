package planner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// fullPlan is the plan with the user's own flags. If it works it is the last stage, as a rule.
type fullPlan struct{}

func (fullPlan) request() runner.PlanRequest { return runner.PlanRequest{} }

func (fullPlan) judge(ctx context.Context, s scene, full *runner.Plan) (result, error) {
	if strings.Contains(full.Rendering, addr.HelperPrefix) {
		if place, found := s.graph.NamedLikeHelper(); found {
			return result{}, wording.ReservedName(place)
		}
	}
	switch {
	case blocker.SaysDrivenByVCS(full.Diagnostics):
		return result{}, wording.DrivenByVCS(full.Diagnostics)
	case full.Unsavable():
		return result{}, wording.PlanUnsavable(full.Diagnostics)
	case !full.Failed:
		return judgeWorking(ctx, s, full)
	case s.Mode.RefreshOnly:
		return result{}, refreshFailed(ctx, s, full)
	case !mayBeStaged(s, full):
		return result{}, wording.PlanFailed(full.Diagnostics)
	}
	s.listener.Working(s.progress.Stages()+1, true)
	errs := diag.Errors(full.Diagnostics)
	values, err := valuesOfFailed(ctx, s, full)
	if err != nil {
		return result{}, stop.Failure(err, errs)
	}
	if len(s.progress.Steps()) > 0 {
		s.progress = s.progress.Noticing(blocker.Diagnose(s.graph, errs, s.facts(values)).View)
	}
	blocked, err := s.analyse(errs, values)
	if err == nil && !s.Mode.Destroy {
		err = s.checkOrder(blocked.View)
	} else if stop.Is(err, stop.PlanFailed) && values.Basis == plan.FullPlan {
		// With the right address, the error might have been cured.
		err = cmp.Or(s.checkOrder(blocker.Diagnose(s.graph, errs, s.facts(values)).View), err)
	}
	if err != nil {
		return result{}, err
	}
	if slices.ContainsFunc(blocked.Blockers, func(b record.Blocker) bool { return triedBefore(s.progress.Steps(), b) }) {
		return result{}, wording.PlanFailed(errs)
	}
	s.listener.Handled(errs)
	moves, err := blockedMoves(ctx, s, blocked.View)
	if err != nil {
		return result{}, err
	}
	if values.Basis == plan.FullPlan {
		if providers, found := providersFirst(s, blocked.View, errs); found {
			blocked = providers
		}
	} else if len(blocked.Unexpanded()) > 0 && !s.Mode.Destroy {
		return s.try(moduleKeys{blocked.WithMoves(moves), full})
	}
	return s.blockedBy(ctx, blocked.WithMoves(moves), full)
}

// mayBeStaged is a first sieve for a failed plan, which saves reading its values.
func mayBeStaged(s scene, full *runner.Plan) bool {
	switch errs := diag.Errors(full.Diagnostics); {
	case s.Mode.Destroy:
		return blocker.Classify(errs, blocker.DestroyPlan) == blocker.SkipRefresh
	default:
		// The engine saves no plan after an error that validation finds.
		return slices.ContainsFunc(errs, blocker.Stageable) || !s.Order.Empty() && full.File != ""
	}
}

// refreshFailed returns the error of a refresh-only plan, which no stage can help.
func refreshFailed(ctx context.Context, s scene, full *runner.Plan) error {
	errs := diag.Errors(full.Diagnostics)
	if !slices.ContainsFunc(errs, blocker.MayLackInstance) {
		return wording.PlanFailed(full.Diagnostics)
	}
	values, err := valuesOfFailed(ctx, s, full)
	if err != nil {
		return stop.Failure(err, full.Diagnostics)
	}
	return wording.PlanFailedWith(full.Diagnostics, wording.NotApplied(blocker.Unapplied(s.graph.View(s.facts(values.As(plan.Partial))), errs)))
}

// valuesOfFailed returns the failed plan's own values, or the state's where it has none that are of use.
func valuesOfFailed(ctx context.Context, s scene, full *runner.Plan) (*plan.Plan, error) {
	if full.File != "" && !s.Mode.Destroy {
		values, err := s.engine.Values(ctx, full)
		switch {
		case err == nil:
			return values.As(plan.FullPlan), nil
		case !full.Remote || ctx.Err() != nil:
			return nil, err
		}
		s.listener.Note(wording.FailedRunUnread(err))
	}
	state, err := s.engine.State(ctx)
	if err != nil || !s.Mode.Destroy {
		return state, err
	}
	return state.As(plan.StateToDestroy), nil
}

func (s scene) analyse(errs []diag.Diagnostic, values *plan.Plan) (blocker.Analysis, error) {
	return blocker.Analyse(s.graph, errs, s.facts(values), s.orderToApply(), s.progress.Done)
}

// orderToApply returns what the user has declared to come first. Without a full plan's values nothing
// tells whether -first is still pending, so it then counts for the first stage alone.
func (s scene) orderToApply() declared.Order {
	partial := func(applied step.Step) bool { return applied.Preview != nil && applied.Preview.Partial }
	if s.Mode.Destroy || slices.ContainsFunc(s.progress.Steps(), partial) {
		return declared.Order{}
	}
	return s.Order
}

// checkOrder is for the first stage that a command plans, since later ones can lose what an address names.
func (s scene) checkOrder(view *graph.View) error {
	if slices.ContainsFunc(s.progress.Steps(), func(applied step.Step) bool { return !applied.Saved }) {
		return nil
	}
	deleted := func(a addr.Addr) bool { return s.Deleted(a) || s.progress.FollowsDeletionOf(a) }
	return s.Order.Check(view, s.Mode.Targeted(), deleted)
}

// triedBefore reports whether b is a suspected blocker that an earlier stage was for.
func triedBefore(steps []step.Step, b record.Blocker) bool {
	return b.IsSuspected() && slices.ContainsFunc(steps, func(s step.Step) bool {
		return slices.ContainsFunc(s.Blockers, func(old record.Blocker) bool {
			return old.Address == b.Addr.String() && old.Place == b.Place
		})
	})
}

// providersFirst returns an analysis with only the providers whose settings have to come before all else, if there are any.
func providersFirst(s scene, view *graph.View, errs []diag.Diagnostic) (_ blocker.Analysis, found bool) {
	if !view.HasDerivedProviders() {
		return blocker.Analysis{}, false
	}
	providers, endless := blocker.ProvidersFirst(view, s.progress.Done)
	for _, wait := range endless {
		s.listener.Warning(wording.SettingsNeverKnown(wait.Blocker, wait.Prerequisite))
	}
	first := blocker.Analysis{View: view, Blockers: providers, Errors: errs, WrongServer: true}
	// The declared stages up to that of those settings do not use the provider, so they keep their place.
	if len(providers) > 0 && len(s.Order.Stages) > 0 {
		first.Order, first.Blockers = s.Order, slices.Concat(providers, view.Forecast(blocker.Declared(view, s.Order, s.progress.Done)))
	}
	return first, len(providers) > 0
}

// blockedBy works out every stage to come, and returns the attempt at the first.
func (s scene) blockedBy(ctx context.Context, blocked blocker.Analysis, full *runner.Plan) (result, error) {
	s.Limits.NoCopy = full.Remote
	expected := preview.Build(blocked, s.Settings.Settings, s.progress)
	if s.explains {
		return result{progress: s.progress, preview: &expected, planned: full, full: full}, nil
	}
	if s.Mode.Destroy {
		if empty, err := s.engine.StateIsEmpty(ctx); empty || err != nil {
			return result{kind: nothingToDo}, err
		}
	}
	switch {
	case expected.Refusal != nil:
		return result{}, expected.Refusal
	case s.Mode.Destroy:
		return s.try(unrefreshedDestroy{expected})
	}
	first := earlyStage{expected: expected, built: expected, full: full}
	found, err := s.try(first)
	if expected.First().RefreshOnly {
		found, err = moveStage{earlyStage: first}.next(s)
	}
	if found.kind == anotherPlan {
		found.preview, found.full = &expected, full
	}
	return found, err
}

// moduleKeys finds the instance keys of modules where the engine saved no failed plan.
// A plan that selects no instance still reads the variables and the data sources that those keys come from.
type moduleKeys struct {
	blocked blocker.Analysis
	full    *runner.Plan
}

func (a moduleKeys) request() runner.PlanRequest {
	return runner.PlanRequest{Targets: a.blocked.Unexpanded()}
}

func (a moduleKeys) judge(ctx context.Context, s scene, probe *runner.Plan) (result, error) {
	if probe.Failed {
		s.listener.Handled(probe.Diagnostics)
		s.listener.Note(wording.ModuleKeysUntold(a.blocked.Unexpanded(), diag.Errors(probe.Diagnostics)))
		return s.blockedBy(ctx, a.blocked, a.full)
	}
	values, err := s.engine.Values(ctx, probe)
	if err != nil {
		return result{}, err
	}
	if values.NoJSON == nil {
		a.blocked = a.blocked.Probed(values)
	}
	return s.blockedBy(ctx, a.blocked, a.full)
}
