package schedule

import (
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/step"
)

// Lessons is what the plans of a stage have taught. The zero value is nothing.
// The search ends because they only grow. First starts afresh only when another field has grown.
type Lessons struct {
	Errors []diag.Diagnostic // blockers that the full plan hid, as old engines do
	Needs  []Need            // a move that only the engine knew of, or deletions that clear a cycle in the stage

	// After a Mismatch the stage is simpler. NoOverlay says why.
	NoMoveStage, NoOptional bool
	NoOverlay               string

	// First is about the first stage, also if that is a refresh-only one.
	First struct {
		Level          graph.Level // the narrowest at which to look for prerequisites
		MovesInOverlay bool        // a refresh is blocked in the configuration as it is
		Targets        []record.Target
		Emptied        []graph.Node // blocked calls that the engine expands although the stage does not need them
	}
}

func (l Lessons) withTargets(targets []record.Target) *Lessons {
	l.First.Targets = slices.Concat(l.First.Targets, targets)
	return &l
}

// afresh returns the lessons for another first stage.
func (l Lessons) afresh() *Lessons {
	l.First = Lessons{}.First
	return &l
}

// taught returns the problem with the needs that plans have shown.
func (p problem) taught(lessons Lessons) (_ problem, err error) {
	if len(lessons.Errors) > 0 {
		facts := graph.Facts{Values: p.values(), Targets: p.Mode.Targets, Excludes: p.Mode.Excludes}
		p.Known = Know(blocker.Diagnose(p.View.Graph, slices.Concat(p.Errors, lessons.Errors), facts), p.Progress)
		others := list.Filter(p.needs, func(n Need) bool { return n.Blocker == nil && n.Kind != Declared })
		p.needs, err = Unblocking(p.Known, p.Order)
		p.needs = append(p.needs, others...)
	}
	p.needs = slices.Concat(lessons.Needs, p.needs)
	return p, err
}

// Mismatch is a refusal that may not hold for a simpler stage, or after a new full plan.
type Mismatch struct{ Refusal error }

func (m Mismatch) Error() string { return m.Refusal.Error() }

// Verify checks the first stage's own plan. own is its values, or nil if it failed.
// It returns nil if the plan may be applied, and otherwise the lessons to Solve with next.
func Verify(s Schedule, planned *runner.Plan, own *plan.Plan) (*Lessons, error) {
	first := s.stages[0]
	switch {
	case first.refreshOnly:
		return s.verifyMoves(planned)
	case s.Mode.Destroy:
		return s.verifyDestroy(planned, own)
	case planned.Failed:
		return s.afterFailure(planned)
	}
	isNew := func(c *plan.Change) bool {
		return !s.done(c.Addr) && !first.skips(c) && (!c.IsHelper() || c.Removes())
	}
	targets, refusal := first.verified(own)
	switch {
	case len(targets) > 0:
		return s.lessons.withTargets(targets), nil
	case refusal == nil && !slices.ContainsFunc(own.Pending(), isNew):
		more := s.lessons.afresh()
		more.First.Level = s.level + 1
		return more, nil
	case refusal != nil:
		return nil, Mismatch{refusal}
	}
	return nil, nil
}

func (s Schedule) afterFailure(failed *runner.Plan) (*Lessons, error) {
	first, more, errs := s.stages[0], s.lessons.afresh(), diag.Errors(failed.Diagnostics)
	if blocked := list.Filter(failed.MissingMoves(), s.View.Blocked); len(blocked) > 0 {
		if slices.ContainsFunc(s.Progress.Steps(), func(applied step.Step) bool { return applied.RefreshOnly }) {
			return nil, moveBlocked(blocked[0], failed)
		}
		more.Needs = slices.Concat(more.Needs, Moving([]*plan.Change{{Addr: blocked[0]}}))
		return more, nil
	}
	if cycle := s.cycleIn(errs); len(cycle) > 0 {
		more.Needs = slices.Concat(cycle, more.Needs)
		return more, nil
	}
	if calls := s.expandedInVain(errs); len(calls) > 0 {
		more.First = s.lessons.First
		more.First.Emptied = slices.Concat(more.First.Emptied, calls)
		return more, nil
	}
	wanted := moveTargets(failed.MissingMoves())
	for _, b := range s.Blockers() {
		// The engine brings along a resource whose action condition names a target.
		if b.Kind == record.UnknownActionCondition && !b.Expected {
			wanted = append(wanted, keepingOut(b.Addr))
		}
	}
	if targets := first.lacks(wanted); len(targets) > 0 {
		return s.lessons.withTargets(targets), nil
	} else if targets := first.lacks(first.allUnfiltered()); len(targets) > 0 {
		return s.lessons.withTargets(targets), nil
	}
	if unseen := list.Filter(errs, s.isNewBlocker); len(unseen) > 0 {
		more.Errors = slices.Concat(more.Errors, unseen)
		return more, nil
	}
	return nil, Mismatch{blocker.PlanFailed(errs)}
}

