package stage

import (
	"context"
	"fmt"
	"slices"

	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/state"
)

// A targeted apply of a trigger leaves no trace of replace_triggered_by in the
// state. So the replacement is a debt: written down first, and paid with -replace.

func debtOn(o *plan.Object) state.Debt {
	return state.Debt{Addr: o.Addr, Object: state.Fingerprint(plan.Open(o.Values).At("id"))}
}

func (r *run) owed() []addr.Addr {
	var owed []addr.Addr
	for _, debt := range r.ledger.Owed {
		owed = append(owed, debt.Addr)
	}
	return sortedAddrs(owed)
}

// loadLedger is readLedger for a run that plans, and so pays what is owed.
func (r *run) loadLedger(ctx context.Context, saved *state.SavedStage) error {
	err := r.readLedger(ctx, saved)
	if err == nil && len(r.ledger.Owed) > 0 && !r.Destroy && !r.RefreshOnly {
		r.note("An earlier stage left the replacement of %s owing, so this run plans with -replace for that.", list(r.owed()))
	}
	return err
}

// readLedger takes over what earlier runs left undone, and what a saved stage passes on.
func (r *run) readLedger(ctx context.Context, saved *state.SavedStage) (err error) {
	if r.ledger, err = r.Store.Ledger(); err != nil {
		return err
	}
	if len(r.ledger.Owed) == 0 && (saved == nil || saved.Empty() && saved.Before.Empty()) {
		return nil
	}
	current, err := r.Engine.State(ctx)
	if err != nil {
		return err
	}
	if saved != nil && witness(current, saved.Witnesses) != saved.WitnessPrint {
		r.ledger = merged(r.ledger, saved.Ledger)
	} else if saved != nil {
		r.ledger = merged(r.ledger, saved.Before)
	}
	r.ledger.Owed = slices.DeleteFunc(r.ledger.Owed, func(debt state.Debt) bool {
		o := current.Object(debt.Addr)
		return o == nil || debtOn(o) != debt
	})
	return nil
}

func merged(a, b state.Ledger) state.Ledger {
	owed := slices.Concat(a.Owed, slices.DeleteFunc(slices.Clone(b.Owed), func(debt state.Debt) bool { return slices.Contains(a.Owed, debt) }))
	slices.SortStableFunc(owed, func(a, b state.Debt) int { return a.Addr.Compare(b.Addr) })
	return state.Ledger{Owed: owed, Replaced: sortedAddrs(slices.Concat(a.Replaced, b.Replaced))}
}

func witness(current *plan.Plan, instances []addr.Addr) string {
	values := make([][]byte, len(instances))
	for i, a := range instances {
		if o := current.Object(a); o != nil {
			values[i] = o.Values
		}
	}
	return state.Fingerprint(values...)
}

func (s *Stage) incurred() (l state.Ledger) {
	for debt := range s.debts {
		l.Owed = append(l.Owed, debt)
	}
	return l
}

// incur records a stage's debts before it is applied, and returns those that there were before.
func (r *run) incur(s *Stage) (before []state.Debt, err error) {
	if before = r.ledger.Owed; len(s.debts) == 0 {
		return before, nil
	}
	ledger := merged(r.ledger, s.incurred())
	if err := r.Store.SetLedger(ledger); err != nil {
		return nil, fmt.Errorf("stage %d triggers a replacement that a later stage has to make, and that cannot be recorded: %w; make the folder writable and run again", s.Number, err)
	}
	r.ledger = ledger
	return before, nil
}

// settle strikes off the replacements that a stage made, and those whose trigger it never touched.
func (r *run) settle(s *Stage, before []state.Debt) {
	made := func(a addr.Addr) bool {
		return s.Applied != nil && slices.Contains([]string{"create", "replace", "delete"}, s.Applied.Done[a])
	}
	begun := func(a addr.Addr) bool { return s.Applied != nil && s.Applied.Begun[a] }
	r.result.Replace = slices.DeleteFunc(r.result.Replace, made)
	had := len(r.ledger.Owed)
	r.ledger.Owed = slices.DeleteFunc(slices.Clone(r.ledger.Owed), func(debt state.Debt) bool {
		return made(debt.Addr) || !slices.Contains(before, debt) && !slices.ContainsFunc(s.debts[debt], begun)
	})
	if len(r.ledger.Owed) != had {
		r.saveLedger()
	}
}

// closeLedger ends a series of stages. Debts outside the user's bounds stay.
func (r *run) closeLedger() {
	if r.RefreshOnly {
		return
	}
	if r.ledger.Replaced = nil; !r.bounded() {
		r.ledger.Owed = nil
	}
	r.saveLedger()
}

func (r *run) saveLedger() {
	if err := r.Store.SetLedger(r.ledger); err != nil {
		r.warn("the list of owed replacements could not be brought up to date: %s", err)
	}
}
