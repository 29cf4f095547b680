package preview

import (
	"cmp"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/safety"
	"tfstage/stage/step"
)

func (p Preview) lastStage() int { return p.progress.Stages() + len(p.selections) + 1 }

// described returns the preview with what a person has to know of each early stage. first may be nil.
func (p Preview) described(first *plan.Plan) Preview {
	left := p.Known()
	var possible []record.Warning
	var later []record.Stage
	early := map[graph.Node]bool{}
	p.Early = nil
	for i, s := range p.selections {
		values := plan.New(s.Expected(left), nil)
		if i == 0 && first != nil {
			values = first
		}
		left = without(left, slices.DeleteFunc(values.Pending(), s.Skips))
		unblocks, triggers := unblockedIn(s.Round, p.Blockers), safety.Triggers(p.View, values)
		stage := record.Stage{
			Number: p.progress.Stages() + i + 1, Expected: p.lastStage(), Early: true, Status: record.Planned,
			Targets: s.Targets(), Blockers: list.Map(unblocks, record.Blocker.Summarized), Changes: changesOf(s, values), Actions: record.ActionsIn(values),
			Warnings: safety.EarlyDestroys(s, values), Declared: p.Order.DeclarationAt(s.Position), Helpers: values.NewHelpers(),
		}
		if s.RefreshOnly {
			stage = refreshing(stage, slices.Concat(p.Moves, p.View.Values().Changes), values)
		} else {
			maps.Copy(early, s.Planned())
		}
		p.Early, later = append(p.Early, step.Step{Stage: stage, Triggers: triggers, Values: values}), append(later, stage)
		possible = append(possible, safety.PossibleDestroys(s.Expected(p.blocked()), stage.Number)...)
		p.Refusal = cmp.Or(p.Refusal, safety.Unsound(s, values, triggers.Addrs()))
	}
	// The first stage tells of what lies ahead, since it is the one that is asked about.
	next := p.Early[0]
	triggered := next.Triggers.Addrs()
	toCome := p.Known()
	if p.progress.FollowsUp() {
		toCome = nil // what such a stage leaves out is not repeated
	}
	byStage := p.progress.Applied()
	for _, s := range p.Early {
		byStage = append(byStage, s.Changes)
	}
	if !p.progress.FollowsUp() {
		next = next.WithWarnings(safety.SplitValues(p.View.Graph, append(byStage, safety.PossibleUsers(p.View, left)))...)
	}
	p.Early[0] = next.WithWarnings(slices.Concat(
		suspected(next.Blockers), safety.Repeats(p.View, early, triggered),
		safety.LaterDestroys(toCome, slices.Concat(triggered, p.progress.Replacements().Triggered()), next.Values, later[1:]), possible)...)
	// An answer from a module that could not be read must not pass for a safe one.
	p.Refusal = cmp.Or(p.Refusal, p.View.Err())
	return p.withCommands()
}

func changesOf(s route.Selection, values *plan.Plan) []record.Change {
	changes := record.ChangesIn(values)
	for i, c := range changes {
		changes[i].KeepsOld = c.Destroys() && s.Keeps(c.Addr)
	}
	return changes
}

func suspected(blockers []record.Blocker) (warnings []record.Warning) {
	for _, b := range blockers {
		if b.IsSuspected() {
			warnings = append(warnings, record.Warning{Kind: record.SuspectedBlocker, Addr: b.Addr, File: b.Place.File, Line: b.Place.Line})
		}
	}
	return warnings
}

// unblockedIn returns the blockers that a round is for: those that it clears,
// and those that it only brings nearer but that have a prerequisite of their own in it.
func unblockedIn(round int, blockers []record.Blocker) []record.Blocker {
	var cleared, nearer []record.Blocker
	accounted := map[addr.Addr]bool{}
	for _, b := range blockers {
		waitsLonger := slices.ContainsFunc(b.Prerequisites, func(s record.Prerequisite) bool { return s.Stage > round })
		b.Prerequisites = slices.DeleteFunc(slices.Clone(b.Prerequisites), func(s record.Prerequisite) bool { return s.Stage != round })
		if waitsLonger || len(b.Prerequisites) == 0 {
			nearer = append(nearer, b)
			continue
		}
		cleared = append(cleared, b)
		for _, prerequisite := range b.Prerequisites {
			accounted[prerequisite.Addr] = true
		}
	}
	return append(cleared, slices.DeleteFunc(nearer, func(b record.Blocker) bool {
		return !slices.ContainsFunc(b.Prerequisites, func(s record.Prerequisite) bool { return !accounted[s.Addr] })
	})...)
}
