package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/step"
)

// A destroy has no blockers to stage for: what blocks it is the refresh pass, which is narrowed or left out.
// It has stages only if some are declared, and those go in reverse.

// part is what one stage of a destroy deletes.
type part struct {
	position int
	changes  []*plan.Change
}

// destroying is Solve for a destroy. For a full plan that failed, it only says whether it may be made without refresh.
func (s Schedule) destroying() (Schedule, error) {
	if len(s.Errors) > 0 {
		return s, s.unsafeWithoutRefresh()
	}
	if s.parts = s.reversed(s.values().Pending()); len(s.parts) < 2 {
		return s, s.View.Err()
	}
	later := without(s.values().Pending(), s.parts[0].changes)
	goesLater := func(end record.Target) bool {
		return slices.ContainsFunc(later, func(c *plan.Change) bool { return end.Addr.Contains(c.Addr) })
	}
	// The engine wants both ends of a pending move among the targets, which would destroy such an end too early.
	if slices.ContainsFunc(s.lessons.First.Targets, goesLater) {
		s.stages = []stage{s.moveStage(s.lessons.First.Targets)}
	} else {
		first := stage{problem: s.problem, round: 1, isBlocked: nothing}
		s.stages = []stage{first.add(append(s.targetsOf(s.parts[0]), s.lessons.First.Targets...)...)}
	}
	return s, nil
}

func (p problem) unsafeWithoutRefresh() error {
	if p.Mode.NoRefresh || blocker.Classify(p.Errors, blocker.DestroyPlan) != blocker.SkipRefresh {
		return blocker.PlanFailed(p.Errors)
	}
	for _, provider := range p.View.UnknownProvidersInUse() {
		return stop.Refusef("the destroy can only be planned without refresh, but the settings of %s (%s) come from %s, "+
			"which is gone. The provider may then reach another server and delete things there. If you are sure of where "+
			"it connects, pass -refresh=false; if its objects went with %[3]s, remove them with \"tfstage state rm\"",
			provider.Addr, provider.Place, provider.Prerequisites[0].Addr).With(p.Errors)
	}
	return nil
}

// reversed sorts changes into the parts that have any: that of -first, the rest, and then each
// stage block from the last to the first. An object stays for as long as a stage block that needs it does.
func (p problem) reversed(changes []*plan.Change) (parts []part) {
	needed := make([]map[string]bool, len(p.Order))
	for position, stage := range p.Order {
		if p.Order.isNamed(position) {
			needed[position] = p.neededBy(stage.Addrs())
		}
	}
	at := make([][]*plan.Change, p.Order.rest()+1)
	for _, c := range changes {
		position := p.Order.firstWhere(func(position int) bool {
			return selects(p.Order[position], c.Addr) || needed[position][c.Addr.Unkeyed().String()]
		})
		at[position] = append(at[position], c)
	}
	for position, changes := range slices.Backward(at) {
		switch {
		case len(changes) == 0:
		case p.Order.isFirstFlag(position):
			parts = slices.Insert(parts, 0, part{position, changes})
		default:
			parts = append(parts, part{position, changes})
		}
	}
	return parts
}

// neededBy returns the blocks that targets depend on, by the configuration or by the state.
func (k Known) neededBy(targets []addr.Addr) map[string]bool {
	needed := map[string]bool{}
	for n := range k.View.Brought(targets) {
		needed[n.Addr().String()] = true
	}
	for _, o := range k.values().Objects {
		if !slices.ContainsFunc(targets, func(target addr.Addr) bool { return target.Contains(o.Addr) }) {
			continue
		}
		for _, block := range o.DependsOn {
			// For the targets' own blocks the configuration counts, since it knows that module instances keep apart.
			a, err := addr.Parse(block)
			if err == nil && !slices.ContainsFunc(targets, func(target addr.Addr) bool { return target.Unkeyed().Contains(a) }) {
				needed[block] = true
			}
		}
	}
	return needed
}

// targetsOf names a block in place of its instances where all of them go.
func (p problem) targetsOf(going part) []record.Target {
	staying, goes := map[addr.Addr]bool{}, plan.New(going.changes, nil)
	for _, o := range p.values().Objects {
		staying[o.Addr.Block()] = staying[o.Addr.Block()] || goes.Change(o.Addr) == nil
	}
	addrs := list.Map(going.changes, func(c *plan.Change) addr.Addr {
		if staying[c.Addr.Block()] {
			return c.Addr
		}
		return c.Addr.Block()
	})
	reason := record.AsDeclared
	if going.position == p.Order.rest() {
		reason = record.Undeclared
	}
	return list.Map(addr.Sorted(addrs), func(a addr.Addr) record.Target { return record.Target{Addr: a, Reason: reason} })
}

