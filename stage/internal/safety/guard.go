package safety

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// Consent is what the user has agreed to have destroyed early.
type Consent struct {
	Attended bool        // a person sees each stage's cautions, and approves it
	All      bool        // given beforehand, for anything
	Named    []addr.Addr // the user's own replacements
	// BlindEngine names an engine that has no plan JSON. Only a creation can then be checked well enough.
	BlindEngine string
}

// Guarded returns what an early stage would destroy, now or by running again, without the user having allowed it.
func (c Consent) Guarded(stage record.Stage) []addr.Addr {
	if c.All || !stage.Early {
		return nil
	}
	var guarded []addr.Addr
	for _, change := range stage.Changes {
		if c.BlindEngine != "" && change.Action != "create" {
			guarded = append(guarded, change.Addr)
		}
	}
	for _, caution := range stage.Cautions {
		if caution.Kind == record.EarlyDestroy || caution.Kind == record.Repeats || caution.Kind == record.Unanswered {
			guarded = append(guarded, caution.Addr)
		}
	}
	return slices.DeleteFunc(addr.Sorted(guarded), func(a addr.Addr) bool { return slices.Contains(c.Named, a) })
}

// GuardAll refuses the first of the expected stages that Guard would.
func (c Consent) GuardAll(stages []record.Stage) error {
	for _, stage := range stages {
		if err := c.Guard(stage, c.Guarded(stage)); err != nil {
			return err
		}
	}
	return nil
}

// Guard refuses a stage that has guarded addresses, with nobody there to see it.
func (c Consent) Guard(stage record.Stage, guarded []addr.Addr) error {
	if len(guarded) == 0 || c.All || c.Attended && c.BlindEngine == "" {
		return nil
	}
	cause := stop.NeedsConsent{Stage: stage.Number, Addrs: guarded, BlindEngine: c.BlindEngine}
	for _, caution := range stage.Cautions {
		if c.BlindEngine != "" || !slices.Contains(guarded, caution.Addr) {
			continue
		}
		cause := stop.NeedsConsent{Stage: stage.Number, Addrs: []addr.Addr{caution.Addr}}
		switch caution.Kind {
		case record.Repeats:
			cause.Call = &graph.Call{Function: caution.Function, Place: graph.Place{File: caution.File, Line: caution.Line}}
			return stop.Refuse(cause)
		case record.Unanswered:
			cause.Unanswered = true
			return stop.Refuse(cause)
		}
	}
	return stop.Refuse(cause)
}
