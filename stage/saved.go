package stage

import (
	"context"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
	"tfstage/state"
)

// Plan makes and shows the next stage, and saves it as out if that is given. It applies nothing.
func Plan(ctx context.Context, options Options, out string) *Result {
	return execute(ctx, options, func(r *run) error {
		if err := r.loadLedger(ctx, r.predecessor(out)); err != nil {
			return err
		}
		r.skipReplaced()
		s, err := r.afresh(func() (*Stage, error) {
			r.result.Outlook = nil
			whole, a, err := r.survey(ctx)
			if a == nil {
				return &Stage{Plan: whole}, err
			}
			r.result.Outlook = r.outlook(a)
			return r.unblock(ctx, a)
		})
		if err != nil || s == nil {
			return err
		}
		if s.Early() {
			r.result.Outcome, r.result.Outlook.Early[0] = Incomplete, s.Targets
			r.Events(Expected{r.result.Outlook})
		}
		s.Duration = time.Since(r.result.Started)
		if err := r.propose(ctx, s); err != nil || out == "" {
			return err
		}
		return r.save(ctx, s, out)
	})
}

// predecessor returns the note of the stage that was last saved as out. If it
// was applied in another checkout, that note is the only word of what it left owing.
func (r *run) predecessor(out string) *state.SavedStage {
	if out == "" {
		return nil
	}
	saved, _ := state.ReadSavedStage(out) // one that cannot be read is about to be overwritten
	journal, _ := r.Store.History()
	if saved == nil || slices.ContainsFunc(journal.Runs, func(run state.Run) bool {
		return run.Outcome == string(Converged) && run.Started.After(saved.Planned)
	}) {
		return nil
	}
	return saved
}

// skipReplaced lets a loop of plan and apply keep its -replace flags and still replace once.
func (r *run) skipReplaced() {
	r.result.Replace = slices.DeleteFunc(r.result.Replace, func(a addr.Addr) bool {
		done := slices.Contains(r.ledger.Replaced, a)
		if done {
			r.note("An earlier saved stage has replaced %s, so that -replace is left out until the last stage is applied.", a)
		}
		return done
	})
}

func (r *run) save(ctx context.Context, s *Stage, out string) error {
	if !s.Early() {
		return state.SavePlan(s.Plan.File, out, nil)
	}
	saved := &state.SavedStage{Planned: r.result.Started, Guarded: s.guarded, Flags: r.Typed, Before: r.ledger, Ledger: merged(r.ledger, s.incurred())}
	for _, t := range s.Targets {
		saved.Targets = append(saved.Targets, state.Target{Addr: t.Addr, Reason: string(t.Reason)})
	}
	for _, b := range s.Blockers {
		saved.Blockers = append(saved.Blockers, state.Blocker{Address: b.Addr.String(), Argument: b.Argument, File: b.Place.File, Line: b.Place.Line})
	}
	if !saved.Empty() || len(r.result.Replace) > 0 {
		current, err := r.Engine.State(ctx)
		if err != nil {
			return err
		}
		r.handOn(s, saved, current)
	}
	return state.SavePlan(s.Plan.File, out, saved)
}

// handOn settles the user's -replace flags: the next plan may repeat them or
// leave them out, and each still happens once.
func (r *run) handOn(s *Stage, saved *state.SavedStage, current *plan.Plan) {
	for _, c := range s.Changes {
		saved.Witnesses = append(saved.Witnesses, c.Addr)
	}
	saved.WitnessPrint = witness(current, saved.Witnesses)
	for _, a := range r.result.Replace {
		if o := current.Object(a); slices.Contains(saved.Witnesses, a) {
			saved.Replaced = append(saved.Replaced, a)
		} else if o != nil {
			saved.Ledger = merged(saved.Ledger, state.Ledger{Owed: []state.Debt{debtOn(o)}})
		}
	}
}

// ApplySaved applies exactly the plan in a file. The outcome is Incomplete if that was an early stage.
func ApplySaved(ctx context.Context, options Options, file string) *Result {
	return exclusively(ctx, options, func(r *run) error {
		s, saved, err := r.adopt(ctx, file)
		if err != nil {
			return err
		}
		if err := r.propose(ctx, s); err != nil {
			return err
		}
		if err := r.guard(s); err != nil {
			return err
		}
		if err := r.apply(ctx, s, r.result.Started); err != nil {
			return err
		}
		if saved != nil {
			r.passOnReplaced(s, saved)
		}
		switch {
		case s.Applied.Failed:
			return r.applyFailure(s)
		case s.Early():
			r.result.Outcome = Incomplete
			return nil
		case slices.ContainsFunc(s.Applied.Diagnostics, func(d diag.Diagnostic) bool { return d.Says("Applied changes may be incomplete") }):
			r.warn("%s is a targeted plan with no %[1]s.tfstage beside it. If it is an early stage, more stages remain and a replacement that it owes is not recorded; run \"tfstage plan\" to see", file)
		}
		// The plan may have been made without the debts, so those that it did not pay stay.
		r.ledger.Replaced = nil
		r.saveLedger()
		return nil
	})
}

func (r *run) adopt(ctx context.Context, file string) (*Stage, *state.SavedStage, error) {
	saved, err := state.ReadSavedStage(file)
	if err == nil {
		err = r.open()
	}
	if err == nil {
		err = r.readLedger(ctx, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	p, err := r.Engine.Adopt(file, saved != nil)
	if err != nil || saved == nil {
		return &Stage{Plan: p}, nil, err
	}
	if !saved.Describes(p.File) {
		return nil, nil, refusal("%s.tfstage was written for another plan than %[1]s; plan again, and keep the two files together", file)
	}
	r.result.Typed = saved.Flags
	s := &Stage{Plan: p, guarded: saved.Guarded, debts: map[state.Debt][]addr.Addr{}}
	for _, t := range saved.Targets {
		s.Targets = append(s.Targets, Target{t.Addr, Reason(t.Reason)})
	}
	for _, b := range saved.Blockers {
		// The address is only shown, and may have a key that is not known yet.
		s.Blockers = append(s.Blockers, graph.Blocker{Addr: addr.Addr{Name: b.Address}, Argument: b.Argument, Place: graph.Place{File: b.File, Line: b.Line}})
	}
	for _, debt := range saved.Owed {
		s.debts[debt] = saved.Witnesses
	}
	r.ledger = merged(r.ledger, saved.Before)
	return s, saved, context.Cause(ctx)
}

func (r *run) passOnReplaced(s *Stage, saved *state.SavedStage) {
	made := slices.DeleteFunc(slices.Clone(saved.Replaced), func(a addr.Addr) bool { return s.Applied.Done[a] == "" })
	if r.ledger = merged(r.ledger, state.Ledger{Replaced: made}); !r.ledger.Empty() {
		r.saveLedger()
	}
}