// RestOfDestroy returns the sets of targets to try for all that some values leave. The first has the data sources too,
// which go best while their providers still have settings. It fails if one looks up by name what is gone.
func RestOfDestroy(g *graph.Graph, values *plan.Plan) (tries [][]addr.Addr) {
	left := values.Remaining()
	for _, o := range values.Deposed {
		left = append(left, o.Addr)
	}
	left = addr.Sorted(list.Map(left, addr.Addr.Block))
	managed := list.Filter(left, addr.Addr.Managed)
	if len(managed) == 0 {
		return nil
	}
	stays := list.Set(list.Map(managed, graph.NodeOf))
	all := list.Filter(left, func(a addr.Addr) bool {
		if a.Managed() {
			return true
		}
		// A target brings what it depends on into the refresh pass.
		for n := range g.Dependencies([]addr.Addr{a}) {
			if !stays[n] {
				return false
			}
		}
		return true
	})
	return slices.CompactFunc([][]addr.Addr{all, managed}, slices.Equal)
}

// verifyDestroy is Verify for a part of a destroy. The engine also deletes what depends on a target.
// That is meant with -first, and otherwise breaks the declared order.
func (s Schedule) verifyDestroy(planned *runner.Plan, own *plan.Plan) (*Lessons, error) {
	if ends := planned.MissingMoves(); len(ends) > 0 && len(s.lessons.First.Targets) == 0 {
		return s.lessons.withTargets(moveTargets(ends)), nil
	} else if planned.Failed {
		return nil, blocker.PlanFailed(diag.Errors(planned.Diagnostics))
	}
	first := s.parts[0]
	switch outside, early := without(own.Pending(), s.values().Pending()), without(own.Pending(), first.changes); {
	case len(own.Pending()) == 0:
		return nil, Mismatch{stop.Failf("no progress: the full destroy deletes %s, but a stage for it does not; "+
			"destroy all at once, with -settings=none and no -first", first.changes[0].Addr)}
	case len(outside) > 0:
		return nil, Mismatch{notTargeted(outside[0])}
	case len(early) > 0 && !s.Order.isFirstFlag(first.position):
		return nil, Mismatch{stop.Refusef("the next stage of the destroy would also delete %s, which a declared stage "+
			"still needs; add what it depends on to the targets of its stage, or destroy all at once with -settings=none",
			early[0].Addr)}
	}
	return nil, nil
}

// describeDestroy is Describe for a destroy in parts.
func (s Schedule) describeDestroy(full *runner.Plan, own *plan.Plan) step.Step {
	all, parts, number := s.values().Pending(), s.parts, s.Progress.Stages()+1
	var whole record.Preview
	if first := s.stages[0]; first.refreshOnly {
		whole.Stages = append(whole.Stages, refreshing(record.Stage{Number: number, Targets: first.listed()}, nil, own))
		number++
	} else {
		parts = slices.Insert(s.reversed(without(all, own.Pending())), 0, part{parts[0].position, own.Pending()})
	}
	whole.LastStage = number + max(len(parts)-1, 1)
	for i, going := range parts {
		for _, c := range going.changes {
			whole.Changes = append(whole.Changes, record.EntryOf(c, number+i))
		}
		stage := record.Stage{
			Number: number + i, Declared: s.Order.declarationAt(going.position),
			Targets: s.targetsOf(going), Changes: record.ChangesIn(plan.New(going.changes, nil)),
		}
		if i == 0 {
			stage.Targets = s.targetsOf(s.parts[0])
		}
		if stage.Number < whole.LastStage {
			whole.Stages = append(whole.Stages, stage)
		}
	}
	for i := range whole.Stages {
		whole.Stages[i].Expected, whole.Stages[i].Early, whole.Stages[i].Status = whole.LastStage, true, record.Planned
	}
	preview := &step.Preview{Preview: whole, Planned: all, Rendering: full.Rendering, Full: full}
	return step.Step{Stage: whole.Stages[0], Values: own, Preview: preview}
}
