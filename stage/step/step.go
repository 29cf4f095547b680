// Package step is the one type for a stage inside the loop: expected, planned or applied.
// A Step is a value, and its methods return new ones.
package step

import (
	"maps"
	"slices"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/state"
)

// Step is one stage. The zero value is none.
type Step struct {
	record.Stage
	Triggers state.Triggers
	// Repeating is what the stage makes, and every plan would replace again.
	Repeating []addr.Addr
	Markers   []addr.Addr  // those that its plan writes or deletes
	Plan      *runner.Plan // nil while the stage is only expected
	Values    *plan.Plan   // nil if nothing has needed them, since they cost an engine call
	NoJSON    *plan.NoJSON // set if the engine is too old to give any plan as JSON
	// IsSet reports whether it is sure that a part of an instance is a set. It is set with Values, and may cost an engine call.
	IsSet func(a addr.Addr, path []string) bool
	// StoresAsPlanned reports whether an instance's provider has to store what it planned. It is set like IsSet.
	StoresAsPlanned func(addr.Addr) bool
	Preview         *Preview // nil if nothing is blocked
	// LeavesOutputs is set for the last stage of a destroy if its targets leave outputs or data sources in the state.
	LeavesOutputs bool

	Saved  bool          // it comes from a file
	Review *state.Review // of that file, if it has one

	Started  time.Time
	Duration time.Duration
	Applied  *runner.Applied // nil unless the engine has been given the plan
}

// Preview is all that was known of the run when a stage was worked out.
type Preview struct {
	record.Preview
	Planned     []*plan.Change     // those of its changes that the engine has planned, in a trial plan too
	Invocations []plan.Invocation  // likewise
	Rendering   string             // what the engine printed of the full plan
	Full        *runner.Plan       // the plan that it was built from; nil if that has no values or none was made
	State       *plan.Plan         // the objects that it was built from
	Outdated    map[addr.Addr]bool // the trial plan has these in place of Full, since it expects a lookup's result
	TrialDiffs  []printed.Section
	TrialJSON   []byte    // the trial plan's part of the preview; nil if there was none
	Gaps        plan.Gaps // the parts that are unknown in Planned and in the diffs, although the plans have a value
}

// WithValues returns the stage with the values of its plan, and the changes that those list.
func (s Step) WithValues(values *plan.Plan, isSet func(addr.Addr, []string) bool) Step {
	s.Values, s.IsSet = values, isSet
	if s.Changes == nil {
		s.Changes, s.Actions = record.ChangesIn(values), record.ActionsIn(values)
	}
	return s
}

// WithWarnings returns the stage with more warnings.
func (s Step) WithWarnings(warnings ...record.Warning) Step {
	s.Warnings = slices.Concat(s.Warnings, warnings)
	return s
}

// After returns the stage with what its apply did. applied is nil if the engine was never started.
func (s Step) After(applied *runner.Applied) Step {
	s.Applied, s.Duration = applied, time.Since(s.Started)
	if applied != nil {
		s.Changes = withApplied(s.Changes, applied)
	}
	return s
}

// Worked reports whether all of the stage was applied.
func (s Step) Worked() bool { return s.Applied != nil && !s.Applied.Failed }

// Wrote reports whether the stage's apply may have changed the state.
func (s Step) Wrote() bool { return s.Applied != nil && !s.Applied.Rejected }

// AsIfApplied returns the stage as it will be if all goes well.
func (s Step) AsIfApplied() Step {
	s.Applied = &runner.Applied{Done: map[addr.Addr]plan.Action{}, Begun: map[addr.Addr]bool{}}
	for _, c := range s.Changes {
		s.Applied.Done[c.Addr], s.Applied.Begun[c.Addr] = c.Action, true
	}
	return s
}

// Did returns what the stage's apply did to an instance, or nothing.
func (s Step) Did(a addr.Addr) plan.Action { return s.Applied.Done[a] }

// LeftOver returns what the last stage has to delete: the helpers, and the old objects of some instances.
func (s Step) LeftOver() []addr.Addr {
	kept := list.Filter(s.Changes, func(c record.Change) bool { return c.KeepsOld })
	return append(list.Map(kept, func(c record.Change) addr.Addr { return c.Addr }), s.Helpers...)
}

// GoneEarly returns the instances whose old objects the stage was to keep, and its apply has deleted.
func (s Step) GoneEarly() (gone []addr.Addr) {
	for _, c := range s.Changes {
		if c.KeepsOld && s.Did(c.Addr).Destroys() {
			gone = append(gone, c.Addr)
		}
	}
	return addr.Sorted(gone)
}

// Record returns the stage as every report has it.
func (s Step) Record() record.Stage {
	current := s.Filled()
	current.Seconds = record.Seconds(s.Duration)
	switch {
	case s.Applied == nil:
		current.Status = record.Planned
	case s.Applied.Failed:
		current.Status = record.PartlyApplied
	default:
		current.Status = record.Applied
	}
	return current
}

// withApplied marks the planned changes that were applied, and adds those that were applied but not listed.
func withApplied(planned []record.Change, applied *runner.Applied) []record.Change {
	changes, unlisted := slices.Clone(planned), maps.Clone(applied.Done)
	for i, c := range changes {
		// Not every engine reports a move or a forget one by one.
		unreported := (c.Action == plan.Move || c.Action == plan.Forget) && !applied.Failed
		// The events do not tell the objects of one instance apart.
		deposedGone := c.Deposed != "" && !applied.Failed && applied.Done[c.Addr].Destroys()
		if deposedGone && unlisted[c.Addr] != c.Action {
			changes[i].Applied = true
		} else if unlisted[c.Addr] == c.Action || unreported {
			changes[i].Applied = true
			delete(unlisted, c.Addr)
		}
	}
	for a, action := range unlisted {
		changes = append(changes, record.Change{Addr: a, Action: action, Applied: true})
	}
	for i, c := range changes {
		if took, timed := applied.Took[c.Addr]; timed && c.Applied {
			changes[i].Seconds = record.Seconds(max(took, time.Millisecond))
		}
	}
	slices.SortStableFunc(changes, func(a, b record.Change) int { return a.Addr.Compare(b.Addr) })
	return changes
}

// Listed returns the stage's changes. Where nothing has needed its values, it goes by the plan's text.
func (s Step) Listed() []record.Change {
	if s.Changes == nil {
		return record.ChangesIn(&plan.Plan{Changes: s.Plan.Outline})
	}
	return s.Changes
}
