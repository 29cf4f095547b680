package stage

import (
	"context"
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
	"tfstage/runner"
)

// planSafely plans the targets, and widens them until the stage gives each
// instance the actions that the whole plan gives it. Each turn adds a target, so it ends.
func (r *run) planSafely(ctx context.Context, s *selection) (*runner.Plan, *plan.Plan, error) {
	for ; ; s.tidy() {
		p, err := r.plan(ctx, runner.PlanRequest{Targets: s.addrs()})
		if err != nil {
			return nil, nil, err
		}
		if p.Failed {
			if err := s.mendFailure(p); err != nil {
				return nil, nil, err
			}
			r.Events(Handled{p.Diagnostics})
			continue
		}
		changes, err := r.values(ctx, p)
		if err != nil {
			return nil, nil, err
		}
		if widened, err := s.mendDifferences(changes); !widened || err != nil {
			return p, changes, err
		}
	}
}

func everyBlock(graph.Node) bool { return true }

// mendFailure widens the targets after their plan has failed, or says why that cannot help.
func (s *selection) mendFailure(p *runner.Plan) error {
	widened := false
	for _, end := range p.MissingMoves() {
		if s.view.Behind(end) {
			move := s.view.MoveInto(end)
			return refusal("%s has a pending move, but cannot be planned before %s (%s) is unblocked, and the engine rejects any stage that leaves a move out. "+
				"Make the move first, then run again:\n  tfstage state mv %s", end, s.blockers[0].Addr, s.blockers[0].Place, runner.Positional(move.From, move.To))
		}
		widened = s.add(end, Safety) || widened
	}
	if widened || s.unfilter(everyBlock) {
		return nil
	}
	errors := diag.Errors(p.Diagnostics)
	unseen := slices.DeleteFunc(slices.Clone(errors), func(d diag.Diagnostic) bool {
		return !stageable(d) || slices.ContainsFunc(s.errors, func(seen diag.Diagnostic) bool {
			return seen.Place() == d.Place() && seen.Address == d.Address
		})
	})
	if len(unseen) > 0 && !s.view.Whole() {
		return &blockedAgain{unseen}
	}
	return planFailure(errors)
}

// mendDifferences compares a stage's changes with the whole plan, and reports whether it widened the targets.
func (s *selection) mendDifferences(stage *plan.Plan) (widened bool, err error) {
	if s.takeInDependents(stage.Pending()) {
		return true, nil
	}
	for _, c := range stage.Pending() {
		if c.Deposed {
			continue
		}
		whole := s.view.Values().Change(c.Addr)
		switch {
		case c.Actions.DestroyBeforeCreate() && s.mustCreateFirst(c):
			return false, refusal("one apply would create the new %s before deleting the old one, because a resource that depends on it sets create_before_destroy. "+
				"That resource cannot be planned yet, so a stage would delete first. Set create_before_destroy on %s itself", c.Addr, c.Addr.Block())
		case !s.view.Whole() || whole == nil && !s.bounded:
		case whole == nil:
			if s.addWhole(graph.NodeOf(c.Addr), Safety) {
				return true, nil
			}
			return false, refusal("the stage would %s %s, which your -target or -exclude leaves out; widen those flags", c.Verb(), c.Addr)
		case !slices.Equal(c.Actions, whole.Actions):
			if s.unfilter(everyBlock) {
				return true, nil
			}
			return false, refusal("one apply would %s %s, but the stage would %s it. If it has just been changed outside, run again; otherwise stage by hand with -target",
				whole.Verb(), c.Addr, c.Verb())
		case c.After != nil && !c.SameValues(whole) && s.unfilter(everyBlock):
			return true, nil
		}
	}
	return false, nil
}

// mustCreateFirst reports whether one whole apply would create c's new object before deleting the old.
func (s *selection) mustCreateFirst(c *plan.Change) bool {
	if whole := s.view.Values().Change(c.Addr); s.view.Whole() && whole != nil {
		return whole.Actions.CreateBeforeDestroy()
	}
	return c.Actions.CreateBeforeDestroy() || slices.ContainsFunc(s.view.Dependents(graph.NodeOf(c.Addr)), s.view.CreatesFirst)
}

// takeInDependents adds what can be planned below each create-before-destroy
// replacement: the old object goes at the end of this stage, and the setting
// itself is inherited only from dependents that are in the plan.
func (s *selection) takeInDependents(changes []*plan.Change) (added bool) {
	done := map[graph.Node]bool{}
	for _, c := range changes {
		replaced := graph.NodeOf(c.Addr)
		if done[replaced] || !c.Actions.Replace() || !s.mustCreateFirst(c) {
			continue
		}
		done[replaced] = true
		for _, n := range s.view.Dependents(replaced) {
			changing := !s.view.Whole() || slices.ContainsFunc(s.view.Values().ChangesOf(n.Path, n.Name), (*plan.Change).Pending)
			if !s.view.Behind(s.view.Address(n)) && (changing || s.view.CreatesFirst(n) && !s.view.CreatesFirst(replaced)) {
				added = s.addWhole(n, Safety) || added
			}
		}
	}
	return added
}

// instancesOf returns the instances of a block that exist or are to be created.
func (a *analysis) instancesOf(n graph.Node) []addr.Addr {
	var instances []addr.Addr
	for _, block := range a.view.Blocks(n) {
		instances = append(instances, a.view.Pending(block)...)
	}
	for _, o := range a.view.Values().ObjectsOf(n.Path, n.Name) {
		instances = append(instances, o.Addr)
	}
	return sortedAddrs(instances)
}
