package stage

import (
	"context"
	"errors"
	"time"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/approval"
	"tfstage/stage/internal/progress"
	"tfstage/stage/step"
)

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

// reporter turns what the loop does into events and a Result. Nothing flows back from it.
type reporter struct {
	options Options
	result  *Result
}

func (r reporter) show(s step.Step, at position) {
	r.result.Stages = append(r.result.Stages, s)
	if s.Preview != nil && r.result.Preview == nil && !at.progress.FollowsUp() {
		r.result.Preview = new(r.withNeeds(*s.Preview, s.NoJSON, at.approval))
		if s.Early {
			r.noteDefaultDurations()
			r.options.Events(Expected{r.result.Preview})
		}
	}
	r.options.Events(Handled{s.Plan.Caused})
	r.options.Events(Proposed{s})
}

func (r reporter) applied(s step.Step) {
	r.result.Stages[len(r.result.Stages)-1] = s
	r.options.Events(Applied{s})
}

// retract takes back a stage that the engine has rejected.
func (r reporter) retract() { r.result.Stages, r.result.Preview = nil, nil }

func (r reporter) retryable() { r.result.Retryable = true }

func (r reporter) incomplete() { r.result.Outcome = stop.Incomplete }

func (r reporter) adopted(s step.Step) {
	if r.result.Preview = s.Preview; s.Review != nil {
		r.result.Typed = s.Review.Flags
	}
}

func (r reporter) explain(e record.Explanation, lack *plan.NoJSON, allowed approval.Approval) {
	r.result.Explanation = e
	if e.Blockers == nil {
		return
	}
	r.result.Preview = new(r.withNeeds(step.Preview{Preview: e.Preview}, lack, allowed))
	r.result.Explanation.Preview = r.result.Preview.Preview
	r.incomplete()
	r.noteDefaultDurations()
}

func (r reporter) fixed(fixes *record.Fixes) {
	if r.result.Explanation.Fixes = fixes; len(fixes.Left) > 0 {
		r.incomplete()
	}
}

// withNeeds returns a preview with the flags that its apply needs.
func (r reporter) withNeeds(p step.Preview, lack *plan.NoJSON, allowed approval.Approval) step.Preview {
	if refusal := allowed.Unattended(p.Stages, lack); refusal != nil {
		p.Unattended, p.Needs.AllowEarlyDestroy = refusal.Error(), stop.Is(refusal, stop.EarlyDestroy)
	}
	if stages := len(p.Stages) + 1; stages > r.options.MaxStages {
		p.Needs.MaxStages = stages
	}
	return p
}

func (r reporter) noteDefaultDurations() {
	if times := r.result.Preview.Times; r.options.Strategy == Fastest && times != nil && times.Measured == 0 {
		r.options.Events(Note{"No earlier run tells how long changes take, so the stages are chosen by default " +
			"durations: minutes for databases, clusters and the like, and seconds for the rest. " +
			"Pass an earlier -report as -timings to do better."})
	}
}

func (r reporter) finish(ctx context.Context, end progress.Progress, waitingRuns []string, err error) *Result {
	result := r.result
	if err != nil {
		result.Stop = stopFor(err, ctx.Err() != nil).In(r.options.Chdir)
		result.Outcome = result.Stop.Outcome
	}
	result.Replace, result.Pending = end.Asked(), end.Triggered()
	result.Unstored = !end.Unstored().Empty() && !end.Running()
	result.WaitingRuns, result.Duration = waitingRuns, time.Since(result.Started)
	for _, due := range end.Commands() {
		result.CommandDue = due.Stage
	}
	return result
}

// stopFor puts the error that ended a run in words.
func stopFor(err error, interrupted bool) *stop.Error {
	if lack, is := errors.AsType[*plan.NoJSON](err); is && lack.OldEngine != "" {
		err = stop.Refusef("a -check or -check-preview needs a plan as JSON, which %s cannot give; "+
			"leave the flag out, or use Terraform 0.12 or later", lack.OldEngine)
	} else if is {
		err = stop.Refusef("%s; -check, -check-preview, -continue and -until-empty need it. "+
			"Leave those out, or use a token with that access", lack)
	}
	cause := stop.Failure(err, nil)
	// Nothing may push aside the advice to push the state.
	if interrupted && cause.Cause != stop.StateUnsaved {
		return stop.Failf("interrupted; no further stage was started").As(stop.Interrupted).With(cause.Diagnostics)
	}
	return cause
}
