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
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
)

// Stream is the display for -json: the engine's events, with tfstage's among them.
type Stream struct {
	Console *Console
	Verbose bool

	// waiting holds tfstage's events until the engine's version event has opened the stream.
	waiting page
	opened  bool
	// total takes the place of the first stage's change_summary, which readers would take for the whole run's.
	total *streamEvent
}

type streamEvent struct {
	printed.Header
	Stage      *record.Stage      `json:"stage,omitempty"`
	Preview    *record.Preview    `json:"preview,omitempty"`
	Outcome    stop.Outcome       `json:"outcome,omitempty"`
	Resume     string             `json:"resume,omitempty"`
	Pending    []string           `json:"owed_replacements,omitempty"`
	Waiting    []string           `json:"waiting_runs,omitempty"`
	Changes    *printed.Tally     `json:"changes,omitempty"`
	Diagnostic *tfjson.Diagnostic `json:"diagnostic,omitempty"`
}

func headed(kind, message string) printed.Header { return printed.Header{Type: kind, Message: message} }

// emit prints one of tfstage's events, or holds it back until the engine has opened the stream.
func (s *Stream) emit(e streamEvent) {
	e.Header = e.Stamped(time.Now())
	text, _ := json.Marshal(e) // it holds only strings and numbers
	s.waiting = append(s.waiting, plain(string(text)+"\n"))
	s.release()
}

// pass prints what the engine wrote.
func (s *Stream) pass(text string, stderr bool) {
	s.Console.print(fromEngine(text).onStderr(stderr))
	s.opened = s.opened || !stderr
	s.release()
}

func (s *Stream) release() {
	if s.opened {
		s.Console.print(s.waiting...)
		s.waiting = nil
	}
}

// diagnostics prints each as the engine's own event, if it came as one.
func (s *Stream) diagnostics(all ...diag.Diagnostic) {
	for _, d := range all {
		if json.Valid([]byte(d.Raw)) {
			s.pass(d.Raw, false)
			continue
		}
		level, heading, severity := "error", "Error: ", tfjson.DiagnosticSeverityError
		if d.Warning {
			level, heading, severity = "warn", "Warning: ", tfjson.DiagnosticSeverityWarning
		}
		s.emit(streamEvent{
			Header:     printed.Header{Level: level, Message: heading + d.Summary, Type: "diagnostic"},
			Diagnostic: &tfjson.Diagnostic{Severity: severity, Summary: d.Summary, Detail: d.Detail},
		})
	}
}

func summaryEvent(message string, counts plan.Counts, operation string) streamEvent {
	changes := &printed.Tally{Counts: counts, Operation: operation}
	return streamEvent{Header: headed("change_summary", message), Changes: changes}
}

// Event implements Display.
func (s *Stream) Event(event stage.Event) {
	s.Console.activity.follow(event)
	switch e := event.(type) {
	case stage.Output:
		s.pass(e.Text, e.Stderr)
	case stage.Note:
		s.emit(streamEvent{Header: headed("tfstage_note", e.Text)})
	case stage.Warning:
		s.diagnostics(diag.Diagnostic{Warning: true, Summary: e.Text})
	case stage.Handled:
		if s.Verbose {
			for _, d := range e.Diagnostics {
				s.pass(d.Raw, true) // on the stream it would read as a failure
			}
		}
	case stage.Expected:
		p := &e.Preview.Preview
		message := fmt.Sprintf("%d stages expected", p.LastStage)
		s.emit(streamEvent{Header: headed("tfstage_preview", message), Preview: p})
		if p.ContinueStops != "" {
			s.diagnostics(diag.Diagnostic{Warning: true, Summary: p.ContinueStops})
		}
		s.total = new(summaryEvent(totalLine(*p), totalOf(*p), "plan"))
	case stage.Proposed:
		message := fmt.Sprintf("Stage %d planned", e.Number)
		s.emit(streamEvent{Header: headed("tfstage_stage_planned", message), Stage: new(e.Record())})
		for line := range strings.Lines(e.Plan.Rendering) {
			if s.total != nil && strings.Contains(line, `"type":"change_summary"`) {
				s.emit(*s.total)
				s.total = nil
			} else {
				s.pass(line, false)
			}
		}
		s.diagnostics(e.Plan.Diagnostics...)
	case stage.Applied:
		if applied := e.Applied; applied != nil {
			s.diagnostics(diag.Warnings(applied.Diagnostics)...)
			message := fmt.Sprintf("Stage %d: %s", e.Number, tally(applied.Counts))
			s.emit(streamEvent{Header: headed("tfstage_stage_applied", message), Stage: new(e.Record())})
		}
	}
}

// closeStage implements Display. A stream has told all of a stage at once.
func (*Stream) closeStage(sequel, page) {}

// Finish implements Display.
func (s *Stream) Finish(r *stage.Result, how Invocation) {
	if r.Stop != nil {
		s.diagnostics(r.Stop.Diagnostics...)
		s.diagnostics(diag.Diagnostic{Summary: r.Stop.Message})
	}
	result := streamEvent{Header: headed("tfstage_result", "tfstage: "+string(r.Outcome)), Outcome: r.Outcome}
	result.Pending, result.Waiting = addr.Strings(r.Pending), r.WaitingRuns
	if r.Outcome != stop.Converged {
		result.Resume = how.Resume
	}
	s.emit(result)
	// As in the engine's own stream, the totals and the outputs come last.
	if r.Outcome == stop.Converged && how.Applies {
		operation := "apply"
		if how.Destroy {
			operation = "destroy"
		}
		s.emit(summaryEvent(closingLine(r, how), total(r), operation))
		if stages := applies(r); len(stages) > 0 {
			s.pass(stages[len(stages)-1].Applied.Outputs, false)
		}
	}
	s.Console.print(s.waiting...) // the engine may never have opened the stream
}
