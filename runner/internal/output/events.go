package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
)

// machineEvent is a line of -json. tfstage reads the engine's, and makes its own for a remote run, which has none.
type machineEvent struct {
	printed.Header
	Diagnostic *diag.Event      `json:"diagnostic,omitzero"`
	Hook       machineSubject   `json:"hook,omitzero"`
	Change     machineSubject   `json:"change,omitzero"`
	Changes    printed.Tally    `json:"changes,omitzero"`
	Outputs    map[string]Value `json:"outputs,omitzero"`
	// State is all that is left of a state that could be written nowhere.
	State json.RawMessage `json:"state,omitzero"`
}

type machineSubject struct {
	Resource struct {
		Addr string `json:"addr"`
	} `json:"resource"`
	// Action is a verb, or an object in the events of an action block.
	Action      json.RawMessage `json:"action,omitzero"`
	Provisioner string          `json:"provisioner,omitzero"`
	Output      string          `json:"output,omitzero"`
	IDKey       string          `json:"id_key,omitzero"`
	IDValue     string          `json:"id_value,omitzero"`
	Elapsed     float64         `json:"elapsed_seconds,omitzero"`
}

func (s machineSubject) action() plan.Action { return plan.Action(strings.Trim(string(s.Action), `"`)) }

func subjectOf(a addr.Addr, action plan.Action) (s machineSubject) {
	s.Resource.Addr = a.String()
	if action != "" {
		s.Action = fmt.Appendf(nil, "%q", action)
	}
	return s
}

func (e machineEvent) line(kind, message string) string {
	e.Header = printed.Header{Type: kind, Message: message}.Stamped(time.Now())
	line, _ := json.Marshal(e) // its raw parts are verbs, or were cut from JSON that parsed
	return string(line) + "\n"
}

// stepEvents is the type of the event for each printed.Step.
var stepEvents = []string{"log", "apply_start", "apply_progress", "apply_complete"}

// AsEvents returns an emit that turns each line of text into an event.
func AsEvents(emit func(printed.Line)) func(printed.Line) {
	return func(line printed.Line) {
		message := strings.TrimSpace(diag.Plain(line.Text))
		line.Text = ""
		if message != "" {
			line.Text = machineEvent{Hook: subjectOf(line.Addr, line.Action)}.line(stepEvents[line.Step], message)
		}
		emit(line)
	}
}

// PlanEvents returns a plan's changes and their tally.
func PlanEvents(values *plan.Plan) string {
	var events strings.Builder
	tally := printed.Tally{Operation: "plan"}
	for _, c := range values.Changes {
		if verb := c.Action(); verb != plan.NoOp {
			tally.Counts = tally.With(verb)
			message := fmt.Sprintf("%s: Plan to %s", c.Addr, verb)
			events.WriteString(machineEvent{Change: subjectOf(c.Addr, verb)}.line("planned_change", message))
		}
	}
	message := fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", tally.Add, tally.Change, tally.Remove)
	return events.String() + machineEvent{Changes: tally}.line("change_summary", message)
}

// OutputsEvent returns the state's outputs, without the sensitive values.
func OutputsEvent(shown []byte) (string, error) {
	var state struct {
		Values struct{ Outputs map[string]Value }
	}
	if err := json.Unmarshal(shown, &state); err != nil {
		return "", err
	}
	outputs := map[string]Value{}
	for name, entry := range state.Values.Outputs {
		if entry.Sensitive {
			entry.Value = nil
		}
		outputs[name] = entry
	}
	return machineEvent{Outputs: outputs}.line("outputs", fmt.Sprintf("Outputs: %d", len(outputs))), nil
}

// EventFile is the user's file of -json-into, which gets the events of every plan that worked and of every apply.
type EventFile struct {
	Path  string // empty if the user named none
	begun bool
}

// AddFile adds the events that the engine wrote into a private file.
func (f *EventFile) AddFile(private string) error {
	if f.Path == "" {
		return nil
	}
	events, err := os.ReadFile(private)
	if err != nil {
		return fmt.Errorf("no events were written for -json-into: %w", err)
	}
	return f.Add(string(events))
}

// Add adds the events of one call. The first call takes the place of what the file held.
func (f *EventFile) Add(events string) error {
	if f.Path == "" {
		return nil
	}
	mode, lines := os.O_TRUNC, slices.Collect(strings.Lines(events))
	if f.begun {
		mode = os.O_APPEND
		// One stream has one version event.
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"type":"version"`) })
	}
	file, err := os.OpenFile(f.Path, os.O_CREATE|os.O_WRONLY|mode, 0o600)
	if err == nil {
		_, err = file.WriteString(strings.Join(lines, ""))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the file of -json-into: %w", err)
	}
	f.begun = true
	return nil
}
