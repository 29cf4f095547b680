package remote

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
)

// A remote run has no events, so with -json these are made in their place.

type madeEvent struct {
	printed.Header
	Hook    *madeSubject            `json:"hook,omitempty"`
	Change  *madeSubject            `json:"change,omitempty"`
	Changes *printed.Tally          `json:"changes,omitempty"`
	Outputs map[string]output.Value `json:"outputs,omitzero"`
}

type madeSubject struct {
	Resource struct {
		Addr addr.Addr `json:"addr"`
	} `json:"resource"`
	Action plan.Action `json:"action,omitempty"`
}

func subjectOf(a addr.Addr, action plan.Action) *madeSubject {
	subject := &madeSubject{Action: action}
	subject.Resource.Addr = a
	return subject
}

func (m madeEvent) line(kind, message string) string {
	m.Header = printed.Header{Type: kind, Message: message}.Stamped(time.Now())
	line, _ := json.Marshal(m) // its raw parts were cut from JSON that parsed
	return string(line) + "\n"
}

var stepEvents = map[printed.Step]string{printed.Started: "apply_start", printed.Running: "apply_progress", printed.Finished: "apply_complete"}

// asEvents returns an emit that turns each line of text into an event.
func asEvents(emit func(printed.Line)) func(printed.Line) {
	return func(line printed.Line) {
		switch message := strings.TrimSpace(diag.Plain(line.Text)); {
		case message == "":
			line.Text = ""
		case line.Step == 0:
			line.Text = madeEvent{}.line("log", message)
		default:
			line.Text = madeEvent{Hook: subjectOf(line.Addr, line.Action)}.line(stepEvents[line.Step], message)
		}
		emit(line)
	}
}

// PlanEvents returns a plan's changes and their tally.
func PlanEvents(values *plan.Plan) string {
	var events strings.Builder
	tally := &printed.Tally{Operation: "plan"}
	for _, c := range values.Changes {
		if verb := c.Action(); verb != plan.NoOp {
			tally.Counts = tally.With(verb)
			events.WriteString(madeEvent{Change: subjectOf(c.Addr, verb)}.line("planned_change", fmt.Sprintf("%s: Plan to %s", c.Addr, verb)))
		}
	}
	message := fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", tally.Add, tally.Change, tally.Remove)
	return events.String() + madeEvent{Changes: tally}.line("change_summary", message)
}

// OutputsEvent returns the state's outputs, without the sensitive values.
func OutputsEvent(shown []byte) (string, error) {
	var state struct {
		Values struct{ Outputs map[string]output.Value }
	}
	if err := json.Unmarshal(shown, &state); err != nil {
		return "", err
	}
	outputs := map[string]output.Value{}
	for name, entry := range state.Values.Outputs {
		if entry.Sensitive {
			entry.Value = nil
		}
		outputs[name] = entry
	}
	return madeEvent{Outputs: outputs}.line("outputs", fmt.Sprintf("Outputs: %d", len(outputs))), nil
}
