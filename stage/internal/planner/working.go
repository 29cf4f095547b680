package planner

import (
	"context"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/schedule"
)

const toOrder = "-first and declared stages need it. Leave those out"

// afterWorkingPlan finds what has to come before the rest of a full plan that worked, if anything does.
func (s *search) afterWorkingPlan(ctx context.Context, f findings) (findings, error) {
	switch followsUp, g := s.progress.FollowsUp(), s.graph; {
	case followsUp && !f.full.HasChanges:
		return findings{done: true}, nil
	case !s.Mode.Converges():
		return f, nil
	case !f.full.HasChanges && !s.Order.NeedsValues(g):
		return f, s.checkOrder(s.view(plan.New(nil, nil)))
	case followsUp || len(s.Order) > 0:
	case s.noJSON != nil:
		return f, nil
	case blocker.MayHideFile(g, f.full.Outline):
	case !g.HasDerivedProviders():
		return f, g.Err() // a module that cannot be read may hold such a provider
	}
	values, err := s.engine.Values(ctx, f.full)
	if err != nil {
		return f, err
	} else if values.Withheld() {
		return f, s.checkByText(ctx, values)
	}
	f.known = s.know(values.As(plan.FullPlan))
	if err := s.checkOrder(f.known.View); err != nil {
		return f, err
	}
	switch f.needs = s.providersFirst(f); {
	case len(f.needs) > 0:
	case s.progress.FollowsUp():
		return s.followUp(f)
	default:
		f.needs, err = schedule.Unblocking(f.known, s.Order)
		f = f.withFilesFirst()
	}
	return f, err
}

// followUp finds what -until-empty still has to apply.
func (s *search) followUp(f findings) (findings, error) {
	left, values := s.progress.Remaining(f.known.View), f.known.View.Values()
	limited := len(left.Perpetual)+len(left.Unsettled) > 0
	switch {
	case len(left.Fresh) > 0:
	case limited:
		return findings{done: true}, s.leave(left, values)
	case !values.OutputsChange && !slices.ContainsFunc(values.Changes, (*plan.Change).Acts):
		return findings{done: true}, nil // a check block's read is in every plan
	}
	s.progress = s.progress.Reopening(left.Fresh)
	// The stage is limited to what is new, if the plan also has what must not be repeated.
	if limited {
		f.known, f.needs = schedule.Know(f.known.Diagnosis, s.progress), schedule.FollowingUp(left.Fresh)
		f.settings.Order = nil
	}
	return f, nil
}

// leave ends a run whose follow-up plan has only changes that are not to be applied. It is done if none can settle.
func (s *search) leave(left progress.Remainder, values *plan.Plan) error {
	if len(left.Perpetual) > 0 {
		s.listener.Note("Not repeated, since every plan has the same change to them: " + addr.List(left.Perpetual) + ".")
	}
	unsettled := slices.Concat(addr.Strings(left.Unsettled), values.SettledOutputs)
	if len(unsettled) == 0 {
		return nil
	}
	return stop.Failf("the plan is not empty yet: it still changes %s. One run changes an object twice at most, "+
		"and repeats no change that every plan has; run again to go on", strings.Join(unsettled, ", ")).As(stop.Incomplete)
}

// checkByText refuses a plan that works, if only its values would show whether it may be the last stage.
func (s *search) checkByText(ctx context.Context, outline *plan.Plan) error {
	if len(s.orderToApply()) > 0 {
		return needsJSON(outline, toOrder)
	}
	current, err := s.engine.State(ctx)
	if err != nil {
		return err
	}
	g := s.graph
	changes := g.DependingOn(list.Map(outline.Pending(), func(c *plan.Change) graph.Node { return graph.NodeOf(c.Addr) }))
	for _, o := range current.Objects {
		if provider, configured := g.ProviderOf(graph.NodeOf(o.Addr)); configured && changes(provider) {
			return needsJSON(outline, "without it, a provider that is configured from a changing resource "+
				"cannot be trusted. Apply that resource first with -target")
		}
	}
	return nil
}
