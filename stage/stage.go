// Package stage is the loop: plan, find what has to come first, check that
// applying it early keeps the outcome, ask, apply, and plan again. It tells what
// happens through events, and leaves every question to an Approver.
package stage

import (
	"context"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/state"
)

// Options is what the user asked for. Only Engine is required, and Approver to change anything.
type Options struct {
	Engine   *runner.Engine
	Store    *state.Store
	Events   func(Event)
	Approver Approver
	// Check, if set, is given each stage's plan as JSON, and refuses the stage by returning an error.
	Check func(ctx context.Context, plan []byte) error

	Asks              bool // each stage is asked about, at a terminal or through a pipe
	Attended          bool // a person at a terminal approves each stage
	AllowEarlyDestroy bool
	Eager             bool
	Detailed          bool // every stage needs its Changes, even at the cost of an engine call
	MaxStages         int  // 25 if it is not set
	LockTimeout       time.Duration

	// Continue lets one approval stand for the whole preview. The Approver is still
	// called for each stage; one that is inside the preview has Covered in its Record.
	Continue bool
	// CheckPreview, if set, is given the whole preview as plan JSON before the first stage,
	// and again before any stage with a change that it has not seen with its values.
	CheckPreview func(ctx context.Context, plan []byte) error
	// First is prerequisites that no reference shows. Their pending changes go in the first stage that can plan them.
	First []addr.Addr
	// Stages is applied in order, before the rest, and destroyed in reverse. After runs the command of one,
	// and is treated like Between.
	Stages []record.DeclaredStage
	After  func(ctx context.Context, command string) error
	// Between, if set, is called after each early stage, and stops the run by returning an error.
	// It is then still due, and the next run with the same Store starts with it.
	Between func(ctx context.Context) error
	// UntilEmpty plans again after the last stage, and goes on while the plan holds something new.
	UntilEmpty bool
	// Fastest lets early stages take along what shortens the run, by Timings. It overrules Eager.
	Fastest bool
	Timings durations.Table // unless they were Asked for, the journal's count
	// TrialPlan turns the trial plan on or off. Without it there is one whenever the preview
	// is read, and before an early stage that changes an existing object.
	TrialPlan *bool
	// CommandLine is kept with a saved stage.
	CommandLine record.CommandLine
}

// Approver answers the loop's questions.
type Approver interface {
	// Approve returns nil if the stage, which has been shown, may be applied.
	Approve(context.Context, *Stage) error
	// ApproveCommand returns nil if a command that an earlier run left due may run. It has been shown.
	ApproveCommand(context.Context) error
	// Variable returns a value for a required variable, or false if it cannot ask.
	Variable(ctx context.Context, name, description string, sensitive bool) (string, bool)
}

// Reason is why an address is a target.
type Reason string

// The reasons, strongest first.
const (
	Needed   = Reason(record.Needed)      // the engine or the plan's values prove it
	Forecast = Reason(record.Expected)    // expected to be needed
	Fallback = Reason(record.ByReference) // referred to, so perhaps needed
	Safety   = Reason(record.Safety)      // leaving it out would change the outcome
	Eager    = Reason(record.Optional)    // is optional
)

// Target is an address given to -target.
type Target struct {
	Addr   addr.Addr
	Reason Reason
}

// Change is what a stage does to one instance.
type Change struct {
	Addr    addr.Addr
	Action  string // create, update, replace, delete, import, move or forget
	Applied bool
}

// Destroys reports whether an object goes away.
func (c Change) Destroys() bool { return plan.Action(c.Action).Destroys() }

// Destruction is a deletion or replacement in an early stage.
type Destruction struct {
	Change
	Dependents []addr.Addr // they point at the old object until a later stage
}

// Repeat is a resource that every plan replaces, so that it runs in several stages.
type Repeat struct {
	Addr addr.Addr
	Call graph.Call
}

// Stage is one saved plan. An early one has targets; the last has only the user's own.
type Stage struct {
	Number   int
	Targets  []Target
	Blockers []graph.Blocker // those that it unblocks, or brings nearer to that
	Plan     *runner.Plan
	Changes  []Change

	Destructions []Destruction
	Repeats      []Repeat
	Later        []Change // deletions and replacements that are known to come later
	Unrefreshed  bool     // a destroy that was planned without refresh

	Applied  *runner.Applied // nil until the apply has ended
	Duration time.Duration

	record record.Stage
}

// Record returns the stage as every report has it.
func (s *Stage) Record() record.Stage { return s.record.Filled() }

// Early reports whether more stages follow.
func (s *Stage) Early() bool { return len(s.Targets) > 0 }

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Converged   Outcome = "converged"
	Incomplete  Outcome = "incomplete"
	Declined    Outcome = "declined"
	Refused     Outcome = "refused"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
)

// Result is a whole run.
type Result struct {
	Outcome    Outcome
	Stop       *Stop // nil if the run did what was asked
	Stages     []*Stage
	Outlook    *Outlook           // as of the first blocked stage; nil if nothing is blocked
	Replace    []addr.Addr        // the user's -replace addresses that are still to do
	Pending    []addr.Addr        // replacements that an applied stage triggered and that are still to do
	Typed      []string           // as in CommandLine, of the command that saved the stage which ApplySaved was given
	EarlyReads []record.EarlyRead // set by Explain when nothing is blocked
	CommandDue int                // the stage after which Between or After has yet to succeed, or 0
	// WaitingRuns is the addresses of remote runs that were started, and neither applied nor finished.
	WaitingRuns []string
	Started     time.Time
	Duration    time.Duration
}

// Outlook is why a configuration is blocked, and the stages expected.
type Outlook struct {
	Blockers []graph.Blocker
	// Early is the targets of each early stage. All but the first are expected.
	Early [][]Target
	// Obstacle is why staging cannot succeed, if that is so.
	Obstacle string
	// Preview is the same stages in full.
	Preview record.Preview
	// Rendering is what the engine printed of the failed full plan. It holds values.
	Rendering string
	// TrialDiffs is what it printed of each change in the trial plan. They hold values too.
	TrialDiffs []printed.Section
	// Advice has an entry for each prerequisite of each of Blockers. Only Explain sets it.
	Advice [][]record.Advice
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

// Seconds returns a duration as files keep it.
func Seconds(d time.Duration) float64 { return record.Seconds(d) }

// Stop is why a run ended short.
type Stop struct {
	Outcome     Outcome
	Message     string            // the cause and the next step; it holds no values
	Diagnostics []diag.Diagnostic // the engine's own errors
	// Remote is set when the backend cannot save plans. Nothing has been changed.
	Remote bool

	cause error
}

func (s *Stop) Error() string { return s.Message }

// Unwrap returns the facts behind the message, if tfstage itself stopped the run.
func (s *Stop) Unwrap() error { return s.cause }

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
	Expected struct{ *Outlook }
	// Proposed is a stage that is ready to be shown.
	Proposed struct{ *Stage }
	// Applying is an approved stage whose apply starts.
	Applying struct{ *Stage }
	// Timed comes just before Applying, if earlier runs tell how long that should take.
	Timed struct{ record.Estimate }
	// Applied is a stage whose apply has ended, well or not.
	Applied struct{ *Stage }
)

func (Output) event()   {}
func (Working) event()  {}
func (Note) event()     {}
func (Warning) event()  {}
func (Handled) event()  {}
func (Expected) event() {}
func (Proposed) event() {}
func (Timed) event()    {}
func (Applying) event() {}
func (Applied) event()  {}
