package runner

import (
	"bytes"
	"context"
	"fmt"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
)

// completeAccount adds to a what the apply's events did not tell. Nothing that
// runs in an apply can forge an event, but a wrapper script or a crash can lose
// some, and an import has none.
func (e *Engine) completeAccount(ctx context.Context, p *Plan, a *Applied, t output.Transcript) error {
	explained := a.Failed && len(diag.Errors(t.Diagnostics)) > 0 && t.Code > 0 && t.Whole
	if explained {
		return nil
	}
	if !a.Failed && t.Summary != "" && sameTally(a.Counts, t.Counts) {
		for address, action := range t.Unhooked {
			if a.Done[address] == "" {
				a.count(address, action)
			}
		}
		return nil
	}
	planned, err := e.decode(ctx, p)
	var state *plan.Plan
	if err == nil && a.Failed {
		state, err = e.State(ctx)
	}
	if err != nil {
		return unreadable(a, err)
	}
	a.addUnreported(planned, state)
	if t.Summary != "" {
		t.Counts.Forget = a.Counts.Forget
		a.Counts = t.Counts
	}
	return nil
}

func sameTally(a, b plan.Counts) bool {
	a.Forget, b.Forget = 0, 0 // not every engine tallies them
	return a == b
}

// unreadable fails an apply whose account could not be read, if err says so.
// Callers must not take a missing event for a change that never began.
func unreadable(a *Applied, err error) error {
	if err == nil {
		return nil
	}
	a.Failed = true
	return fmt.Errorf("the apply has ended, but what it did could not be read: %w", err)
}

// addUnreported takes the planned changes that the state shows to be made. With no state, all of them were.
func (a *Applied) addUnreported(planned, state *plan.Plan) {
	for _, c := range planned.Changes {
		if !c.Acts() || c.Deposed {
			continue
		}
		a.Begun[c.Addr] = true
		if a.Done[c.Addr] == "" && (state == nil || made(c, planned.Object(c.Addr), state.Object(c.Addr))) {
			a.count(c.Addr, c.Action())
		}
	}
}

func made(c *plan.Change, before, now *plan.Object) bool {
	switch {
	case c.Removes():
		return now == nil
	case now == nil || now.Tainted:
		return false
	case before == nil || !c.Pending():
		return true
	}
	return !bytes.Equal(before.Values, now.Values)
}

// recount puts the planned changes in place of what text has told. It reads the state only if they may not all be made.
func (a *Applied) recount(planned *plan.Plan, tally plan.Counts, showState func() ([]byte, error)) error {
	all := newApplied()
	all.addUnreported(planned, nil)
	if a.Failed || !sameTally(all.Counts, tally) {
		state, err := decoded(showState())
		if err != nil {
			return err
		}
		all = newApplied()
		all.addUnreported(planned, state)
	}
	a.Done, a.Begun, a.Counts = all.Done, all.Begun, all.Counts
	return nil
}

func (a *Applied) record(line printed.Line) {
	switch {
	case line.Action == plan.Invoke:
		a.Counts.Invoke++
	case line.Step == printed.Started:
		a.Begun[line.Addr] = true
	case line.Step == printed.Finished && line.Addr.Managed():
		a.Took[line.Addr] += line.Took
		a.count(line.Addr, line.Action)
	}
}

// count adds a finished action. A creation and a deletion of one instance come to a replacement.
func (a *Applied) count(instance addr.Addr, action plan.Action) {
	a.Counts = a.Counts.With(action)
	switch before := a.Done[instance]; {
	case before == "" || before == plan.Import || before == action:
		a.Done[instance] = action
	case before != plan.Update && action != plan.Update:
		a.Done[instance] = plan.Replace
	}
}
