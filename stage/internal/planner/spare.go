package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/internal/trial"
)

// mostTrials bounds the search for lookups whose arguments are known only once others are.
const mostTrials = 4

// sparing returns what the full plan would show if the reads that it has put off gave their stored results.
// It is nil if that spares nothing and tells nothing, or if it cannot be done. failure is that of the full plan.
func (s *search) sparing(ctx context.Context, f findings, failure error) (*findings, error) {
	if !s.maySpare(f, failure) {
		return nil, nil
	}
	f, err := s.withValues(ctx, f, failure)
	if err != nil || f.known.View == nil {
		return nil, err
	}
	replaced := schedule.LookReplaced(f.known)
	if len(replaced) == 0 && (s.tried != nil || len(f.known.View.Values().Unplanned()) == 0) {
		return nil, nil
	}
	if f.state == nil {
		if f.state, err = s.engine.State(ctx); err != nil {
			return nil, err
		}
	}
	found := s.graph.Unchanged(f.known.View.Values(), f.state)
	spared, err := s.spare(ctx, f, found, replaced)
	if err != nil || spared.findings != nil {
		return spared.findings, err
	}
	// What a read waits for may be too risky to go first. That need not cost the objects behind other reads.
	if mild := schedule.BehindUpdates(f.known, found, replaced); spared.whyNot == unsafe && len(mild) < len(replaced) {
		if some, err := s.spare(ctx, f, found, mild); err != nil || some.findings != nil {
			return some.findings, err
		}
	}
	if objects := schedule.Using(f.known, found, replaced); spared.whyNot != "" && len(objects) > 0 {
		s.listener.Note(fmt.Sprintf("A read is put off, so %s may only look replaced. %s, "+
			"and the plan stays as the engine has made it.", addr.List(objects), spared.whyNot))
	}
	return nil, nil
}

// attempt is what has come of trying to spare some objects. With neither field set, they are really replaced.
type attempt struct {
	findings *findings
	whyNot   string
}

const (
	unsafe  = "No stage can safely go first"
	untold  = "A trial plan could not tell"
	endless = "What it waits for changes in every plan"
)

// spare makes trial plans until the lookups that they expect are just those that spare some of the replaced objects.
func (s *search) spare(ctx context.Context, f findings, found []graph.Lookup, replaced []addr.Addr) (attempt, error) {
	lookups := schedule.WorthExpecting(f.known, f.needs, found, replaced)
	if len(lookups) == 0 {
		return attempt{whyNot: endless}, nil
	}
	for range mostTrials {
		expecting := schedule.Expecting(f.known, lookups)
		tried, err := trial.Run(ctx, s.engine, s.trialOf(expecting.Diagnosis, f.full))
		if err != nil || tried.Values == nil {
			return attempt{whyNot: untold}, err
		}
		// The trial plan shows what each read really waits for, and may let more of them be told.
		before, found := lookups, s.graph.Unchanged(tried.Values, f.state)
		lookups = schedule.WorthExpecting(f.known, f.needs, found, replaced)
		sparing, works := expecting.Tried(tried.Values, f.needs, lookups)
		if sameLookups(lookups, before) {
			replaced = sparing.Spared
			lookups = schedule.WorthExpecting(f.known, f.needs, found, replaced)
		}
		switch settled := sameLookups(lookups, before); {
		case settled && works:
			spared, err := s.ifNoWorse(ctx, f, sparing, tried)
			return attempt{spared, unsafe}, err
		case !works && len(tried.Untried) > 0:
			return attempt{whyNot: untold}, nil
		case settled || len(lookups) == 0:
			return attempt{}, nil
		}
	}
	return attempt{whyNot: untold}, nil
}

// maySpare goes by the plan's text, so that a plan which lacks such a read or a replacement costs no call.
func (s *search) maySpare(f findings, failure error) bool {
	switch {
	case f.full == nil || f.full.File == "" || f.full.Remote || f.done || !s.Mode.Converges() || s.progress.FollowsUp():
		return false
	case s.Trial.Asked != nil && !*s.Trial.Asked || s.noJSON != nil || !f.full.Defers:
		return false
	case failure != nil:
		return stop.Is(failure, stop.PlanFailed) && slices.ContainsFunc(f.full.Diagnostics, blocker.SaysProtected)
	}
	isForProvider := func(n schedule.Need) bool { return n.Kind == schedule.ProviderSettings }
	return (f.full.Replaces || f.full.Failed) && !slices.ContainsFunc(f.needs, isForProvider)
}

// withValues completes the findings of a plan that works or is only protected. They have no View if it has other faults.
func (s *search) withValues(ctx context.Context, f findings, failure error) (findings, error) {
	if f.known.View == nil {
		values, err := s.engine.Values(ctx, f.full)
		if err != nil {
			return f, err
		}
		errs := diag.Errors(f.full.Diagnostics)
		f.known = schedule.Know(blocker.Diagnose(s.graph, errs, s.facts(values.As(plan.FullPlan))), s.progress)
	}
	var refusal error
	if failure != nil {
		f.needs, refusal = schedule.Unblocking(schedule.Expecting(f.known, nil).Known, s.orderToApply())
	}
	if refusal != nil || !f.known.View.HasFullPlan() {
		f.known.View = nil
	}
	return f, nil
}

func sameLookups(a, b []graph.Lookup) bool {
	results := func(all []graph.Lookup) []addr.Addr {
		return addr.Sorted(list.Map(all, func(l graph.Lookup) addr.Addr { return l.Stored.Addr }))
	}
	return slices.Equal(results(a), results(b))
}

// ifNoWorse returns the findings with a sparing, unless its stages could be refused where the run would not be without.
func (s *search) ifNoWorse(
	ctx context.Context, f findings, sparing schedule.Sparing, tried trial.Result,
) (*findings, error) {
	var plain schedule.Schedule
	if len(f.needs) > 0 {
		plain, _ = f.solve(schedule.Lessons{}) // if it is refused, it has no stage to compare with
	}
	expected, fine := sparing.Solve(plain, f.settings, schedule.Evidence{Trial: &tried})
	if !fine || expected.Stages() > max(s.MaxStages-len(s.progress.Steps()), plain.Stages()) {
		return nil, nil
	}
	var err error
	if f.tried, err = s.checkTrial(ctx, tried, expected); isRefusal(err) {
		return nil, nil // without the stored results, the run may well work
	} else if err != nil {
		return nil, err
	}
	s.handled(f.full)
	f.known, f.needs, f.settings = sparing.Known, sparing.Needs, expected.Settings
	return &f, nil
}

// isRefusal tells tfstage's own verdict on some stages from an interrupt or a call that has failed.
func isRefusal(err error) bool {
	_, stopped := errors.AsType[*stop.Error](err)
	_, mismatched := errors.AsType[schedule.Mismatch](err)
	return stopped || mismatched
}
