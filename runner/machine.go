package runner

import (
	"encoding/json"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
)

// machineReader reads the event stream of -json. Events stay as the engine wrote them.
type machineReader struct {
	emit      func(Line)
	applying  bool
	replanned bool  // the plan's events were passed on when it was made
	announced *bool // one stream has one version event
	body      strings.Builder
	t         transcript
}

type machineEvent struct {
	Type       string             `json:"type"`
	Diagnostic *tfjson.Diagnostic `json:"diagnostic"`
	Hook       machineSubject     `json:"hook"`
	Change     machineSubject     `json:"change"`
	Changes    Counts             `json:"changes"`
}

type machineSubject struct {
	Resource struct{ Addr string } `json:"resource"`
	Action   string                `json:"action"`
}

var machineSteps = map[string]Step{"apply_start": Started, "apply_progress": Running, "apply_complete": Finished}

func (r *machineReader) line(text string) {
	var event machineEvent
	if err := json.Unmarshal([]byte(text), &event); err != nil {
		r.emit(Line{Text: text, Stderr: true})
		return
	}
	switch event.Type {
	case "version":
		if !*r.announced {
			*r.announced = true
			r.emit(Line{Text: text})
		}
	case "diagnostic":
		if event.Diagnostic != nil {
			r.t.diagnostics = append(r.t.diagnostics, diag.FromJSON(*event.Diagnostic, text))
		}
	case "planned_change", "resource_drift", "change_summary", "outputs":
		r.result(event, text)
	default:
		line := Line{Text: text}
		if a, err := addr.Parse(event.Hook.Resource.Addr); err == nil && a.Managed() && event.Hook.Action != "noop" {
			line.Step, line.Addr, line.Verb = machineSteps[event.Type], a, event.Hook.Action
		}
		r.emit(line)
	}
}

func (r *machineReader) result(event machineEvent, text string) {
	if event.Type == "change_summary" {
		r.t.counts = event.Changes
	}
	switch {
	case !r.applying:
		r.body.WriteString(text)
		if a, err := addr.Parse(event.Change.Resource.Addr); err == nil && event.Type == "planned_change" && event.Change.Action == "create" {
			r.t.outline = append(r.t.outline, &plan.Change{Addr: a, Actions: tfjson.Actions{tfjson.ActionCreate}})
		} else if err == nil && event.Change.Action != "read" {
			r.t.intricate = true
		}
	case event.Type == "change_summary":
		r.t.summary = strings.TrimSpace(text)
	case event.Type == "outputs":
		r.t.outputs = text
	case !r.replanned:
		r.emit(Line{Text: text})
	}
}

func (r *machineReader) finish() transcript {
	r.t.body = r.body.String()
	return r.t
}
