package ui

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

// Stream is the display for -json: the engine's events, with tfstage's among them.
type Stream struct {
	*Console
	Verbose bool

	// waiting holds tfstage's events until the engine's version event has opened the stream.
	waiting []string
	opened  bool
	// total takes the place of the first stage's change_summary, which readers would take for the whole run's.
	total *streamEvent
}

type streamEvent struct {
	Level      string             `json:"@level"`
	Message    string             `json:"@message"`
	Module     string             `json:"@module"`
	Timestamp  string             `json:"@timestamp"`
	Type       string             `json:"type"`
	Stage      *record.Stage      `json:"stage,omitempty"`
	Preview    *record.Preview    `json:"preview,omitempty"`
	Outcome    stage.Outcome      `json:"outcome,omitempty"`
	Resume     string             `json:"resume,omitempty"`
	Pending    []string           `json:"owed_replacements,omitempty"`
	Waiting    []string           `json:"waiting_runs,omitempty"`
	Changes    *streamChanges     `json:"changes,omitempty"`
	Diagnostic *tfjson.Diagnostic `json:"diagnostic,omitempty"`
}

type streamChanges struct {
	plan.Counts
	Operation string `json:"operation"`
}

func (s *Stream) send(event streamEvent) {
	event.Module, event.Timestamp = "tfstage.ui", time.Now().Format(diag.EventTime)
	if event.Level == "" {
		event.Level = "info"
	}
	line, _ := json.Marshal(event) // it holds only strings and numbers
	s.waiting = append(s.waiting, string(line)+"\n")
	if s.opened {
		s.pass("")
	}
}

// pass prints the engine's events, and then any of tfstage's that had to wait.
func (s *Stream) pass(events string) {
	s.engine(false, events)
	for _, line := range s.waiting {
		s.engine(false, line)
	}
	s.waiting, s.opened = nil, true
}

func (s *Stream) diagnostics(all []diag.Diagnostic) {
	for _, d := range all {
		if json.Valid([]byte(d.Raw)) {
			s.pass(d.Raw)
		} else {
			s.diagnostic(d.Warning, d.Summary, d.Detail)
		}
	}
}

func (s *Stream) diagnostic(warning bool, summary, detail string) {
	level, heading, severity := "error", "Error: ", tfjson.DiagnosticSeverityError
	if warning {
		level, heading, severity = "warn", "Warning: ", tfjson.DiagnosticSeverityWarning
	}
	s.send(streamEvent{Level: level, Message: heading + summary, Type: "diagnostic", Diagnostic: &tfjson.Diagnostic{Severity: severity, Summary: summary, Detail: detail}})
}

// Event implements Display.
func (s *Stream) Event(event stage.Event) {
	switch e := event.(type) {
	case stage.Output:
		if e.Stderr {
			s.engine(true, e.Text)
		} else {
			s.pass(e.Text)
		}
	case stage.Note:
		s.send(streamEvent{Type: "tfstage_note", Message: e.Text})
	case stage.Warning:
		s.diagnostic(true, e.Text, "")
	case stage.Handled:
		for _, d := range e.Diagnostics {
			// On the stream these would read as a failure.
			if s.Verbose {
				s.engine(true, d.Raw)
			}
		}
	case stage.Expected:
		s.send(streamEvent{Type: "tfstage_preview", Message: fmt.Sprintf("%d stages expected", e.Preview.LastStage), Preview: &e.Preview})
		t := totalsOf(e.Preview)
		s.total = &streamEvent{Type: "change_summary", Message: totalLines(e.Preview)[0], Changes: &streamChanges{t.planned.Plus(t.expected), "plan"}}
	case stage.Proposed:
		s.send(streamEvent{Type: "tfstage_stage_planned", Message: fmt.Sprintf("Stage %d planned", e.Number), Stage: new(e.Record())})
		for line := range strings.Lines(e.Plan.Rendering) {
			if s.total != nil && strings.Contains(line, `"type":"change_summary"`) {
				s.send(*s.total)
				s.total = nil
			} else {
				s.pass(line)
			}
		}
		s.diagnostics(e.Plan.Diagnostics)
	case stage.Applied:
		s.applied(e.Stage)
	}
}

func (s *Stream) applied(applied *stage.Stage) {
	if applied.Applied == nil {
		return
	}
	for _, d := range applied.Applied.Diagnostics {
		if d.Warning {
			s.diagnostics([]diag.Diagnostic{d})
		}
	}
	s.send(streamEvent{Type: "tfstage_stage_applied", Message: fmt.Sprintf("Stage %d: %s", applied.Number, tally(applied.Applied.Counts)), Stage: new(applied.Record())})
}

// Finish implements Display.
func (s *Stream) Finish(r *stage.Result, how Invocation) {
	result := streamEvent{Type: "tfstage_result", Message: "tfstage: " + string(r.Outcome), Outcome: r.Outcome, Pending: addr.Strings(r.Owed), Waiting: r.WaitingRuns}
	if r.Outcome != stage.Converged {
		result.Resume = how.Resume
	}
	if r.Stop != nil {
		s.diagnostics(r.Stop.Diagnostics)
		s.diagnostic(false, r.Stop.Message, "")
	}
	// As in the engine's own stream, the totals and the outputs come last.
	s.send(result)
	if r.Outcome == stage.Converged && how.Applies {
		operation := "apply"
		if how.Destroy {
			operation = "destroy"
		}
		s.send(streamEvent{Type: "change_summary", Message: closingLine(r, how), Changes: &streamChanges{total(r), operation}})
		if stages := applies(r); len(stages) > 0 {
			s.pass(stages[len(stages)-1].Applied.Outputs)
		}
	}
	s.pass("")
}
