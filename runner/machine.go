package runner

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// machineReader reads the event stream of -json.
type machineReader struct {
	emit      func(Line)
	applying  bool
	replanned bool       // the plan's events were passed on when it was made
	announced *sync.Once // one stream has one version event
	narrator  *narrator  // if set, events are put in words; otherwise they stay as the engine wrote them
	body, all strings.Builder
	t         transcript
	started   map[addr.Addr]time.Time
	changes   bool
	garbled   bool // an event was cut short
}

type machineEvent struct {
	Type       string                   `json:"type"`
	Message    string                   `json:"@message"`
	Time       string                   `json:"@timestamp"`
	Diagnostic *diag.Event              `json:"diagnostic"`
	Hook       machineSubject           `json:"hook"`
	Change     machineSubject           `json:"change"`
	Changes    Counts                   `json:"changes"`
	Outputs    map[string]machineOutput `json:"outputs"`
	// State is all that is left of a state that could be written nowhere.
	State json.RawMessage `json:"state"`
}

type machineSubject struct {
	Resource struct{ Addr string } `json:"resource"`
	// Action is a verb, or an object in the events of an action block.
	Action      json.RawMessage `json:"action"`
	Provisioner string          `json:"provisioner"`
	Output      string          `json:"output"`
	IDKey       string          `json:"id_key"`
	IDValue     string          `json:"id_value"`
	Elapsed     float64         `json:"elapsed_seconds"`
}

// id returns KEY=VALUE, or nothing for an object that has no id yet.
func (s machineSubject) id() string {
	if s.IDKey == "" || s.IDValue == "" {
		return ""
	}
	return s.IDKey + "=" + s.IDValue
}

func (s machineSubject) action() plan.Action { return plan.Action(strings.Trim(string(s.Action), `"`)) }

// invoke is the verb of a line that ends an action.
const invoke = "invoke"

var (
	machineSteps = map[string]Step{"apply_start": Started, "apply_progress": Running, "apply_complete": Finished}
	// unhookedActions are planned changes for which an apply has no event.
	unhookedActions = map[plan.Action]plan.Action{"remove": plan.Forget, plan.Forget: plan.Forget, plan.Move: plan.Move}
	// ephemeralActions change nothing, though OpenTofu can list them among the planned changes.
	ephemeralActions = []plan.Action{"open", "renew", "close"}
)

func (r *machineReader) line(text string) {
	r.all.WriteString(text)
	var event machineEvent
	if err := json.Unmarshal([]byte(text), &event); err != nil {
		r.garbled = r.garbled || strings.HasPrefix(text, `{"@`)
		r.emit(Line{Text: text, Stderr: r.narrator == nil})
		return
	}
	// Any of these shows that the engine has accepted the plan.
	if r.narrator != nil && (event.Type == "planned_change" || event.Type == "change_summary" || event.Hook.Resource.Addr != "") {
		if lines := r.narrator.imports(); lines != "" {
			r.emit(Line{Text: lines})
		}
	}
	switch event.Type {
	case "version":
		if r.narrator == nil {
			r.announced.Do(func() { r.emit(Line{Text: text}) })
		}
	case "diagnostic":
		r.diagnostic(event.Diagnostic, text)
	case "planned_change", "planned_action_invocation", "resource_drift", "change_summary", "outputs":
		if event.Type == "change_summary" {
			r.t.counts = event.Changes
		}
		if r.applying {
			r.applyResult(event, text)
		} else {
			r.planResult(event, text)
		}
	default:
		r.progress(event, text)
	}
}

func (r *machineReader) diagnostic(d *diag.Event, text string) {
	if d == nil {
		return
	}
	if r.narrator != nil {
		text = diag.Render(*d, r.narrator.width)
	}
	r.t.diagnostics = append(r.t.diagnostics, diag.FromJSON(d.Diagnostic, text))
}

func (r *machineReader) progress(event machineEvent, text string) {
	line := Line{Text: text}
	if a, err := addr.Parse(event.Hook.Resource.Addr); err == nil && a.Managed() && event.Hook.action() != "noop" {
		line.Step, line.Addr, line.Verb = machineSteps[event.Type], a, string(event.Hook.action())
		line.Took = r.clock(line, event.Time)
	}
	if event.Type == "action_complete" {
		line.Verb = invoke
	}
	if r.narrator != nil && event.State == nil {
		line.Text = r.narrator.progress(event)
	}
	r.emit(line)
}

// clock returns how long a change has taken, by the events' own times. Their elapsed_seconds is rounded.
func (r *machineReader) clock(line Line, timestamp string) time.Duration {
	now, err := time.Parse(time.RFC3339, timestamp)
	started, running := r.started[line.Addr]
	switch {
	case err != nil:
	case line.Step == Started:
		if r.started == nil {
			r.started = map[addr.Addr]time.Time{}
		}
		r.started[line.Addr] = now
	case line.Step == Finished && running:
		return now.Sub(started)
	}
	return 0
}

func (r *machineReader) planResult(event machineEvent, text string) {
	r.body.WriteString(text)
	switch event.Type {
	case "change_summary":
		r.t.whole = true
	case "outputs":
		for _, output := range event.Outputs {
			r.changes = r.changes || output.Action != "noop"
		}
	case "planned_change", "planned_action_invocation":
		if slices.Contains(ephemeralActions, event.Change.action()) {
			return
		}
		r.changes = true
		a, err := addr.Parse(event.Change.Resource.Addr)
		if err == nil && event.Change.action() == plan.Create {
			r.t.outline = append(r.t.outline, &plan.Change{Addr: a, Actions: tfjson.Actions{tfjson.ActionCreate}})
		} else if event.Change.action() != "read" {
			r.t.notOnlyCreates = true
		}
	}
}

func (r *machineReader) applyResult(event machineEvent, text string) {
	if a, err := addr.Parse(event.Change.Resource.Addr); err == nil && a.Managed() && unhookedActions[event.Change.action()] != "" {
		if r.t.unhooked == nil {
			r.t.unhooked = map[addr.Addr]plan.Action{}
		}
		r.t.unhooked[a] = unhookedActions[event.Change.action()]
	}
	switch narrated := r.narrator != nil; {
	case event.Type == "change_summary" && narrated:
		r.t.summary = event.Message
	case event.Type == "change_summary":
		r.t.summary = strings.TrimSpace(text)
	case event.Type == "outputs" && narrated:
		r.t.outputs = outputsText(event.Outputs)
	case event.Type == "outputs":
		r.t.outputs = text
	case !r.replanned && !narrated:
		r.emit(Line{Text: text})
	}
}

func (r *machineReader) finish(diag.Only) transcript {
	r.t.body, r.t.events = r.body.String(), r.all.String()
	r.t.whole = (r.t.whole || r.applying) && !r.garbled
	r.t.saysNoChanges = r.t.whole && !r.changes
	if r.narrator != nil {
		r.t.diagnostics = r.narrator.arranged(r.t.diagnostics)
	}
	return r.t
}
