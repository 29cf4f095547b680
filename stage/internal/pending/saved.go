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
func (r Replacements) Following(review *state.Review, current *plan.Plan) Replacements {
	if fingerprint(current, review.Witnesses) == review.WitnessPrint {
		return r.With(review.Before)
	}
	// What the stage has replaced may still be in this folder's own record.
	made := func(replacement state.Replacement) bool {
		return slices.Contains(review.Before.Replacements, replacement) && !slices.Contains(review.Replacements, replacement)
	}
	return r.without(made).With(review.Pending)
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

// Review returns the part of a saved stage's note that passes the replacements on.
// The next plan may repeat the user's own or leave them out, and each still happens once.
func (r Replacements) Review(triggers Triggers, stage record.Stage, current *plan.Plan) state.Review {
	var changed []addr.Addr
	does := map[addr.Addr]plan.Action{}
	for _, c := range stage.Changes {
		changed, does[c.Addr] = append(changed, c.Addr), c.Does()
	}
	// An id can survive a replacement, so the state will not show that the stage has made one.
	after := r.Adding(triggers).without(func(replacement state.Replacement) bool { return replaces(does[replacement.Addr]) })
	after.kept.Stages = stage.Number
	for _, asked := range r.asked {
		if slices.Contains(changed, asked) {
			after = after.With(state.Pending{Replaced: []addr.Addr{asked}})
		} else if o := current.Object(asked); o != nil {
			after = after.With(state.Pending{Replacements: []state.Replacement{Of(o)}})
		}
	}
	return state.Review{Before: r.kept, Pending: after.kept, Witnesses: changed, WitnessPrint: fingerprint(current, changed)}
}

// In returns what a saved stage triggers. Any of its changes counts as the trigger.
func In(review *state.Review) Triggers {
	triggers := Triggers{}
	for _, replacement := range review.Replacements {
		triggers[replacement] = review.Witnesses
	}
	return triggers
}

// AfterSaved remembers a saved stage's number, and which of the user's replacements it has made.
func (r Replacements) AfterSaved(review *state.Review, did func(addr.Addr) plan.Action) Replacements {
	made := slices.DeleteFunc(slices.Clone(review.Replaced), func(a addr.Addr) bool { return did(a) == "" })
	return r.With(state.Pending{Replaced: made, Stages: review.Stages})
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