// expandedInVain returns the blocked calls whose keys have failed the stage's plan too. OpenTofu 1.11 expands a
// module for its variable validations, and any engine for an output, once all resources that they need are targets.
func (s Schedule) expandedInVain(errs []diag.Diagnostic) (calls []graph.Node) {
	for _, b := range s.Blockers() {
		n := graph.NodeOf(b.Block)
		failed := slices.ContainsFunc(errs, func(d diag.Diagnostic) bool { return d.File == b.File && d.Line == b.Line })
		isCall := b.Kind == record.UnknownKeys && strings.HasPrefix(n.Name, "module.") && s.View.CanEmpty(n)
		if failed && isCall && s.noOverlay() == "" && !slices.Contains(s.lessons.First.Emptied, n) {
			calls = append(calls, n)
		}
	}
	return calls
}

// cycleIn returns the deletions that have to go before a stage whose own changes have no order. That is tried once.
func (s Schedule) cycleIn(errs []diag.Diagnostic) []Need {
	if hasKind(s.needs, BreakCycle) {
		return nil
	}
	blockers := list.FlatMap(list.Filter(errs, blocker.SaysCycle), func(d diag.Diagnostic) []record.Blocker {
		return blocker.CycleBlockers(s.View, s.changes, d)
	})
	return list.Map(needsOf(slices.DeleteFunc(blockers, s.TriedBefore)), func(n Need) Need {
		n.Ahead = true
		return n
	})
}

// TriedBefore reports whether b is a suspected blocker that an earlier stage was for.
func (k Known) TriedBefore(b record.Blocker) bool {
	same := func(old record.Blocker) bool { return old.Address == b.Addr.String() && old.Place == b.Place }
	return b.IsSuspected() && slices.ContainsFunc(k.Progress.Steps(), func(applied step.Step) bool {
		return slices.ContainsFunc(applied.Blockers, same)
	})
}

// isNewBlocker reports whether a stage may cure an error that the full plan did not have.
// An engine that saves no failed plan can hide one blocker behind another that has nothing to do with it.
func (k Known) isNewBlocker(d diag.Diagnostic) bool {
	same := func(seen diag.Diagnostic) bool { return seen.Place() == d.Place() && seen.Address == d.Address }
	return !k.View.HasFullPlan() && blocker.Stageable(d) && !slices.ContainsFunc(k.Errors, same)
}

// Retreat returns the lessons for a simpler first stage than that of s, and a note that says so. They are nil if
// there is none: the stage has no optional part left.
func (l Lessons) Retreat(s Schedule, cause string) (_ *Lessons, note string) {
	switch {
	case s.movesMayRideAlong && !l.NoMoveStage:
		l.NoMoveStage = true
		note = "A refresh-only stage cannot make the pending moves, so this stage does, " +
			"and deletes the old objects of what it moves and replaces."
	case s.hasOptional && !l.NoOptional:
		l.NoOptional = true
		note = "The stage cannot be planned with its optional targets, so it goes on without them. -verbose shows why."
	case l.NoOverlay == "" && (s.UsesOverlay() || s.KeepsOld()):
		l.NoOverlay = cause
		note = "The stage is planned without tfstage's own files, since " + cause + "."
	default:
		return nil, ""
	}
	return l.afresh(), note
}
