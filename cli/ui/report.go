package ui

import (
	"encoding/json"
	"io"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
	"tfstage/stage/step"
	"tfstage/state"
)

// formatVersion is that of the report and of explain's JSON. See docs/json.md.
const formatVersion = 1

type report struct {
	FormatVersion int               `json:"format_version"`
	Command       string            `json:"command"`
	Outcome       stop.Outcome      `json:"outcome"`
	Message       string            `json:"message,omitempty"`
	Errors        []state.Problem   `json:"errors,omitempty"`
	Started       time.Time         `json:"started"`
	Seconds       float64           `json:"seconds"`
	Stages        []record.Stage    `json:"stages"`
	Preview       *record.Preview   `json:"preview,omitempty"`
	Pending       []string          `json:"owed_replacements"`
	CommandDue    int               `json:"command_due_after_stage,omitempty"`
	Waiting       []string          `json:"waiting_runs,omitempty"`
	Earlier       []durations.Entry `json:"earlier_durations,omitempty"`

	applies bool
	closing string // the totals, as the terminal has them
}

func newReport(r *stage.Result, how Invocation) report {
	doc := report{
		FormatVersion: formatVersion, Command: how.Command, Outcome: r.Outcome, Errors: r.Problems(), Started: r.Started,
		Seconds: record.Seconds(r.Duration), Stages: list.Map(r.Stages, step.Step.Record), Pending: addr.Strings(r.Pending), Waiting: r.WaitingRuns,
		CommandDue: r.CommandDue, Earlier: how.Earlier, applies: how.Applies, closing: closingLine(r, how),
	}
	if r.Preview != nil && len(r.Preview.Stages) > 0 {
		doc.Preview = &r.Preview.Preview
	}
	if r.Stop != nil {
		doc.Message = r.Stop.Message
	}
	return doc
}

// WriteReport writes a run as JSON. It holds addresses and places, and no value.
func WriteReport(w io.Writer, r *stage.Result, how Invocation) error {
	return writeJSON(w, newReport(r, how))
}

func writeJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
