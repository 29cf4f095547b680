// Package bug turns a panic in tfstage into an error that can be shown.
package bug

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
)

// Error is a fault in tfstage itself, not in what it was given.
type Error struct {
	Cause string
	Stack string
}

func (e *Error) Error() string { return "internal error in tfstage (" + e.Cause + ")" }

// Recovered describes what recover returned. It has to be called while the panic's stack is still there.
func Recovered(cause any) *Error {
	// Only the runtime's own texts are kept, since a library's may quote a sensitive value.
	text := fmt.Sprintf("a panic of type %T", cause)
	var fault runtime.Error
	if err, ok := cause.(error); ok && errors.As(err, &fault) {
		text = fault.Error()
	}
	return &Error{Cause: text, Stack: string(debug.Stack())}
}

// Exit ends the process with exit code 1 if there is a panic. Go's own code is 2, which means "changes".
// The main goroutine defers it, and Go does for the others.
func Exit() {
	if cause := recover(); cause != nil {
		fault := Recovered(cause)
		fmt.Fprintf(os.Stderr, "\ntfstage: %s; please report it\n%s", fault, fault.Stack)
		os.Exit(1)
	}
}

// Go runs work in a goroutine that defers Exit. The channel is closed once work has returned.
func Go(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer Exit()
		work()
		close(done)
	}()
	return done
}
