package planner

import (
	"context"
	"maps"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/schedule"
)

// gaps returns the parts of the preview that later plans will not bear out. It is for a preview that may be approved.
func (s *search) gaps(ctx context.Context, f findings, view *graph.View, by schedule.Evidence) (plan.Gaps, error) {
	full := view.Values()
	if !s.Trial.PreviewIsRead || full.Basis != plan.FullPlan {
		return nil, nil
	}
	changes, others := full.Pending(), []*plan.Plan{by.Own}
	if by.Trial != nil && by.Trial.Values != nil {
		isTried := func(c *plan.Change) bool { return c.Origin == plan.Tried && c.Pending() }
		changes, others = append(changes, list.Filter(by.Trial.Changes, isTried)...), append(others, by.Trial.Values)
	}
	varying, err := s.varying(ctx, f, full, others)
	if err != nil {
		return nil, err
	}
	if by.Trial != nil && len(s.progress.Steps()) == 0 {
		blocked, err := by.Trial.Varying(ctx, s.engine, view)
		if err != nil {
			return nil, err
		}
		maps.Copy(varying, blocked)
	}
	gaps := view.Gaps(changes, varying, f.unwritten)
	// The diff of the first stage has the values that it applies.
	var repeated []string
	for _, c := range by.Own.Pending() {
		for _, gap := range list.Filter(gaps[c.Addr], func(gap plan.Gap) bool { return gap.Cause == plan.Varies }) {
			repeated = append(repeated, addr.Join(c.Addr.String(), gap.Path[0]))
		}
	}
	if len(repeated) > 0 {
		s.listener.Note("These have a part that differs in every plan, so a later stage may update it again: " +
			strings.Join(list.Unique(repeated), ", ") + ".")
	}
	return gaps, nil
}

// mayVary returns the changes that depend on a new result of a data source. Only a second plan shows
// whether such a result differs every time.
func mayVary(view *graph.View, sameReads []addr.Addr) []addr.Addr {
	var fresh []graph.Node
	same := list.Set(sameReads)
	for _, o := range view.Values().Objects {
		if !o.Addr.Managed() && !same[o.Addr] && view.Values().Change(o.Addr) == nil {
			fresh = append(fresh, graph.NodeOf(o.Addr))
		}
	}
	uses := view.DependingOn(fresh)
	return plan.AddrsOf(view.Values().Pending(), func(c *plan.Change) bool {
		return !c.Removes() && uses(graph.NodeOf(c.Addr))
	})
}

// isNotOfCopy passes over the argument that a trial's copy gives a program, so that it runs in the real folder.
func isNotOfCopy(gap plan.Gap) bool { return gap.Path[0] != "working_dir" }

// varying returns what differs in every plan. Another plan may disagree with the full one since it is of a copy,
// or since something has just changed once. So that part is then planned again, and has to give a third value.
func (s *search) varying(ctx context.Context, f findings, full *plan.Plan, others []*plan.Plan) (plan.Gaps, error) {
	var disputed []addr.Addr
	for _, other := range others {
		// A plan has the stored result of what it has not read.
		read := s.graph.Planned(list.Map(other.Changes, func(c *plan.Change) addr.Addr { return c.Addr }))
		for a, gaps := range full.Differing(other) {
			if read[graph.NodeOf(a)] && slices.ContainsFunc(gaps, isNotOfCopy) {
				disputed = append(disputed, a)
			}
		}
	}
	if len(disputed) == 0 || len(s.progress.Steps()) > 0 {
		return plan.Gaps{}, nil
	}
	f.request.Within = s.graph.Selecting(disputed, full)
	planned, err := s.plan(ctx, f.request)
	if s.handled(planned); err != nil || planned.File == "" {
		return plan.Gaps{}, err
	}
	again, err := s.engine.Values(ctx, planned)
	if err != nil {
		return nil, err
	}
	varying, repeated := plan.Gaps{}, full.Differing(again)
	for _, other := range others {
		first, third := full.Differing(other), other.Differing(again)
		for a, gaps := range repeated {
			for _, gap := range gaps {
				if first.Touch(a, gap.Path[0]) && third.Touch(a, gap.Path[0]) {
					varying[a] = append(varying[a], gap)
				}
			}
		}
	}
	return varying, nil
}
