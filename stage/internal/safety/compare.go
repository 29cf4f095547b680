package safety

import (
	"slices"
	"sync"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/wording"
)

// Compare checks a stage's own plan against the full one. On a difference it
// returns wider targets, with which the stage has to be planned again; or it refuses.
func Compare(s route.Selection, stage *plan.Plan) (route.Selection, error) {
	wider := withDependents(s, stage.Pending(), plannable(s))
	if wider = withSharers(wider, stage.Pending(), plannable(s)); wider.Wider(s) {
		return wider, nil
	}
	unfiltered := sync.OnceValue(s.Unfiltered)
	for _, c := range stage.Pending() {
		if c.Deposed {
			continue
		}
		if wider, err := compareChange(s, c, unfiltered); wider.Wider(s) || err != nil {
			return wider, err
		}
	}
	return compareActions(s, stage)
}

// plannable returns the changes that the stage could take along.
func plannable(s route.Selection) []*plan.Change {
	behind := slices.DeleteFunc(slices.Clone(s.View.Predicted()), func(c *plan.Change) bool { return !c.Removes() || !s.DeletesBlocked(c.Addr) })
	return append(s.View.Values().Pending(), behind...)
}

func compareChange(s route.Selection, c *plan.Change, unfiltered func() route.Selection) (route.Selection, error) {
	var refusal error
	wider, full := s, s.View.Values().Change(c.Addr)
	switch {
	case c.Actions.DestroyBeforeCreate() && createsFirst(s.View, c):
		refusal = wording.CreateFirstLost(c.Addr)
	case !s.View.HasFullPlan() && !s.View.Selected(c.Addr):
		refusal = wording.NotTargeted(c)
	case !s.View.HasFullPlan() || full == nil && !s.UserTargets: // there is nothing to compare it with
	case full == nil:
		const why = "the stage brings its block along, and only these instances are within your bounds"
		wider, refusal = s.With(s.BlockForSafety(graph.NodeOf(c.Addr), why)...), wording.NotTargeted(c)
	case !slices.Equal(c.Actions, full.Actions):
		wider, refusal = unfiltered(), wording.ActionsDiffer(full, c)
	case c.After != nil && !c.SameValues(full):
		wider = unfiltered()
	}
	if wider.Wider(s) {
		return wider, nil
	}
	return s, refusal
}

// compareActions keeps the engine from dropping an action. It does that when it
// brings a resource along that is no target itself.
func compareActions(s route.Selection, stage *plan.Plan) (route.Selection, error) {
	wider := s
	for _, c := range stage.Pending() {
		switch keptOut := wider.KeepingOut(c.Addr.Block()); {
		case !s.View.Lifecycle(graph.NodeOf(c.Addr)).HasActions || wider.Names(c.Addr):
		case !wider.Brings(c.Addr) && keptOut.Wider(wider):
			wider = keptOut // it came only because its condition names a target
		default:
			wider = wider.With(route.ForSafety(c.Addr, "its actions run only if it is a target"))
		}
	}
	if wider.Wider(s) || !s.View.HasFullPlan() {
		return wider, nil
	}
	for _, invocation := range s.View.Values().Invocations {
		same := func(staged plan.Invocation) bool { return staged.Name() == invocation.Name() }
		if c := stage.Change(invocation.Trigger); c != nil && c.Pending() && !slices.ContainsFunc(stage.Invocations, same) {
			return s, wording.ActionLost(invocation)
		}
	}
	return s, nil
}

// AfterFailure returns wider targets after their plan has failed, if there are any to try.
// missingMoves is the ends of pending moves that the engine said were left out.
func AfterFailure(s route.Selection, a blocker.Analysis, missingMoves []addr.Addr) route.Selection {
	wider := s
	for _, end := range missingMoves {
		wider = wider.With(route.ForSafety(end, route.WhyMove))
	}
	for _, b := range a.Reported() {
		// The engine brings along a resource whose action condition names a target.
		if b.Kind == record.UnknownActionCondition {
			wider = wider.KeepingOut(b.Addr)
		}
	}
	if wider.Wider(s) {
		return wider
	}
	return s.Unfiltered()
}

// NewBlockers returns the errors of a stage's plan that the full plan did not have and that a stage may cure.
// An old engine can hide one blocker behind another that has nothing to do with it.
func NewBlockers(a blocker.Analysis, errors []diag.Diagnostic) []diag.Diagnostic {
	if a.View.HasFullPlan() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(errors), func(d diag.Diagnostic) bool {
		same := func(seen diag.Diagnostic) bool { return seen.Place() == d.Place() && seen.Address == d.Address }
		return !blocker.Stageable(d) || slices.ContainsFunc(a.Errors, same)
	})
}

// NeedsJSON refuses a plan that has only its text, if a service gives no plan JSON.
// With an engine that has no JSON at all, tfstage goes by the text, and treats all but creations as early destroys.
func NeedsJSON(values *plan.Plan, need plan.Need) error {
	if values.NoJSON == nil || values.NoJSON.OldEngine != "" {
		return nil
	}
	return wording.NoJSON(values.NoJSON, need)
}
