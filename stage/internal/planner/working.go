package planner

import (
	"context"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/wording"
)

// judgeWorking finds what has to come before the rest of a full plan that worked, if anything does.
func judgeWorking(ctx context.Context, s scene, full *runner.Plan) (result, error) {
	last := result{progress: s.progress, planned: full}
	switch followsUp := s.progress.FollowsUp(); {
	case followsUp && !full.HasChanges:
		return result{kind: nothingToDo}, nil
	case s.Mode.Destroy:
		return s.inReverse(ctx, last)
	case s.Mode.RefreshOnly:
		return last, nil
	case !full.HasChanges && !s.Order.NeedsValues(s.graph):
		return last, s.checkOrder(s.graph.View(s.facts(plan.New(nil, nil))))
	case followsUp || !s.Order.Empty():
	case s.noJSON != nil:
		return last, nil
	case !s.graph.HasDerivedProviders():
		return last, s.graph.Err() // a module that cannot be read may hold such a provider
	}
	values, err := s.engine.Values(ctx, full)
	if err != nil {
		return result{}, err
	}
	if safety.NeedsJSON(values, plan.ToOrder) != nil {
		return last, checkByText(ctx, s, values)
	}
	last.view = s.graph.View(s.facts(values.As(plan.FullPlan)))
	if err := s.checkOrder(last.view); err != nil {
		return result{}, err
	}
	order, first := s.Order, blocker.Declared(last.view, s.Order, s.progress.Done)
	if providers, found := providersFirst(s, last.view, nil); found {
		return s.blockedBy(ctx, providers, full)
	}
	if s.progress.FollowsUp() {
		left := s.progress.Remaining(last.view)
		limited := len(left.Perpetual)+len(left.Unsettled) > 0
		switch {
		case len(left.Fresh) > 0:
		case limited:
			return result{kind: nothingToDo}, s.leave(left, values)
		case !values.OutputsChange && !slices.ContainsFunc(values.Changes, (*plan.Change).Acts):
			return result{kind: nothingToDo}, nil // a check block's read is in every plan
		}
		s.progress, order, first = s.progress.Reopening(left.Fresh), declared.Order{}, nil
		// The stage is limited to what is new, if the plan also has what must not be repeated.
		if limited {
			var prerequisites []record.Prerequisite
			for _, a := range left.Fresh {
				prerequisites = append(prerequisites, record.Prerequisite{Addr: a})
			}
			first = blocker.Before(last.view, record.Place{}, prerequisites)
		}
	}
	if len(first) == 0 {
		last.progress = s.progress
		return last, nil
	}
	return s.blockedBy(ctx, blocker.Analysis{View: last.view, Blockers: last.view.Forecast(first), Order: order}, full)
}

// leave ends a run whose follow-up plan has only changes that are not to be applied. It is done if none can settle.
func (s scene) leave(left progress.Remainder, values *plan.Plan) error {
	if len(left.Perpetual) > 0 {
		s.listener.Note(wording.Perpetual(left.Perpetual))
	}
	unsettled := slices.Concat(addr.Strings(left.Unsettled), values.SettledOutputs)
	if len(unsettled) == 0 {
		return nil
	}
	return stop.Failf("the plan is not empty yet: it still changes %s. One run changes an object twice at most, "+
		"and repeats no change that every plan has; run again to go on", strings.Join(unsettled, ", ")).As(stop.Incomplete)
}

// checkByText refuses a plan that works, if only its values would tell whether it may be the last stage.
func checkByText(ctx context.Context, s scene, outline *plan.Plan) error {
	if !s.orderToApply().Empty() {
		return safety.NeedsJSON(outline, plan.ToOrder)
	}
	current, err := s.engine.State(ctx)
	if err != nil {
		return err
	}
	var changing []graph.Node
	for _, c := range outline.Pending() {
		changing = append(changing, graph.NodeOf(c.Addr))
	}
	dependent := s.graph.DependingOn(changing)
	for _, o := range current.Objects {
		if provider, configured := s.graph.ProviderOf(graph.NodeOf(o.Addr)); configured && dependent(provider) {
			return safety.NeedsJSON(outline, plan.ToTrustProvider)
		}
	}
	return nil
}
