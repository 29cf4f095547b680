package ui

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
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

// streamLine is one of tfstage's events, or what the engine wrote.
type streamLine struct {
	span
	own bool
}

func engineLine(text string, stderr bool) streamLine {
	return streamLine{span: fromEngine(text).onStderr(stderr)}
}

func (e streamEvent) line() streamLine {
	e.Header = e.Stamped(time.Now())
	text, _ := json.Marshal(e) // it holds only strings and numbers
	return streamLine{span: plain(string(text) + "\n"), own: true}
}

// emit prints lines, and holds tfstage's back until the engine has opened the stream.
func (s *Stream) emit(lines ...streamLine) {
	for _, line := range lines {
		if line.own {
			s.waiting = append(s.waiting, line.span)
		} else {
			s.Console.print(line.span)
			s.opened = s.opened || !line.stderr
		}
		if s.opened {
			s.Console.print(s.waiting...)
			s.waiting = nil
		}
	}
}

// Event implements Display.
func (s *Stream) Event(event stage.Event) {
	switch e := event.(type) {
	case stage.Output:
		s.emit(engineLine(e.Text, e.Stderr))
	case stage.Note:
		s.emit(streamEvent{Header: headed("tfstage_note", e.Text)}.line())
	case stage.Warning:
		s.emit(diagnosticLine(diag.Diagnostic{Warning: true, Summary: e.Text}))
	case stage.Handled:
		if s.Verbose {
			// On the stream these would read as a failure.
			s.emit(list.Map(e.Diagnostics, func(d diag.Diagnostic) streamLine { return engineLine(d.Raw, true) })...)
		}
	case stage.Expected:
		s.emit(streamEvent{Header: headed("tfstage_preview", fmt.Sprintf("%d stages expected", e.Preview.LastStage)), Preview: &e.Preview.Preview}.line())
		if why := e.Preview.ContinueStops; why != "" {
			s.emit(diagnosticLine(diag.Diagnostic{Warning: true, Summary: why}))
		}
		s.total = &streamEvent{Header: headed("change_summary", totalLine(e.Preview.Preview)), Changes: &printed.Tally{Counts: totalOf(e.Preview.Preview), Operation: "plan"}}
	case stage.Proposed:
		s.emit(streamEvent{Header: headed("tfstage_stage_planned", fmt.Sprintf("Stage %d planned", e.Number)), Stage: new(e.Record())}.line())
		for line := range strings.Lines(e.Plan.Rendering) {
			if s.total != nil && strings.Contains(line, `"type":"change_summary"`) {
				s.emit(s.total.line())
				s.total = nil
			} else {
				s.emit(engineLine(line, false))
			}
		}
		s.emit(list.Map(e.Plan.Diagnostics, diagnosticLine)...)
	case stage.Applied:
		if applied := e.Applied; applied != nil {
			s.emit(list.Map(diag.Warnings(applied.Diagnostics), diagnosticLine)...)
			s.emit(streamEvent{Header: headed("tfstage_stage_applied", fmt.Sprintf("Stage %d: %s", e.Number, tally(applied.Counts))), Stage: new(e.Record())}.line())
		}
	}
}

// closeStage implements Display. A stream has told all of a stage at once.
func (*Stream) closeStage(sequel, page) {}

// Finish implements Display.
func (s *Stream) Finish(r *stage.Result, how Invocation) {
	s.emit(endingLines(r, how)...)
	s.Console.print(s.waiting...) // the engine may never have opened the stream
}

// diagnosticLine returns the engine's own event, if the diagnostic came as one.
func diagnosticLine(d diag.Diagnostic) streamLine {
	if json.Valid([]byte(d.Raw)) {
		return engineLine(d.Raw, false)
	}
	level, heading, severity := "error", "Error: ", tfjson.DiagnosticSeverityError
	if d.Warning {
		level, heading, severity = "warn", "Warning: ", tfjson.DiagnosticSeverityWarning
	}
	diagnostic := &tfjson.Diagnostic{Severity: severity, Summary: d.Summary, Detail: d.Detail}
	return streamEvent{Header: printed.Header{Level: level, Message: heading + d.Summary, Type: "diagnostic"}, Diagnostic: diagnostic}.line()
}

func endingLines(r *stage.Result, how Invocation) (lines []streamLine) {
	result := streamEvent{Header: headed("tfstage_result", "tfstage: "+string(r.Outcome)), Outcome: r.Outcome, Pending: addr.Strings(r.Pending), Waiting: r.WaitingRuns}
	if r.Outcome != stop.Converged {
		result.Resume = how.Resume
	}
	if r.Stop != nil {
		lines = append(list.Map(r.Stop.Diagnostics, diagnosticLine), diagnosticLine(diag.Diagnostic{Summary: r.Stop.Message}))
	}
	// As in the engine's own stream, the totals and the outputs come last.
	lines = append(lines, result.line())
	if r.Outcome == stop.Converged && how.Applies {
		operation := "apply"
		if how.Destroy {
			operation = "destroy"
		}
		lines = append(lines, streamEvent{Header: headed("change_summary", closingLine(r, how)), Changes: &printed.Tally{Counts: total(r), Operation: operation}}.line())
		if stages := applies(r); len(stages) > 0 {
			lines = append(lines, engineLine(stages[len(stages)-1].Applied.Outputs, false))
		}
	}
	return lines
}
