package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// A remote run has no events, so with -json these are made in their place.

type madeEvent struct {
	Level     string                `json:"@level"`
	Message   string                `json:"@message"`
	Module    string                `json:"@module"`
	Timestamp string                `json:"@timestamp"`
	Type      string                `json:"type"`
	Hook      *madeSubject          `json:"hook,omitempty"`
	Change    *madeSubject          `json:"change,omitempty"`
	Changes   *madeTally            `json:"changes,omitempty"`
	Outputs   map[string]madeOutput `json:"outputs,omitzero"`
}

type madeSubject struct {
	Resource struct {
		Addr addr.Addr `json:"addr"`
	} `json:"resource"`
	Action string `json:"action,omitempty"`
}

type madeTally struct {
	Counts
	Operation string `json:"operation"`
}

type madeOutput struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
}

func subjectOf(a addr.Addr, action string) *madeSubject {
	subject := &madeSubject{Action: action}
	subject.Resource.Addr = a
	return subject
}

func (m madeEvent) line() string {
	m.Level, m.Module, m.Timestamp = "info", "tfstage.ui", time.Now().Format(diag.EventTime)
	line, _ := json.Marshal(m) // its raw parts were cut from JSON that parsed
	return string(line) + "\n"
}

var stepEvents = map[Step]string{Started: "apply_start", Running: "apply_progress", Finished: "apply_complete"}

// asEvents returns an emit that turns each line of text into an event.
func asEvents(emit func(Line)) func(Line) {
	return func(line Line) {
		event := madeEvent{Type: "log", Message: strings.TrimSpace(diag.Plain(line.Text))}
		if line.Step != 0 {
			event.Type, event.Hook = stepEvents[line.Step], subjectOf(line.Addr, line.Verb)
		}
		line.Text = ""
		if event.Message != "" {
			line.Text = event.line()
		}
		emit(line)
	}
}

// planEvents returns a plan's changes and their tally.
func (e *Engine) planEvents(ctx context.Context, p *Plan) (string, error) {
	values, err := e.Values(ctx, p)
	if err != nil {
		return "", err
	}
	var events strings.Builder
	tally := &madeTally{Operation: "plan"}
	for _, c := range values.Changes {
		if verb := c.Verb(); verb != "no-op" {
			tally.Counts = tally.With(verb)
			events.WriteString(madeEvent{Type: "planned_change", Message: fmt.Sprintf("%s: Plan to %s", c.Addr, verb), Change: subjectOf(c.Addr, verb)}.line())
		}
	}
	message := fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", tally.Add, tally.Change, tally.Remove)
	return events.String() + madeEvent{Type: "change_summary", Message: message, Changes: tally}.line(), nil
}

// outputsEvent returns the state's outputs, without the sensitive values.
func (e *Engine) outputsEvent(ctx context.Context) (string, error) {
	data, err := e.show(ctx, "")
	if err != nil {
		return "", err
	}
	var state struct {
		Values struct{ Outputs map[string]madeOutput }
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return "", err
	}
	outputs := map[string]madeOutput{}
	for name, output := range state.Values.Outputs {
		if output.Sensitive {
			output.Value = nil
		}
		outputs[name] = output
	}
	return madeEvent{Type: "outputs", Message: fmt.Sprintf("Outputs: %d", len(outputs)), Outputs: outputs}.line(), nil
}
