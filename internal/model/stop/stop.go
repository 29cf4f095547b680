// Package stop is why a run ends short. Causes hold the facts, and wording.go
// is the one place that puts them in words, with the flags and commands to use next.
package stop

import (
	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// Kind says how a run counts that ends with an Error.
type Kind string

// The kinds, named as the outcomes of a run.
const (
	Failed      Kind = "failed"
	Refused     Kind = "refused"
	Incomplete  Kind = "incomplete"
	Interrupted Kind = "interrupted"
)

// Error ends a run.
type Error struct {
	Kind        Kind
	Cause       Cause
	Diagnostics []diag.Diagnostic // the engine's own errors
}

// Refuse returns the error for something that tfstage will not do.
func Refuse(cause Cause, diagnostics ...diag.Diagnostic) *Error {
	return &Error{Refused, cause, diagnostics}
}

// Fail returns the error for something that went wrong.
func Fail(cause Cause, diagnostics ...diag.Diagnostic) *Error {
	return &Error{Failed, cause, diagnostics}
}

func (e *Error) Error() string { return e.Message("") }

// Message returns the cause and the next step, for a run in the folder that chdir names. It holds no values.
func (e *Error) Message(chdir string) string {
	return e.Cause.words(setting{chdir, e.Diagnostics})
}

// Cause is one of the types below.
type Cause interface{ words(setting) string }

// Causes that no series of stages gets past.
type (
	// InvalidKeys is a blocker with a flaw.
	InvalidKeys struct{ Blocker graph.Blocker }
	// SourceAlwaysReplaced is a source that would be unknown again after its stage.
	SourceAlwaysReplaced struct {
		Blocker graph.Blocker
		Source  addr.Addr
		Call    graph.Call
	}
	// SourceChangesAgain is a source that is pending again after its stage.
	SourceChangesAgain struct {
		Blocker graph.Blocker
		Source  addr.Addr
	}
	// NoProgress is a blocker above which nothing is pending.
	NoProgress struct{ Blocker graph.Blocker }
	// UnrelatedError is an error beside the blockers, which is in the diagnostics.
	UnrelatedError struct{ Namesakes []addr.Addr }
	// ProviderSourceGone is a destroy through a provider whose settings cannot be known.
	ProviderSourceGone struct{ Provider graph.Blocker }
)

// Causes for which a stage would not give the outcome of one apply.
type (
	// MoveBlocked is a pending move of which one end cannot be planned.
	MoveBlocked struct {
		Blocker graph.Blocker
		Moves   []graph.Move
	}
	// CreateFirstLost is a replacement that inherits create_before_destroy only from a blocked resource.
	CreateFirstLost struct{ Addr addr.Addr }
	// Protected is an object with prevent_destroy that is to be deleted or replaced.
	Protected struct {
		Addr   addr.Addr
		Action string
	}
	// WillFail is an instance behind a blocker that the engine will refuse to plan.
	WillFail struct {
		Addr  addr.Addr
		Place string
	}
	// ActionLost is an action that one apply would invoke, and that a stage would drop.
	ActionLost struct {
		Action  string
		Trigger addr.Addr
	}
	// OutsideBounds is a change that the user's targets or excludes leave out.
	OutsideBounds struct {
		Addr   addr.Addr
		Action string
	}
	// ActionsDiffer is an instance that a stage would treat otherwise than the whole plan.
	ActionsDiffer struct {
		Addr         addr.Addr
		Whole, Stage string
	}
)

// NeedsConsent is an early stage that destroys, or may, with nobody there to see it.
type NeedsConsent struct {
	Stage int // 0 for some later one
	Addrs []addr.Addr
	// At most one of these is set. With none, the stage deletes or replaces Addrs.
	Call        *graph.Call // every plan replaces the first of Addrs
	Unanswered  bool
	BlindEngine string // an engine that cannot show a plan as JSON
}

// Causes in the engine's own run.
type (
	// PlanFailed has its errors in the diagnostics.
	// Namesakes is the pending resources that a failed read may be looking for.
	PlanFailed struct{ Namesakes []addr.Addr }
	// PlanUnsavable is a backend that saves no plans.
	PlanUnsavable struct{}
	// DrivenByVCS is a remote workspace that only its repository may change.
	DrivenByVCS struct{}
	// Withheld is a remote plan whose JSON is needed, and may not be read.
	Withheld struct{ Need Need }
	// ApplyFailed has its errors in the diagnostics.
	ApplyFailed struct{ Stage int }
	// FailedTwice is an error that a second plan did not cure.
	FailedTwice struct{ Subject string }
	// StateUnsaved is an apply whose state the backend did not take.
	StateUnsaved struct{ Stage int }
	// StateUnpushed is the state of such an apply, still not pushed.
	StateUnpushed struct{}
)

// Need is what a plan's values are needed for.
type Need uint8

// The needs.
const (
	ToCheck Need = iota
	ToOrder
	ToChangeEarly
	ToTrustProvider
)

// Causes around the run.
type (
	// FilesChanged is inputs that changed between two plans.
	FilesChanged struct{ Files []string }
	// BackendChanged is a folder that was pointed at another state.
	BackendChanged struct{}
	// KeepsChanging is inputs or a state that would not hold still for one stage.
	KeepsChanging struct{}
	// TooManyStages is the user's limit, reached.
	TooManyStages struct{ Limit int }
	// CheckRefused is the verdict of the user's own command.
	CheckRefused struct {
		Stage   int
		Preview bool // it is the check of the preview
		Err     error
	}
	// OutsidePreview is a stage that an approved preview does not cover, with nobody to ask.
	OutsidePreview struct{ Stage int }
	// NoPreview is an early stage whose preview is needed, and is not there.
	NoPreview struct{}
	// NotReviewed is a configuration other than the one that a saved stage was planned from.
	NotReviewed struct{ Files []string }
	// OtherWorkspace is the same for the workspace.
	OtherWorkspace struct{ Reviewed, Selected string }
	// OtherBackend is the same for the backend. Settings is empty if only its state shows that.
	OtherBackend struct{ Settings []string }
	// VariableMissing is an ephemeral variable that the plan was given, and the apply is not.
	VariableMissing struct{ Name string }
	// VariableAdded is a variable that a remote plan was not given, and the apply is.
	VariableAdded struct{ Name string }
	// CommandMissing is a command that the plan had from the environment, and the apply lacks.
	CommandMissing struct{ Flag string }
	// CommandDue is a command that an earlier run left due, and that this one lacks.
	CommandDue struct{ Stage int }
	// NamesNothing is a declared source that is nowhere to be found.
	NamesNothing struct {
		Addr    addr.Addr
		Nearest string
	}
	// BetweenFailed is the user's own command after a stage.
	BetweenFailed struct {
		Stage int
		Err   error
	}
	// CheckImpossible is a check on an engine that has no plan JSON.
	CheckImpossible struct{ Engine string }
	// WrongNote is a saved plan beside the note of another.
	WrongNote struct{ File string }
	// DebtUnrecorded is an owed replacement that could not be written down.
	DebtUnrecorded struct {
		Stage int
		Err   error
	}
	// Signal is an interrupt.
	Signal struct{}
	// Bug is a panic in tfstage.
	Bug struct{ Err error }
	// Other is an error that has its own words.
	Other struct{ Err error }
)
