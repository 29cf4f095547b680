// Package printed holds what an engine prints while it works.
package printed

import (
	"time"

	"tfstage/internal/model/addr"
)

// Line is something that the engine printed while it worked.
type Line struct {
	Text   string // with its line end; empty if the user asked not to see such lines
	Stderr bool
	Notice bool // it tells where a remote run is, or what that waits for
	Step   Step
	Addr   addr.Addr     // set with Step
	Verb   string        // create, update, delete, import or forget; set with Started and Finished
	Took   time.Duration // set with Finished
}

// Step is how far the engine is with one object.
type Step uint8

// The steps.
const (
	Started Step = iota + 1
	Running
	Finished
)
