package stage

import (
	"context"
	"slices"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/owed"
	"tfstage/state"
)

// unfinished is what the journal says of a run that was killed.
const unfinished = "unfinished"

// books keeps a run's journal and its account of replacements in the store.
type books struct {
	store   *state.Store
	engine  planEngine
	events  func(Event)
	command string // as the journal names it
	account owed.Account

	journaling, journalWarned bool
}

// read takes in what earlier runs left undone, and what the note of a saved stage passes on. note may be nil.
func (b *books) read(ctx context.Context, note *state.SavedStage) (err error) {
	if b.account.Ledger, err = b.store.Ledger(); err != nil {
		return err
	}
	if note != nil && note.Empty() && note.Before.Empty() {
		note = nil
	}
	if len(b.account.Owed) == 0 && note == nil {
		return nil
	}
	current, err := b.engine.State(ctx)
	if err != nil {
		return err
	}
	if note != nil {
		b.account = b.account.Following(note, current)
	}
	b.account = b.account.StillOwedIn(current)
	return nil
}

// takeOver is read for a run that plans, and so pays what is owed.
func (b *books) takeOver(ctx context.Context, mode plan.Mode, note *state.SavedStage) error {
	err := b.read(ctx, note)
	if err == nil && len(b.account.Owed) > 0 && !mode.Destroy && !mode.RefreshOnly {
		b.events(Note{stop.Owing(b.account.Triggered())})
	}
	return err
}

// incur writes a stage's debts down before it is applied, in case the run is killed.
func (b *books) incur(p *proposal) error {
	if len(p.debts) == 0 {
		return nil
	}
	if err := b.store.SetLedger(b.account.Incurring(p.debts).Ledger); err != nil {
		return stop.Fail(stop.DebtUnrecorded{Stage: p.Number, Err: err})
	}
	return nil
}

// settle brings the account up to date with what a stage's apply did, if it ran.
func (b *books) settle(p *proposal) {
	hadDebts := len(b.account.Owed)+len(p.debts) > 0
	if p.Applied != nil {
		b.account = b.account.After(p.debts, p.Applied.Done, p.Applied.Begun)
	}
	if hadDebts {
		b.save()
	}
}

// close ends a series of stages. plannedHere says that the last plan was made with the debts.
func (b *books) close(mode plan.Mode, plannedHere bool) {
	if mode.Destroy && !mode.Targeted() {
		b.account.Command = nil
	}
	if !mode.RefreshOnly {
		b.account = b.account.Closed(plannedHere && !mode.Targeted())
		b.save()
	}
}

func (b *books) save() {
	if err := b.store.SetLedger(b.account.Ledger); err != nil {
		b.events(Warning{stop.LedgerFault(err)})
	}
}

// lastRun returns when the latest run that matches was started, or the zero time.
func (b *books) lastRun(matches func(state.Run) bool) time.Time {
	journal, _ := b.store.History() // a damaged one vouches for nothing, and is reported when it is written
	for _, run := range slices.Backward(journal.Runs) {
		if matches(run) {
			return run.Started
		}
	}
	return time.Time{}
}

// writeJournal writes the run as it stands. The engine's state is the truth, so a failure is only a warning.
func (b *books) writeJournal(result *Result, outcome string) {
	if !b.journaling {
		return
	}
	entry := state.Run{Started: result.Started, Command: b.command, Outcome: outcome, Seconds: Seconds(result.Duration), Errors: result.Problems()}
	for _, s := range result.Stages {
		if s.Applied != nil || outcome == unfinished {
			entry.Stages = append(entry.Stages, journalled(s.Record()))
		}
	}
	if err := b.store.Record(entry); err != nil && !b.journalWarned {
		b.journalWarned = true
		b.events(Warning{stop.JournalFault(err)})
	}
}

// journalled returns the part of a stage's record that the journal has room for.
func journalled(s record.Stage) state.Stage {
	short := state.Stage{Targets: []string{}, Applied: []state.Change{}, Seconds: s.Seconds}
	for _, t := range s.Targets {
		short.Targets = append(short.Targets, t.Addr.String())
	}
	for _, c := range s.Changes {
		if c.Applied {
			short.Applied = append(short.Applied, state.Change{Address: c.Addr.String(), Action: c.Action, Seconds: c.Seconds})
		}
	}
	return short
}

func journalTimings(store *state.Store) durations.Table {
	journal, _ := store.History() // a damaged one has no durations, and is reported when it is written
	var entries []durations.Entry
	for _, run := range journal.Runs {
		for _, s := range run.Stages {
			for _, c := range s.Applied {
				if a, err := addr.Parse(c.Address); err == nil {
					entries = append(entries, durations.Entry{Addr: a, Action: c.Action, Seconds: c.Seconds})
				}
			}
		}
	}
	return durations.New(entries)
}
