// Package owed keeps count of the replacements that a later stage has to make.
//
// A targeted apply of a trigger leaves no trace of replace_triggered_by in the
// state. So the replacement is a debt: written down first, and paid by a later
// plan. The package only does the sums; it starts no process and reads no file.
package owed

import (
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/state"
)

// Debts is the replacements that one stage triggers, each with the changes that trigger it.
type Debts map[state.Debt][]addr.Addr

// Addrs returns what is to be replaced, in order.
func (d Debts) Addrs() []addr.Addr { return Account{}.Incurring(d).Triggered() }

// On returns the debt to replace an object.
func On(o *plan.Object) state.Debt {
	return state.Debt{Addr: o.Addr, Object: state.Fingerprint(plan.Open(o.Values).At("id"))}
}

// Account is what is still to be replaced. Its methods return new values.
type Account struct {
	state.Ledger
	// Asked is the user's own replacements that are still to do.
	Asked []addr.Addr
}

// Triggered returns the addresses of the debts.
func (a Account) Triggered() []addr.Addr {
	var addrs []addr.Addr
	for _, debt := range a.Owed {
		addrs = append(addrs, debt.Addr)
	}
	return addr.Sorted(addrs)
}

// Due returns all that the next plan has to replace.
func (a Account) Due() []addr.Addr { return addr.Sorted(slices.Concat(a.Asked, a.Triggered())) }

// With adds what another ledger passes on.
func (a Account) With(other state.Ledger) Account {
	a.Owed = slices.Clone(a.Owed)
	for _, debt := range other.Owed {
		if !slices.Contains(a.Owed, debt) {
			a.Owed = append(a.Owed, debt)
		}
	}
	slices.SortStableFunc(a.Owed, func(a, b state.Debt) int { return a.Addr.Compare(b.Addr) })
	a.Replaced = addr.Sorted(slices.Concat(a.Replaced, other.Replaced))
	a.Stages = max(a.Stages, other.Stages)
	return a
}

// Incurring adds a stage's debts, before it is applied.
func (a Account) Incurring(debts Debts) Account {
	return a.With(state.Ledger{Owed: slices.Collect(maps.Keys(debts))})
}

func (a Account) without(struck func(state.Debt) bool) Account {
	a.Owed = slices.DeleteFunc(slices.Clone(a.Owed), struck)
	return a
}

// StillOwedIn strikes off the debts whose object is gone from a state, or was replaced by other means.
func (a Account) StillOwedIn(current *plan.Plan) Account {
	return a.without(func(debt state.Debt) bool {
		o := current.Object(debt.Addr)
		return o == nil || On(o) != debt
	})
}

// After returns the account once a stage with these debts has been applied, as far as done
// and begun say. It strikes off what the stage replaced, and adds what it triggered.
func (a Account) After(debts Debts, done map[addr.Addr]string, begun map[addr.Addr]bool) Account {
	triggered := maps.Clone(debts)
	maps.DeleteFunc(triggered, func(_ state.Debt, triggers []addr.Addr) bool {
		return !slices.ContainsFunc(triggers, func(trigger addr.Addr) bool { return begun[trigger] })
	})
	replaced := func(a addr.Addr) bool { return replaces(done[a]) }
	a.Asked = slices.DeleteFunc(slices.Clone(a.Asked), replaced)
	return a.Incurring(triggered).without(func(debt state.Debt) bool { return replaced(debt.Addr) })
}

// replaces reports whether an action leaves no old object to replace.
func replaces(action string) bool {
	return action == "create" || action == "replace" || action == "delete"
}

// Closed ends a series of stages. Debts stay unless the last plan covered everything.
func (a Account) Closed(coveredAll bool) Account {
	a.Replaced, a.Stages = nil, 0
	if coveredAll {
		a.Owed = nil
	}
	return a
}
