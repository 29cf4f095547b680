package schedule

import (
	"cmp"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
	"tfstage/state"
)

// described returns what a person has to know of each early stage, and why one must not be applied, if that is so.
// own is the first stage's plan, or nil while that stage is only expected.
func (s Schedule) described(own *plan.Plan) (steps []step.Step, refusal error) {
	toCome := s.changes
	for i, early := range s.stages {
		values := own
		if i > 0 || own == nil {
			values = plan.New(early.expectedChanges(toCome), nil)
		}
		toCome = without(toCome, slices.DeleteFunc(values.Pending(), early.skips))
		steps = append(steps, step.Step{Stage: s.recordOf(i, values), Triggers: s.triggers(values), Values: values})
		refusal = cmp.Or(refusal, early.refusal(values))
	}
	s.addCommands(steps)
	if len(steps) > 0 {
		// The first stage warns of what lies ahead, since it is the one that is asked about.
		steps[0] = steps[0].WithWarnings(s.warningsAhead(steps, toCome)...)
	}
	// An answer from a module that could not be read must not pass for a safe one.
	return steps, cmp.Or(refusal, s.View.Err())
}

func (s Schedule) number(index int) int { return s.Progress.Stages() + index + 1 }

func (s Schedule) recordOf(index int, values *plan.Plan) record.Stage {
	early := s.stages[index]
	stage := record.Stage{
		Number: s.number(index), Expected: s.number(len(s.stages)), Early: true, Status: record.Planned,
		Targets: early.listed(), Blockers: s.unblockedIn(early.round), Declared: s.Order.declarationAt(early.position),
		Changes: record.ChangesIn(values), Actions: record.ActionsIn(values), Helpers: values.NewHelpers(),
		Warnings: early.earlyDestroys(values),
	}
	for i, c := range stage.Changes {
		stage.Changes[i].KeepsOld = c.Action.Destroys() && early.keeps(c.Addr)
	}
	if early.refreshOnly {
		return refreshing(stage, s.moves(), values)
	}
	return stage
}

// unblockedIn returns the blockers that a round is for: those that it clears,
// and those that it only brings nearer but that have a prerequisite of their own in it.
func (p problem) unblockedIn(round int) []record.Blocker {
	var cleared, nearer []Need
	accounted := map[addr.Addr]bool{}
	for _, n := range p.needs {
		waitsLonger := n.waitsPast(round)
		if n.Prerequisites = n.dueIn(round); waitsLonger || len(n.Prerequisites) == 0 {
			nearer = append(nearer, n)
			continue
		}
		cleared = append(cleared, n)
		for _, first := range n.Prerequisites {
			accounted[first.Addr] = true
		}
	}
	nearer = list.Filter(nearer, func(n Need) bool {
		return slices.ContainsFunc(n.Prerequisites, func(first record.Prerequisite) bool { return !accounted[first.Addr] })
	})
	return list.Map(recordsOf(append(cleared, nearer...)), record.Blocker.Summarized)
}

// addCommands gives each early stage the commands that are due once it is applied. A stage block's command
// becomes due when one of its targets changes, and runs when that block has no more to do.
func (s Schedule) addCommands(steps []step.Step) {
	due := list.Set(list.Map(s.Progress.Commands(), func(command state.DueCommand) string { return command.Name }))
	for i, early := range s.stages {
		for position := max(early.position, 0); position < s.Order.rest() && !early.refreshOnly; position++ {
			declared := s.Order[position]
			isTarget := func(c record.Change) bool { return s.Order.holding(c.Addr) == position }
			due[declared.Name] = due[declared.Name] || slices.ContainsFunc(steps[i].Changes, isTarget)
			if due[declared.Name] && declared.After != "" {
				after := record.After{Name: declared.Name, Command: declared.After, Stage: s.lastStageUpTo(position)}
				steps[i].Commands = append(steps[i].Commands, after)
			}
		}
	}
}

// lastStageUpTo returns the number of the last early stage that is not past a position.
func (s Schedule) lastStageUpTo(position int) (number int) {
	for i, early := range s.stages {
		if early.position <= position {
			number = s.number(i)
		}
	}
	return number
}
