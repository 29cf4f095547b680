package printed

import (
	"cmp"
	"time"

	"tfstage/internal/model/plan"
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
