// Package approval alone says whether a stage is covered, asked about or refused, and
// keeps what an approval of the preview has been spent on. It starts no process and reads no file.
package approval

import (
	"cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
)

// Rules is who may apply what.
type Rules struct {
	Interactive       bool // a person sees each stage's warnings, and approves it
	Continue          bool // one approval stands for the whole preview
	UntilEmpty        bool
	AllowEarlyDestroy bool
	Replace           []addr.Addr // the user's own replacements, which need no more allowing
}

// Approval is a value: its methods return new ones.
type Approval struct {
	rules     Rules
	continues bool     // Continue has had its one approval
	commands  bool     // a saved plan was reviewed with the commands that this run has
	coverage  coverage // of that approval; an edit in mid-run ends it
}

// New returns the approval at the start of a run, which covers nothing.
func New(rules Rules) Approval { return Approval{rules: rules} }

// Answer is what has to happen before a stage is applied.
type Answer uint8

// The answers.
const (
	Ask     Answer = iota
	Covered        // the approved preview stands for it
	Given          // it changes nothing, or is a saved plan, which was approved by being handed over
	Refuse
)

// Verdict is the decision on one stage.
type Verdict struct {
	Answer  Answer
	Refusal error // set with Refuse

	outside  []record.Warning
	approves record.Scope
}

// On returns the stage as it is to be shown.
func (v Verdict) On(s step.Step) step.Step {
	return s.WithWarnings(v.outside...).Decided(v.Answer == Covered, v.approves)
}

// Decide returns the verdict on a stage that is planned.
func (a Approval) Decide(s step.Step) Verdict {
	var v Verdict
	switch {
	case s.Saved || !s.Plan.HasChanges:
		v.Answer = Given
	case !a.continues && a.rules.Continue && (s.Early || a.rules.UntilEmpty):
		v.approves = record.WholePreview
	case a.coverage.granted && !edited(s):
		v.outside, v.approves = a.coverage.outside(s), record.Exception
		if len(v.outside) == 0 {
			v.Answer = Covered
		}
	}
	if v.Answer == Ask && a.continues && !a.rules.Interactive {
		v.Refusal = stop.Failf("stage %d goes beyond the preview that was approved, as listed above, "+
			"so it was not applied; it needs a review of its own", s.Number).
			As(stop.Incomplete).Because(stop.OutsidePreview)
	}
	if v.approves == record.WholePreview || s.Saved && a.rules.Continue {
		v.Refusal = a.rules.guardContinuing(s)
	}
	unforeseen := needsPerson(s.Stage)
	if unforeseen != nil && v.Answer == Covered {
		v.Answer = Ask
	}
	if !a.rules.Interactive {
		v.Refusal = cmp.Or(v.Refusal, unforeseen)
	}
	if v.Refusal = cmp.Or(a.rules.guard(s), v.Refusal); v.Refusal != nil {
		v.Answer = Refuse
	}
	return v
}

// Comparable refuses a stage that later plans would have to be compared with, if it has no values.
func (a Approval) Comparable(s step.Step) error {
	compared := a.rules.UntilEmpty || a.rules.Continue && (s.Early || s.Saved)
	if compared && s.Values != nil && s.Values.Withheld() {
		return plan.ErrWithheld
	}
	return nil
}

// Handed returns the approval of a run that is given a saved stage.
// Its review binds the settings, and so their commands.
func (a Approval) Handed(s step.Step) Approval {
	a.commands = s.Review != nil && s.Review.Binding != nil
	return a
}

// CoversCommands reports whether a command that an earlier run left due needs no question.
func (a Approval) CoversCommands() bool { return a.commands }

func edited(s step.Step) bool { return len(s.WarningsOf(record.ChangedFile)) > 0 }

// Spend returns the approval that is left once the engine has been given a stage.
func (a Approval) Spend(s step.Step) Approval {
	switch {
	case s.Approves == record.WholePreview:
		a.continues, a.coverage = true, coverageOf(s)
	case edited(s):
		a.coverage = coverage{} // it was for another configuration
	}
	if a.coverage.granted && s.Applied != nil && s.Values != nil {
		a.coverage = a.coverage.after(s)
	}
	return a
}
