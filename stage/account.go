package stage

import (
	"context"
	"errors"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/approval"
	"tfstage/stage/internal/planner"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// This file is the released edge: what the loop does becomes events and a Result here, and nothing flows back.

// listener passes on what happens between the stages.
type listener struct {
	events func(Event)
	Approver
}

func (l listener) Working(stage int, blocked bool) { l.events(Working{stage, blocked}) }
func (l listener) Output(line printed.Line)        { l.events(Output{line}) }
func (l listener) Note(text string)                { l.events(Note{text}) }
func (l listener) Warning(text string)             { l.events(Warning{text}) }
func (l listener) Handled(all []diag.Diagnostic)   { l.events(Handled{all}) }

// nobody is the Approver when none is given.
type nobody struct{}

func (nobody) Approve(context.Context, *Stage) error {
	return &Stop{Outcome: Declined, Message: "the stage needs approval, and Options has no Approver"}
}

func (nobody) ApproveCommand(context.Context) error {
	return &Stop{Outcome: Declined, Message: "the command needs approval, and Options has no Approver"}
}

func (nobody) Variable(context.Context, string, string, bool) (string, bool) { return "", false }

// reporter tells of each stage, and keeps the Result.
type reporter struct {
	options Options
	result  *Result
}

func (a reporter) show(s step.Step, at position) *Stage {
	shown := released(s)
	a.result.Stages = append(a.result.Stages, shown)
	if s.Preview != nil && a.result.Outlook == nil && !at.progress.FollowsUp() {
		a.result.Outlook = a.outlook(planner.Explanation{Preview: s.Preview, NoJSON: s.NoJSON}, at.approval)
		if s.Early {
			a.noteDefaultDurations()
			a.options.Events(Expected{a.result.Outlook})
		}
	}
	a.options.Events(Handled{s.Plan.Caused})
	a.options.Events(Proposed{shown})
	return shown
}

func (a reporter) latest() *Stage { return a.result.Stages[len(a.result.Stages)-1] }

func (a reporter) applying(estimate record.Estimate, measured bool) {
	if measured {
		a.options.Events(Timed{estimate})
	}
	a.options.Events(Applying{a.latest()})
}

// applied updates the Stage that was proposed, since callers may have kept it.
func (a reporter) applied(s step.Step) {
	*a.latest() = *released(s)
	a.options.Events(Applied{a.latest()})
}

func (a reporter) incomplete() { a.result.Outcome = Incomplete }

func (a reporter) adopted(s step.Step) {
	if s.Review != nil {
		a.result.Typed = s.Review.Flags
	}
	if s.Preview != nil {
		a.result.Outlook = &Outlook{Blockers: released(s).Blockers, Preview: s.Preview.Copy()}
	}
}

func (a reporter) explain(e planner.Explanation, allowed approval.Approval) {
	a.result.EarlyReads, a.result.Outlook = e.EarlyReads, a.outlook(e, allowed)
	if e.Preview != nil {
		a.incomplete()
		a.noteDefaultDurations()
	}
}

func (a reporter) outlook(e planner.Explanation, allowed approval.Approval) *Outlook {
	if e.Preview == nil {
		return nil
	}
	outlook := &Outlook{Blockers: e.Preview.Blockers, Preview: a.preview(e.Preview, e.NoJSON, allowed), Advice: e.Advice, Rendering: e.Preview.Rendering, TrialDiffs: e.Preview.TrialDiffs}
	if e.Obstacle != nil {
		outlook.Obstacle = a.stopFor(e.Obstacle, false).Message
	}
	for _, s := range e.Preview.Stages {
		outlook.Early = append(outlook.Early, targetsOf(s))
	}
	return outlook
}

// preview returns a preview as reports and saved stages have it.
func (a reporter) preview(p *step.Preview, lack *plan.NoJSON, allowed approval.Approval) record.Preview {
	told := p.Copy()
	if refusal := allowed.Unattended(p.Stages, lack); refusal != nil {
		told.Unattended, told.Needs.AllowEarlyDestroy = a.stopFor(refusal, false).Message, stop.Is(refusal, stop.EarlyDestroy)
	}
	if stages := len(p.Stages) + 1; stages > a.options.MaxStages {
		told.Needs.MaxStages = stages
	}
	return told
}

func (a reporter) noteDefaultDurations() {
	if times := a.result.Outlook.Preview.Times; a.options.Fastest && times != nil && times.Measured == 0 {
		a.options.Events(Note{wording.NoDurations})
	}
}

func (a reporter) finish(ctx context.Context, end progress.Progress, waitingRuns []string, err error) *Result {
	r := a.result
	if err != nil {
		r.Stop = a.stopFor(err, ctx.Err() != nil)
		r.Outcome = r.Stop.Outcome
	}
	r.Replace, r.Pending, r.WaitingRuns, r.Duration = end.Replacements().Asked(), end.Replacements().Triggered(), waitingRuns, time.Since(r.Started)
	for _, due := range end.Commands() {
		r.CommandDue = due.Stage
	}
	return r
}

// stopFor puts the error that ended a run in words.
func (a reporter) stopFor(err error, interrupted bool) *Stop {
	if given, byApprover := errors.AsType[*Stop](err); byApprover && !interrupted {
		return given
	}
	if lack, is := errors.AsType[*plan.NoJSON](err); is {
		err = wording.NoJSON(lack, plan.ToCheck)
	}
	cause := stop.Failure(err, nil)
	// Nothing may push aside the word that the state has to be pushed.
	if interrupted && cause.Cause != stop.StateUnsaved {
		cause = wording.Interrupted().With(cause.Diagnostics)
	}
	chdir := ""
	if a.options.Engine != nil {
		chdir = a.options.Engine.Chdir
	}
	return &Stop{Outcome: Outcome(cause.Kind), Message: cause.Message(chdir), Diagnostics: cause.Diagnostics, Remote: cause.Cause == stop.PlanUnsavable, cause: cause}
}

func released(s step.Step) *Stage {
	stage := &Stage{Number: s.Number, Targets: targetsOf(s.Stage), Blockers: slices.Clone(s.Unblocks), Plan: s.Plan, Applied: s.Applied, Duration: s.Duration, record: s.Record()}
	for _, b := range s.Blockers[len(s.Unblocks):] {
		// A saved stage has only their records. The address is only shown, so it is not parsed.
		stage.Blockers = append(stage.Blockers, graph.Blocker{Addr: addr.Addr{Name: b.Address}, Argument: b.Argument, Place: graph.Place(b.Place)})
	}
	for _, c := range s.Changes {
		stage.Changes = append(stage.Changes, Change{Addr: c.Addr, Action: c.Action, Applied: c.Applied})
	}
	for _, c := range s.Warnings {
		change := Change{Addr: c.Addr, Action: c.Action}
		switch c.Kind {
		case record.EarlyDestroy:
			stage.Destructions = append(stage.Destructions, Destruction{change, c.Dependents})
		case record.Repeats:
			stage.Repeats = append(stage.Repeats, Repeat{c.Addr, graph.Call{Function: c.Function, Place: graph.Place{File: c.File, Line: c.Line}}})
		case record.LaterDestroy:
			stage.Later = append(stage.Later, change)
		case record.Unrefreshed:
			stage.Unrefreshed = true
		}
	}
	return stage
}

func targetsOf(s record.Stage) (targets []Target) {
	for _, t := range s.Targets {
		targets = append(targets, Target{t.Addr, Reason(t.Reason)})
	}
	return targets
}
