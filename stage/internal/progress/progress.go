// Package progress is what a run has applied, and what is pending: replacements
// and the user's commands. It starts no process and reads no file.
package progress

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
	"tfstage/state"
)

// Rules is what the user asked for, as far as it decides what is left to do.
type Rules struct {
	plan.Mode
	UntilEmpty bool
	HasCommand bool // one is to run after each early stage
}

// Progress is a value: its methods return new ones.
type Progress struct {
	rules     Rules
	kept      state.Pending // what a later run has to know
	asked     []addr.Addr   // the user's own replacements that are still to do
	earlier   int           // saved stages that were applied before this run
	lastSaved []record.Change
	steps     []step.Step
	phase     phase
	history   history
}

type phase uint8

const (
	staging     phase = iota
	followingUp       // the last stage is applied, and the run looks for what it left
	finished
)

// New returns the start of a run, with what earlier ones have left.
func New(rules Rules, kept state.Pending) Progress {
	return Progress{rules: rules, kept: kept, asked: rules.Replace}
}

// AfterSavedStages returns the start of a run that numbers on from so many saved stages. last is nil if the
// latest of them is not at hand.
func (p Progress) AfterSavedStages(count int, last *state.Review) Progress {
	if p.earlier = count; last != nil {
		p.lastSaved = last.Stage.Changes
	}
	return p
}

// FollowsDeletionOf reports whether the latest saved stage deletes or forgets something that an address selects.
func (p Progress) FollowsDeletionOf(target addr.Addr) bool {
	return slices.ContainsFunc(p.lastSaved, func(c record.Change) bool {
		return target.Contains(c.Addr) && (c.Action == plan.Delete || c.Action == plan.Forget)
	})
}

// Steps returns the stages that this run has given to the engine.
func (p Progress) Steps() []step.Step { return slices.Clone(p.steps) }

// Stages returns the number of the latest stage, or 0.
func (p Progress) Stages() int { return p.earlier + len(p.steps) }

// Finished reports whether no more plans are needed.
func (p Progress) Finished() bool { return p.phase == finished }

// FollowsUp reports whether the next plan only looks for what the last stage left.
func (p Progress) FollowsUp() bool { return p.phase == followingUp }

// Kept returns what a later run has to know.
func (p Progress) Kept() state.Pending { return p.kept }

// KeptDuring is Kept for while a stage is applied, in case the run is killed.
func (p Progress) KeptDuring(s step.Step) state.Pending {
	return p.withCommandsOf(s).With(s.Triggers.Pending())
}

// After returns the progress once the engine has been given a stage, however far it got.
func (p Progress) After(s step.Step) Progress {
	if s.Applied == nil {
		return p
	}
	began := len(s.Applied.Begun)+len(s.Applied.Done) > 0 || s.RefreshOnly && s.Worked()
	p.steps, p.history = append(slices.Clip(p.steps), s), p.history.after(s, p.changedByOthers(s))
	p = p.afterReplacing(s)
	if s.Early && s.Review != nil && began {
		changed := func(a addr.Addr) bool { return s.Did(a) != "" }
		replaced, made := list.Filter(s.Review.Replaced, changed), list.Filter(s.Review.Made, changed)
		p.kept = p.kept.With(state.Pending{Replaced: replaced, Made: made, Stages: s.Review.Stages})
	}
	if began {
		p.kept = p.kept.With(state.Pending{LeftOver: s.LeftOver()})
	}
	if s.Worked() || began {
		p.kept = p.withCommandsOf(s)
	}
	if p.rules.Destroy && began {
		// After a part of a destroy, the stages of the commands may have work to do again first.
		commands := p.kept.Commands()
		for i := range commands {
			commands[i].Applied = false
		}
		p.kept = p.kept.WithCommands(commands)
	}
	if s.Early || !s.Worked() {
		return p
	}
	return p.afterLast(s)
}

func (p Progress) afterLast(s step.Step) Progress {
	if p.rules.Destroy && !p.rules.Targeted() {
		p.kept = p.kept.WithCommands(nil)
	}
	if !p.rules.RefreshOnly {
		p.kept.Replaced, p.kept.Made, p.kept.LeftOver, p.kept.Stages = nil, nil, nil, 0
		// A saved or targeted plan may lack some of the pending replacements, so those that it did not make stay.
		if !s.Saved && !p.rules.Targeted() {
			p.kept.Replacements = nil
		}
	}
	p.phase = finished
	if p.rules.UntilEmpty && len(s.Applied.Done) > 0 && !p.rules.Destroy && (!s.Saved || !s.Values.DestroysAll()) {
		p.phase = followingUp
	}
	return p
}

// Applied returns the changes that each stage of this run has made.
func (p Progress) Applied() (stages [][]record.Change) {
	for _, s := range p.steps {
		stages = append(stages, list.Filter(s.Changes, func(c record.Change) bool { return c.Applied }))
	}
	return stages
}
