package runner

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
)

// A remote run has no events, so with -json these are made in their place.

type madeEvent struct {
	printed.Header
	Hook    *madeSubject             `json:"hook,omitempty"`
	Change  *madeSubject             `json:"change,omitempty"`
	Changes *printed.Tally           `json:"changes,omitempty"`
	Outputs map[string]machineOutput `json:"outputs,omitzero"`
}

type madeSubject struct {
	Resource struct {
		Addr addr.Addr `json:"addr"`
	} `json:"resource"`
	Action string `json:"action,omitempty"`
}

func subjectOf(a addr.Addr, action string) *madeSubject {
	subject := &madeSubject{Action: action}
	subject.Resource.Addr = a
	return subject
}

func (m madeEvent) line(kind, message string) string {
	m.Header = printed.Header{Type: kind, Message: message}.Stamped(time.Now())
	line, _ := json.Marshal(m) // its raw parts were cut from JSON that parsed
	return string(line) + "\n"
}

var stepEvents = map[Step]string{Started: "apply_start", Running: "apply_progress", Finished: "apply_complete"}

// asEvents returns an emit that turns each line of text into an event.
func asEvents(emit func(Line)) func(Line) {
	return func(line Line) {
		switch message := strings.TrimSpace(diag.Plain(line.Text)); {
		case message == "":
			line.Text = ""
		case line.Step == 0:
			line.Text = madeEvent{}.line("log", message)
		default:
			line.Text = madeEvent{Hook: subjectOf(line.Addr, line.Verb)}.line(stepEvents[line.Step], message)
		}
		emit(line)
	}
}

// planEvents returns a plan's changes and their tally.
func planEvents(values *plan.Plan) string {
	var events strings.Builder
	tally := &printed.Tally{Operation: "plan"}
	for _, c := range values.Changes {
		if verb := c.Verb(); c.Action() != plan.NoOp {
			tally.Counts = tally.With(verb)
			events.WriteString(madeEvent{Change: subjectOf(c.Addr, verb)}.line("planned_change", fmt.Sprintf("%s: Plan to %s", c.Addr, verb)))
		}
	}
	message := fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", tally.Add, tally.Change, tally.Remove)
	return events.String() + madeEvent{Changes: tally}.line("change_summary", message)
}

// outputsEvent returns the state's outputs, without the sensitive values.
func outputsEvent(shown []byte) (string, error) {
	var state struct {
		Values struct{ Outputs map[string]machineOutput }
	}
	if err := json.Unmarshal(shown, &state); err != nil {
		return "", err
	}
	outputs := map[string]machineOutput{}
	for name, output := range state.Values.Outputs {
		if output.Sensitive {
			output.Value = nil
		}
		outputs[name] = output
	}
	return madeEvent{Outputs: outputs}.line("outputs", fmt.Sprintf("Outputs: %d", len(outputs))), nil
}
