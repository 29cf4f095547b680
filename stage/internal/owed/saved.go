package owed

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/state"
)

// A saved stage may be applied in another checkout. Its note then is the only
// word of what it left owing, and the state the only word of whether it was applied.

// Following adds what the note of the last saved stage passes on, given the current state.
func (a Account) Following(note *state.SavedStage, current *plan.Plan) Account {
	if Unapplied(note, current) {
		return a.With(note.Before)
	}
	// What the stage paid may still be in this folder's own ledger.
	paid := func(debt state.Debt) bool {
		return slices.Contains(note.Before.Owed, debt) && !slices.Contains(note.Owed, debt)
	}
	return a.without(paid).With(note.Ledger)
}

// Unapplied reports whether the objects of a saved stage are in a state as they were when it was planned.
func Unapplied(note *state.SavedStage, current *plan.Plan) bool {
	return fingerprint(current, note.Witnesses) == note.WitnessPrint
}

// WithoutRepeats takes out the user's replacements that an earlier saved stage has made, and
// returns them. A loop of plan and apply can so ask for them each time, and still replace once.
func (a Account) WithoutRepeats() (rest Account, repeats []addr.Addr) {
	rest = a
	rest.Asked = nil
	for _, asked := range a.Asked {
		if slices.Contains(a.Replaced, asked) {
			repeats = append(repeats, asked)
		} else {
			rest.Asked = append(rest.Asked, asked)
		}
	}
	return rest, repeats
}

// Note returns the part of a saved stage's note that passes the account on.
// The next plan may repeat the user's replacements or leave them out, and each still happens once.
func (a Account) Note(debts Debts, stage record.Stage, current *plan.Plan) state.SavedStage {
	a.Command = nil // it is due in this folder, whichever applies the stage
	var changed []addr.Addr
	done := map[addr.Addr]string{}
	for _, c := range stage.Changes {
		changed, done[c.Addr] = append(changed, c.Addr), c.Action
	}
	// An id can survive a replacement, so the state will not show that the stage has paid a debt.
	after := a.Incurring(debts).without(func(debt state.Debt) bool { return replaces(done[debt.Addr]) })
	after.Stages = stage.Number
	for _, asked := range a.Asked {
		if slices.Contains(changed, asked) {
			after = after.With(state.Ledger{Replaced: []addr.Addr{asked}})
		} else if o := current.Object(asked); o != nil {
			after = after.With(state.Ledger{Owed: []state.Debt{On(o)}})
		}
	}
	return state.SavedStage{Before: a.Ledger, Ledger: after.Ledger, Witnesses: changed, WitnessPrint: fingerprint(current, changed)}
}

// In returns the debts of a saved stage. Any of its changes counts as their trigger.
func In(note *state.SavedStage) Debts {
	debts := Debts{}
	for _, debt := range note.Owed {
		debts[debt] = note.Witnesses
	}
	return debts
}

// AfterSaved remembers a saved stage's number, and which of the user's replacements it has made.
func (a Account) AfterSaved(note *state.SavedStage, done map[addr.Addr]string) Account {
	made := slices.DeleteFunc(slices.Clone(note.Replaced), func(a addr.Addr) bool { return done[a] == "" })
	return a.With(state.Ledger{Replaced: made, Stages: note.Stages})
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
