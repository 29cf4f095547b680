// Package stop is why a run ends short.
package stop

import (
	"errors"
	"fmt"
	"slices"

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

// Cause marks the errors that a caller treats in a way of their own.
type Cause uint8

// The causes.
const (
	PlanFailed     Cause = iota + 1 // with errors that no stage cures
	PlanUnsavable                   // the backend saves no plans
	StateUnsaved                    // the backend did not take an apply's state
	EarlyDestroy                    // an early stage destroys, or may, with nobody there to see it
	OutsidePreview                  // an approved preview does not cover a stage, and there is nobody to ask
)

// Error ends a run.
type Error struct {
	Kind        Kind
	Cause       Cause
	Diagnostics []diag.Diagnostic // the engine's own errors
	// Message returns the cause and the next step, for a run in the folder that chdir names. It holds no values.
	Message func(chdir string) string
}

func (e *Error) Error() string { return e.Message("") }

// Refusef returns the error for something that tfstage will not do.
func Refusef(format string, args ...any) *Error {
	return &Error{Kind: Refused, Message: func(string) string { return fmt.Sprintf(format, args...) }}
}

// Failf returns the error for something that went wrong.
func Failf(format string, args ...any) *Error { return Refusef(format, args...).As(Failed) }

// As returns the error with another kind.
func (e Error) As(kind Kind) *Error {
	e.Kind = kind
	return &e
}

// Because returns the error with a cause.
func (e Error) Because(cause Cause) *Error {
	e.Cause = cause
	return &e
}

// With returns the error with the engine's own.
func (e Error) With(diagnostics []diag.Diagnostic) *Error {
	e.Diagnostics = diagnostics
	return &e
}

// Is reports whether err is an Error with that cause.
func Is(err error, cause Cause) bool {
	stopped, is := errors.AsType[*Error](err)
	return is && stopped.Cause == cause
}

// Failure returns any error as an Error, with the engine's errors that led up to it.
func Failure(err error, before []diag.Diagnostic) *Error {
	if stopped, is := errors.AsType[*Error](err); is {
		return stopped
	}
	if failure, is := errors.AsType[*diag.Failure](err); is {
		before = slices.Concat(before, failure.Errors)
	}
	return Failf("%s", err).With(before)
}
