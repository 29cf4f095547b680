package pending

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/state"
)

// A saved stage may be applied in another checkout. Its note then is the only
// word of what it left pending, and the state the only word of whether it was applied.

// Following adds what the note of the last saved stage passes on, given the current state.
func (r Replacements) Following(note *state.SavedStage, current *plan.Plan) Replacements {
	if fingerprint(current, note.Witnesses) == note.WitnessPrint {
		return r.With(note.Before)
	}
	// What the stage has replaced may still be in this folder's own record.
	made := func(replacement state.Debt) bool {
		return slices.Contains(note.Before.Owed, replacement) && !slices.Contains(note.Owed, replacement)
	}
	return r.without(made).With(note.Ledger)
}

// WithoutRepeats takes out the user's replacements that an earlier saved stage has made, and
// returns them. A loop of plan and apply can so ask for them each time, and still replace once.
func (r Replacements) WithoutRepeats() (rest Replacements, repeats []addr.Addr) {
	rest = Replacements{kept: r.kept}
	for _, asked := range r.asked {
		if slices.Contains(r.kept.Replaced, asked) {
			repeats = append(repeats, asked)
		} else {
			rest.asked = append(rest.asked, asked)
		}
	}
	return rest, repeats
}

// Note returns the part of a saved stage's note that passes the replacements on.
// The next plan may repeat the user's own or leave them out, and each still happens once.
func (r Replacements) Note(triggers Triggers, stage record.Stage, current *plan.Plan) state.SavedStage {
	var changed []addr.Addr
	does := map[addr.Addr]plan.Action{}
	for _, c := range stage.Changes {
		changed, does[c.Addr] = append(changed, c.Addr), c.Does()
	}
	// An id can survive a replacement, so the state will not show that the stage has made one.
	after := r.Adding(triggers).without(func(replacement state.Debt) bool { return replaces(does[replacement.Addr]) })
	after.kept.Stages = stage.Number
	for _, asked := range r.asked {
		if slices.Contains(changed, asked) {
			after = after.With(state.Ledger{Replaced: []addr.Addr{asked}})
		} else if o := current.Object(asked); o != nil {
			after = after.With(state.Ledger{Owed: []state.Debt{Of(o)}})
		}
	}
	return state.SavedStage{Before: r.kept, Ledger: after.kept, Witnesses: changed, WitnessPrint: fingerprint(current, changed)}
}

// In returns what a saved stage triggers. Any of its changes counts as the trigger.
func In(note *state.SavedStage) Triggers {
	triggers := Triggers{}
	for _, replacement := range note.Owed {
		triggers[replacement] = note.Witnesses
	}
	return triggers
}

// AfterSaved remembers a saved stage's number, and which of the user's replacements it has made.
func (r Replacements) AfterSaved(note *state.SavedStage, did func(addr.Addr) plan.Action) Replacements {
	made := slices.DeleteFunc(slices.Clone(note.Replaced), func(a addr.Addr) bool { return did(a) == "" })
	return r.With(state.Ledger{Replaced: made, Stages: note.Stages})
}

func fingerprint(current *plan.Plan, instances []addr.Addr) string {
	values := make([][]byte, len(instances))
	for i, a := range instances {
		if o := current.Object(a); o != nil {
			values[i] = o.Values
		}
	}
	return state.Fingerprint(values...)
}
