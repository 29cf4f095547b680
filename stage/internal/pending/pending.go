// Package pending keeps count of the replacements that a later stage has to make.
//
// A targeted apply of a trigger leaves no trace of replace_triggered_by in the
// state. So the replacement is written down first, and made by a later plan.
// The package only does the sums; it starts no process and reads no file.
package pending

import (
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/state"
)

// Triggers is the replacements that one stage triggers, each with the changes that trigger it.
type Triggers map[state.Replacement][]addr.Addr

// Addrs returns what is to be replaced, in order.
func (t Triggers) Addrs() []addr.Addr { return Replacements{}.Adding(t).Triggered() }

// Of returns the pending replacement of an object.
func Of(o *plan.Object) state.Replacement {
	return state.Replacement{Addr: o.Addr, Object: state.Fingerprint(plan.Open(o.Values).At("id"))}
}

// Replacements is what is still to be replaced. Its methods return new values.
type Replacements struct {
	kept  state.Pending
	asked []addr.Addr
}

// New returns what earlier runs have left, with the user's own replacements.
func New(kept state.Pending, asked []addr.Addr) Replacements {
	kept.Command, kept.After = nil, nil
	return Replacements{kept, asked}
}

// Kept returns what has to outlive the run.
func (r Replacements) Kept() state.Pending { return r.kept }

// Asked returns the user's own replacements that are still to do.
func (r Replacements) Asked() []addr.Addr { return r.asked }

// Triggered returns those that a stage has triggered.
func (r Replacements) Triggered() []addr.Addr {
	var addrs []addr.Addr
	for _, replacement := range r.kept.Replacements {
		addrs = append(addrs, replacement.Addr)
	}
	return addr.Sorted(addrs)
}

// Due returns all that the next plan has to replace.
func (r Replacements) Due() []addr.Addr { return addr.Sorted(slices.Concat(r.asked, r.Triggered())) }

// With adds what another record passes on.
func (r Replacements) With(other state.Pending) Replacements {
	all := slices.Clone(r.kept.Replacements)
	for _, replacement := range other.Replacements {
		if !slices.Contains(all, replacement) {
			all = append(all, replacement)
		}
	}
	slices.SortStableFunc(all, func(a, b state.Replacement) int { return a.Addr.Compare(b.Addr) })
	r.kept = state.Pending{Replacements: all, Replaced: addr.Sorted(slices.Concat(r.kept.Replaced, other.Replaced)), Stages: max(r.kept.Stages, other.Stages)}
	return r
}

// Adding adds what a stage triggers.
func (r Replacements) Adding(triggers Triggers) Replacements {
	return r.With(state.Pending{Replacements: slices.Collect(maps.Keys(triggers))})
}

func (r Replacements) without(gone func(state.Replacement) bool) Replacements {
	r.kept.Replacements = slices.DeleteFunc(slices.Clone(r.kept.Replacements), gone)
	return r
}

// StillDueIn leaves out those whose object is gone from a state, or was replaced by other means.
func (r Replacements) StillDueIn(current *plan.Plan) Replacements {
	return r.without(func(replacement state.Replacement) bool {
		o := current.Object(replacement.Addr)
		return o == nil || Of(o) != replacement
	})
}

// After leaves out what a stage has replaced, and adds what it has triggered.
func (r Replacements) After(triggers Triggers, did func(addr.Addr) plan.Action, begun map[addr.Addr]bool) Replacements {
	fired := maps.Clone(triggers)
	maps.DeleteFunc(fired, func(_ state.Replacement, by []addr.Addr) bool {
		return !slices.ContainsFunc(by, func(trigger addr.Addr) bool { return begun[trigger] })
	})
	r.asked = slices.DeleteFunc(slices.Clone(r.asked), func(a addr.Addr) bool { return replaces(did(a)) })
	return r.Adding(fired).without(func(replacement state.Replacement) bool { return replaces(did(replacement.Addr)) })
}

// replaces reports whether an action leaves no old object to replace.
func replaces(action plan.Action) bool { return action == plan.Create || action.Destroys() }

// Closed ends a series of stages. The triggered replacements stay unless the last plan covered everything.
func (r Replacements) Closed(coveredAll bool) Replacements {
	r.kept.Replaced, r.kept.Stages = nil, 0
	if coveredAll {
		r.kept.Replacements = nil
	}
	return r
}
