package approval

import (
	"cmp"
	"fmt"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
)

// guard refuses a stage if it, or one that is expected after it, destroys early with nobody there to see it.
func (r Rules) guard(s step.Step) error {
	switch {
	case s.Review != nil && r.Continue:
		later := r.refuse(record.Stage{}, s.Review.Binding.Guarded, s.NoJSON)
		return cmp.Or(r.refuse(s.Stage, s.Review.Guarded, s.NoJSON), later)
	case s.Review != nil:
		return r.refuse(s.Stage, s.Review.Guarded, s.NoJSON)
	case s.Preview != nil:
		return r.guardAll(s.Preview.Stages, s.NoJSON)
	}
	return nil
}

// guardContinuing refuses to delete early, with nobody there, for a run that is known to stop before its end.
func (r Rules) guardContinuing(s step.Step) error {
	if r.Interactive || s.Preview == nil || s.Preview.ContinueStops == "" {
		return nil
	}
	for _, c := range s.Preview.Changes {
		if c.Stage < s.Preview.LastStage && c.Action.Destroys() && !c.KeepsOld {
			return stop.Refusef("nothing was applied, since the run would delete or replace %s and then not finish. "+
				"%s. Apply it at a terminal, or one stage at a time without -continue", c.Addr, s.Preview.ContinueStops)
		}
	}
	return nil
}

// Unattended returns the refusal that early stages would meet with nobody at a terminal, if any.
func (a Approval) Unattended(stages []record.Stage, lack *plan.NoJSON) error {
	a.rules.Interactive = false
	if len(stages) > 0 && needsPerson(stages[0]) != nil {
		return needsPerson(stages[0])
	}
	return a.rules.guardAll(stages, lack)
}

// RefusedLater returns why an unattended run that goes on from a planned stage is sure not to finish, if it is.
func (a Approval) RefusedLater(s step.Step, maxStages int) error {
	if !s.Early {
		return nil
	}
	p := s.Preview
	switch refusal := a.Unattended(p.Stages, s.NoJSON); {
	case refusal != nil:
		return stop.Refusef("the apply would be refused: %s", refusal)
	case s.NoJSON != nil || p.Partial || s.Values.Withheld():
		return stop.Refusef("the apply would stop after this stage, since the later ones could not be previewed; " +
			"review and apply one stage at a time")
	case p.ContinueStops != "":
		return stop.Refusef("%s", p.ContinueStops)
	case len(p.Stages)+1 > maxStages:
		return stop.Refusef("the apply would stop at -max-stages=%d; raise that to %d", maxStages, len(p.Stages)+1)
	}
	return nil
}

// needsPerson returns the refusal of a stage that no flag allows, since its result may be wrong.
func needsPerson(stage record.Stage) error {
	for _, warning := range stage.Warnings {
		switch warning.Kind {
		case record.SplitValue:
			return stop.Refusef("each stage gets another value from %s, and its users cannot share a stage: %s. "+
				"Store the value once and read it from there, make the keys of those users known, "+
				"or approve it at a terminal if the values may differ", warning.Addr, warning.Detail)
		case record.MadeByRun:
			return stop.Refusef("the next plan would %s %s, which this run has just made, so nothing more is applied. "+
				"Any later apply would do the same: look for a lookup that now finds what the run made",
				warning.Action, warning.Addr)
		case record.Flipped:
			return stop.Refusef("the next plan would %s %s, which one apply would not, so nothing more is applied. "+
				"Any later apply would do the same: look for a lookup that now finds what the run made",
				warning.Action, warning.Addr)
		case record.ChangedByOthers:
			return stop.Refusef("someone else has changed %s since this run began, and the next plan would %s it, "+
				"so nothing more is applied. Check that this is still the configuration to apply, then run again",
				warning.Addr, warning.Action)
		}
	}
	return nil
}

func (r Rules) guardAll(stages []record.Stage, lack *plan.NoJSON) error {
	for _, stage := range stages {
		if err := r.refuse(stage, r.guarded(stage, lack), lack); err != nil {
			return err
		}
	}
	return nil
}

// Guarded returns what an early stage would destroy, now or by running again, without the user having allowed it.
func (a Approval) Guarded(s step.Step) []addr.Addr { return a.rules.guarded(s.Stage, s.NoJSON) }

func (r Rules) guarded(stage record.Stage, lack *plan.NoJSON) []addr.Addr {
	if r.AllowEarlyDestroy || !stage.Early {
		return nil
	}
	var guarded []addr.Addr
	for _, change := range stage.Changes {
		// Without plan JSON, only a creation can be checked well enough.
		if lack != nil && change.Action != plan.Create {
			guarded = append(guarded, change.Addr)
		}
	}
	for _, warning := range stage.Warnings {
		// -replace allows one replacement, in the order of one apply.
		asked := slices.Contains(r.Replace, warning.Addr) && !warning.OutOfOrder
		if warning.Kind == record.EarlyDestroy && !asked && !warning.Harmless || warning.MayRunAgain() {
			guarded = append(guarded, warning.Addr)
		}
	}
	return addr.Sorted(guarded)
}

// refuse returns the error for guarded changes that nobody may approve. A stage without a number is any later one.
func (r Rules) refuse(stage record.Stage, guarded []addr.Addr, lack *plan.NoJSON) error {
	switch {
	case len(guarded) == 0 || r.AllowEarlyDestroy || r.Interactive && lack == nil:
		return nil
	case lack != nil:
		return stop.Refusef("stage %d would change %s. With %s an early stage may only create; "+
			"pass -allow-early-destroy to let it do more", stage.Number, addr.List(guarded), lack.OldEngine).
			Because(stop.EarlyDestroy)
	}
	return stop.Refusef("%s. Approve it at a terminal, or pass -allow-early-destroy", harm(stage, guarded)).
		Because(stop.EarlyDestroy)
}

// harm says what a stage would do to the guarded instances.
func harm(stage record.Stage, guarded []addr.Addr) string {
	for _, w := range stage.Warnings {
		switch {
		case !slices.Contains(guarded, w.Addr):
		case w.Kind == record.Unanswered:
			return fmt.Sprintf("tfstage cannot tell whether staging would replace %s, or run it more than once", w.Addr)
		case w.Kind == record.Repeats:
			return fmt.Sprintf("%s is replaced in every plan (%s at %s:%d), "+
				"so it would run in several stages instead of once", w.Addr, w.Function, w.File, w.Line)
		}
	}
	which := "a later stage"
	if stage.Number > 0 {
		which = fmt.Sprintf("stage %d", stage.Number)
	}
	return fmt.Sprintf("%s would delete or replace %s before the rest can be planned", which, addr.List(guarded))
}
