package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/trial"
)

// A stage that only creates has no lifecycle to get wrong, so the plans before it are enough to check it against.
// It can be worked out from the last schedule and the new state, which saves a plan that would fail.

// CanAdvance reports whether that is worth trying for the stage after the first of s, which has been applied.
func (s Schedule) CanAdvance(soFar progress.Progress) bool {
	notKeys := func(n Need) bool { return n.Kind != Unblock || n.Blocker.Kind != record.UnknownKeys }
	switch {
	case s.lastRound() < 2:
		return false // the next full plan is expected to work
	case slices.ContainsFunc(s.needs, notKeys) || !s.View.HasFullPlan():
		return false // only keys can be evaluated, and only from a full plan
	case s.Strategy != nil || len(s.Held) > 0 || !s.untargeted() || s.Order.isFirstFlag(0):
		return false // optional targets, holds, the user's own targets and -first are read from a full plan
	case s.values().Basis == plan.FullPlan && len(s.values().Unplanned()) > 0:
		return false // only the engine can tell what becomes of an object that exists
	case len(soFar.ToReplace()) > 0:
		return false // a replacement is no creation
	}
	return !s.View.HasDerivedProviders() // only a full plan shows whether their settings are known
}

// Advance returns the schedule from the current state on, and whether its first stage is sure enough to plan.
func (s Schedule) Advance(current *plan.Plan, soFar progress.Progress) (next Schedule, sure bool) {
	changed := soFar.Changed()
	p := s.advanced(s.values().Advance(current, changed, nil), soFar)
	unsure := func(first record.Prerequisite) bool {
		return !isFirm(first) || !first.Addr.Module.Exact() || changed[first.Addr]
	}
	if due := p.dueFirst(); len(due) == 0 || slices.ContainsFunc(due, unsure) {
		return Schedule{}, false
	}
	next, refusal := Solve(p.Known, nil, p.Settings, Lessons{})
	if refusal != nil || next.level != graph.ByValue || p.View.Degraded() != nil {
		return next, false // the full plan that follows gives any refusal again
	}
	// Only a full plan would show that a lookup or a listing has seen the files of an overlay.
	return next, !next.UsesOverlay() || !next.ReadsOutside()
}

// advanced returns the problem as it is expected to stand once the state has the given values.
func (p problem) advanced(values *plan.Plan, soFar progress.Progress) problem {
	var diagnosis blocker.Diagnosis
	diagnosis.View = p.View.Advanced(values)
	p.Known, p.needs, p.Order = Know(diagnosis, soFar), nil, nil
	p.needs = p.withHidden()
	return p
}

// BorneOutBy reports whether the own plan of such a stage only creates what was foreseen, triggers nothing, creates
// every prerequisite, and shows the attributes that are waited for to be really unknown. tried may be nil.
func (s Schedule) BorneOutBy(own *plan.Plan, tried *trial.Result) bool {
	foreseen := s.changes
	if tried != nil {
		foreseen = slices.Concat(s.values().Changes, tried.Changes)
	}
	exact := plan.New(foreseen, nil)
	patterns := list.Filter(foreseen, func(c *plan.Change) bool { return !c.Addr.Exact() })
	for _, c := range list.Filter(own.Changes, (*plan.Change).Acts) {
		agrees := func(earlier *plan.Change) bool { return earlier != nil && foretells(earlier, c) }
		if !agrees(exact.Change(c.Addr)) && !slices.ContainsFunc(patterns, agrees) {
			return false
		}
		if c.Action() != plan.Create || len(s.View.Watchers(c.Addr)) > 0 || s.View.Lifecycle(nodeOf(c)).HasActions {
			return false
		}
	}
	created, due := plan.AddrsOf(own.Changes, (*plan.Change).Acts), s.dueFirst()
	if !slices.ContainsFunc(due, func(first record.Prerequisite) bool { return first.Confidence != record.Sure }) {
		return covers(created, due)
	}
	stillDue := s.advanced(s.values().Advance(s.values(), nil, own.Changes), s.Progress).dueFirst()
	stillUnknown := list.Map(stillDue, func(first record.Prerequisite) addr.Addr { return first.Addr })
	return covers(created, due) && covers(stillUnknown, due)
}

// foretells reports whether a creation is one that an earlier change stands for, with the values that were known then.
func foretells(earlier, c *plan.Change) bool {
	sameValues := earlier.Origin == plan.Predicted || len(c.KnownToDiffer(earlier)) == 0
	return earlier.Addr.Matches(c.Addr) && earlier.Actions.Create() && sameValues
}

func covers(instances []addr.Addr, prerequisites []record.Prerequisite) bool {
	has := map[addr.Addr]bool{}
	for _, a := range instances {
		has[a] = true
		has[addr.Addr{Module: a.Module, Name: a.Name, Key: addr.AnyKey}] = true
	}
	return !slices.ContainsFunc(prerequisites, func(first record.Prerequisite) bool { return !has[first.Addr] })
}
