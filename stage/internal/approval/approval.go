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

// IsGiven reports whether a stage needs no approval: it changes nothing, or is a saved plan,
// which was approved by being handed over.
func IsGiven(s step.Step) bool { return s.Saved || !s.Plan.HasChanges }

// Decide returns a planned stage as it is to be shown, and its refusal if nobody may approve it.
// Otherwise it is given, or Covered by the approved preview, or has to be asked about.
func (a Approval) Decide(s step.Step) (_ step.Step, refusal error) {
	s.Covered, s.Approves = false, record.ThisStage
	switch {
	case IsGiven(s):
	case !a.continues && a.rules.Continue && (s.Early || a.rules.UntilEmpty):
		s.Approves = record.WholePreview
	case a.coverage.granted && !edited(s):
		outside := a.coverage.outside(s)
		s.Covered, s.Approves = len(outside) == 0, record.Exception
		s = s.WithWarnings(outside...)
	}
	if !IsGiven(s) && !s.Covered && a.continues && !a.rules.Interactive {
		refusal = stop.Failf("stage %d goes beyond the preview that was approved, as listed above, "+
			"so it was not applied; it needs a review of its own", s.Number).
			As(stop.Incomplete).Because(stop.OutsidePreview)
	}
	if s.Approves == record.WholePreview || s.Saved && a.rules.Continue {
		refusal = a.rules.guardContinuing(s)
	}
	unforeseen := needsPerson(s.Stage)
	if !a.rules.Interactive {
		refusal = cmp.Or(refusal, unforeseen)
	}
	refusal = cmp.Or(a.rules.guard(s), refusal)
	s.Covered = s.Covered && unforeseen == nil && refusal == nil
	return s, refusal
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
