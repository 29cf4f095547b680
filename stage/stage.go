// Package stage is the loop: plan, find what has to come first, check that
// applying it early keeps the outcome, ask, apply, and plan again. It tells what
// happens through events, and leaves every question to an Approver.
package stage

import (
	"context"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
	"tfstage/state"
)

// Options is what the user asked for.
type Options struct {
	Engine   Engine
	Mode     plan.Mode
	Chdir    string // as the user gave it, for the commands that messages name
	Store    *state.Store
	Events   func(Event)
	Approver Approver
	// Check, if set, is given each stage's plan as JSON, and refuses the stage by returning an error.
	Check func(ctx context.Context, about record.Stage, plan []byte) error

	Asks              bool // each stage is asked about, at a terminal or through a pipe
	Attended          bool // a person at a terminal approves each stage
	AllowEarlyDestroy bool
	Strategy          Strategy
	Detailed          bool // every stage needs its Changes, even at the cost of an engine call
	MaxStages         int
	LockTimeout       time.Duration

	// Continue lets one approval stand for the whole preview. The Approver is still
	// called for each stage; one that is inside the preview has Covered in its Record.
	Continue bool
	// FailIfRefused makes Plan refuse what an unattended ApplySaved with Continue is sure to refuse, or to stop at.
	FailIfRefused bool
	// CheckPreview, if set, is given the whole preview as plan JSON before the first stage,
	// and again before any stage with a change that it has not seen with its values.
	CheckPreview func(ctx context.Context, about record.Stage, plan []byte) error
	// First is prerequisites that no reference shows. Their pending changes go in the first stage that can plan them.
	First []addr.Addr
	// Stages is applied in order, before the rest, and destroyed in reverse. After runs the command of one,
	// and is treated like Between.
	Stages []record.DeclaredStage
	After  func(ctx context.Context, about record.Stage, command string) error
	// Between, if set, is called after each early stage, and stops the run by returning an error.
	// It is then still due, and the next run starts with it.
	Between func(ctx context.Context, about record.Stage) error
	// UntilEmpty plans again after the last stage, and goes on while the plan holds something new.
	UntilEmpty bool
	Timings    durations.Table // unless they were Asked for, the journal's count
	// TrialPlan turns the trial plan on or off. Without it there is one whenever the preview
	// is read, and before an early stage that changes an existing object.
	TrialPlan *bool
	// Render, if set, returns an early stage with its preview as text, which a saved plan keeps.
	Render func(step.Step) string
	// CommandLine is kept with a saved stage.
	CommandLine record.CommandLine
}

// Strategy says what else an early stage creates.
type Strategy string

// The strategies.
const (
	Minimal Strategy = "minimal"
	Eager   Strategy = "eager"   // all that can be planned
	Fastest Strategy = "fastest" // what shortens the run, by Timings
)

// Approver answers the loop's questions.
type Approver interface {
	// Approve returns nil if the stage, which has been shown, may be applied.
	Approve(context.Context, step.Step) error
	// ApproveCommand returns nil if a command that an earlier run left due may run. It has been shown.
	ApproveCommand(context.Context) error
	// Variable returns a value for a required variable, or false if it cannot ask.
	Variable(ctx context.Context, name, description string, sensitive bool) (string, bool)
}

// Result is a whole run.
type Result struct {
	Outcome stop.Outcome
	Stop    *stop.Error // nil if the run did what was asked
	Stages  []step.Step
	Preview *step.Preview // as of the first blocked stage; nil if nothing is blocked
	// Explanation is set by Explain.
	Explanation record.Explanation
	Replace     []addr.Addr // the user's -replace addresses that are still to do
	Pending     []addr.Addr // replacements that an applied stage triggered and that are still to do
	Unstored    bool        // only this folder knows of the pending work
	Typed       []string    // as in CommandLine, of the command that saved the stage which ApplySaved was given
	Retryable   bool        // ApplySaved can be given the same plan again, and goes on within its review
	CommandDue  int         // the stage after which Between or After has yet to succeed, or 0
	// WaitingRuns is the addresses of remote runs that were started, and neither applied nor finished.
	WaitingRuns []string
	Started     time.Time
	Duration    time.Duration
}

// Problems returns the engine's errors as files may keep them.
func (r *Result) Problems() []state.Problem {
	if r.Stop == nil {
		return nil
	}
	var problems []state.Problem
	for _, d := range diag.Errors(r.Stop.Diagnostics) {
		if !d.Unsure {
			problems = append(problems, state.Problem{Summary: d.Summary, Place: d.Place()})
		}
	}
	return problems
}

// Event is something that happened. It is one of the types below.
type Event interface{ event() }

type (
	// Output is a line from the engine.
	Output struct{ printed.Line }
	// Note is a decision that the user should know of.
	Note struct{ Text string }
	// Warning is a fault that does not stop the run.
	Warning struct{ Text string }
	// Handled is diagnostics that tfstage caused or is dealing with.
	Handled struct{ Diagnostics []diag.Diagnostic }
	// Working says that a stage is being worked out, which can take minutes.
	Working struct {
		Stage   int
		Blocked bool // the full plan has failed
	}
	// Expected comes before the first stage of a blocked run.
	Expected struct{ *step.Preview }
	// Proposed is a stage that is ready to be shown.
	Proposed struct{ step.Step }
	// Applying is an approved stage whose apply starts.
	Applying struct {
		step.Step
		Estimate record.Estimate // zero unless earlier runs show how long it should take
	}
	// Applied is a stage whose apply has ended, well or not.
	Applied struct{ step.Step }
)

func (Output) event()   {}
func (Working) event()  {}
func (Note) event()     {}
func (Warning) event()  {}
func (Handled) event()  {}
func (Expected) event() {}
func (Proposed) event() {}
func (Applying) event() {}
func (Applied) event()  {}
