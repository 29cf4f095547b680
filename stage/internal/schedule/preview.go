package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/trial"
	"tfstage/stage/step"
)

// Evidence is the plans that a schedule is described by. Each may be nil.
type Evidence struct {
	Full  *runner.Plan  // the one that the schedule was solved from
	Trial *trial.Result // its changes take the place of predictions; the stages keep their targets
	Own   *plan.Plan    // the first stage's, which Verify has accepted
}

// Describe returns the first stage with the preview of the whole run. With no early stage, only the preview is set.
func (s Schedule) Describe(by Evidence) (step.Step, error) {
	if s.Mode.Destroy && s.Staged() {
		return s.describeDestroy(by.Full, by.Own), nil
	}
	if by.Trial != nil {
		s.Known = s.withBlocked(by.Trial.Changes)
	}
	var first step.Step
	steps, refusal := s.described(by.Own)
	if len(steps) > 0 {
		first = steps[0]
		first.Repeating = s.repeating(first.Values)
	}
	first.Preview = s.preview(steps, by)
	return first, refusal
}

func (s Schedule) preview(steps []step.Step, by Evidence) *step.Preview {
	whole := &step.Preview{Planned: s.planned(steps), Invocations: s.values().Invocations, State: s.values()}
	whole.LastStage, whole.Partial = s.number(len(steps)), !s.View.HasFullPlan()
	if by.Full != nil {
		whole.Rendering = by.Full.Rendering
	}
	if s.values().Basis == plan.FullPlan {
		whole.Full = by.Full
	}
	for _, early := range steps {
		whole.Stages = append(whole.Stages, early.Stage)
		endsHere := func(after record.After) bool { return after.Stage == early.Number }
		whole.Commands = append(whole.Commands, list.Filter(early.Commands, endsHere)...)
	}
	// The first stage's own plan may have a blocked change after all.
	blocked := without(s.blocked, whole.Planned)
	whole.Changes = s.entries(steps, slices.Concat(whole.Planned, blocked))
	if s.View.HasFullPlan() && len(steps) > 0 {
		whole.Times = s.Clock.Times(s.View.Graph, func() [][]*plan.Change { return s.changesByStage(steps) })
	}
	whole.ContinueStops = continueStops(whole.Preview)
	if tried := by.Trial; tried != nil {
		isTried := func(c *plan.Change) bool { return c.Origin == plan.Tried }
		isLater := func(diff printed.Section) bool { return steps[0].Values.Change(diff.Addr) == nil }
		whole.Planned = slices.Concat(whole.Planned, list.Filter(blocked, isTried))
		whole.Invocations = slices.Concat(whole.Invocations, tried.Invocations)
		whole.Untried, whole.TrialDiffs, whole.TrialJSON = tried.Untried, list.Filter(tried.Diffs, isLater), tried.JSON
	}
	whole.Actions = record.ActionsIn(&plan.Plan{Invocations: whole.Invocations})
	return whole
}

// planned returns the changes that the engine has planned, in the full plan or else in the first stage's.
func (s Schedule) planned(steps []step.Step) (changes []*plan.Change) {
	if s.View.HasFullPlan() {
		changes = s.values().Changes
	}
	if len(steps) > 0 {
		changes = slices.Concat(changes, without(steps[0].Values.Changes, changes))
	}
	return list.Filter(changes, (*plan.Change).Acts)
}

func (s Schedule) entries(steps []step.Step, changes []*plan.Change) []record.PreviewChange {
	entries := list.Map(changes, func(c *plan.Change) record.PreviewChange {
		index := s.indexOf(c, steps)
		entry := record.EntryOf(c, s.number(index))
		entry.KeepsOld = c.Replaces() && index < len(steps) && s.stages[index].keeps(c.Addr)
		return entry
	})
	slices.SortStableFunc(entries, func(a, b record.PreviewChange) int {
		return cmp.Or(a.Stage-b.Stage, a.Addr.Compare(b.Addr))
	})
	return entries
}

// indexOf returns the index of the stage that makes a change. That of the last stage is len(steps).
func (s Schedule) indexOf(c *plan.Change, steps []step.Step) int {
	for i, early := range s.stages {
		listed := i == 0 && steps[0].Values.Change(c.Addr) != nil || i > 0 && early.brings(c.Addr)
		if listed && !early.skips(c) || early.refreshOnly && c.Action() == plan.Move && !c.MayBeDeleted {
			return i
		}
	}
	return len(steps)
}

func (s Schedule) changesByStage(steps []step.Step) [][]*plan.Change {
	stages := make([][]*plan.Change, len(steps)+1)
	for _, c := range s.changes {
		index := s.indexOf(c, steps)
		stages[index] = append(stages[index], c)
	}
	return stages
}

// continueStops says why an approval of the whole preview will not be enough, if that shows already.
func continueStops(whole record.Preview) string {
	const stops = "-continue will stop before the end: "
	var unplanned []addr.Addr
	for _, c := range whole.Changes {
		if c.Unplanned() && c.Expected != "" {
			unplanned = append(unplanned, c.Addr)
		}
	}
	if len(unplanned) > 0 {
		return stops + addr.List(unplanned) + " will change, but cannot be planned yet, so that needs a review of its own"
	}
	for _, early := range whole.Stages {
		for _, repeat := range early.WarningsOf(record.Repeats) {
			return fmt.Sprintf(stops+"every plan replaces %s (%s at %s:%d), and one review covers that once",
				repeat.Addr, repeat.Function, repeat.File, repeat.Line)
		}
	}
	return ""
}
