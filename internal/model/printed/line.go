// Package printed holds what an engine prints while it works.
package printed

import (
	"cmp"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Line is something that the engine printed while it worked.
type Line struct {
	Text   string // with its line end; empty if the user asked not to see such lines
	Stderr bool
	Notice bool // it tells where a remote run is, or what that waits for
	Step   Step
	Addr   addr.Addr     // set with Step
	Action plan.Action   // create, update, delete, import or forget; set with Started and Finished
	Took   time.Duration // since the object was started on
}

// Step is how far the engine is with one object.
type Step uint8

// The steps.
const (
	Started Step = iota + 1
	Running
	Finished
)

// Header starts each event that tfstage adds to the stream of -json.
type Header struct {
	Level     string `json:"@level"`
	Message   string `json:"@message"`
	Module    string `json:"@module"`
	Timestamp string `json:"@timestamp"`
	Type      string `json:"type"`
}

// eventTime is the layout of the time in a machine-readable event.
const eventTime = "2006-01-02T15:04:05.000000Z07:00"

// Stamped returns the header as tfstage sends it at a time. The level is info unless one is set.
func (h Header) Stamped(now time.Time) Header {
	h.Level, h.Module, h.Timestamp = cmp.Or(h.Level, "info"), "tfstage.ui", now.Format(eventTime)
	return h
}

// Tally is the changes of a change_summary event.
type Tally struct {
	plan.Counts
	Operation string `json:"operation"`
}
