package stage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
)

// decisionLog words what a recorded run decides, as an archive's "want" has it.
type decisionLog struct{ lines strings.Builder }

var anyUUID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (l *decisionLog) text(dir string) string {
	return anyUUID.ReplaceAllString(strings.NewReplacer("terraform_data.", "", dir+"/", "").Replace(l.lines.String()), "ID")
}

func (l *decisionLog) tell(format string, args ...any) { fmt.Fprintf(&l.lines, format+"\n", args...) }

func (l *decisionLog) result(result *Result) {
	if obstacle := result.Explanation.Obstacle; obstacle != "" {
		l.tell("obstacle: %s", obstacle)
	} else if p := result.Preview; p != nil {
		l.tell("expected: %v", list.Map(p.Stages, func(s record.Stage) []string {
			return list.Map(s.Targets, func(t record.Target) string { return fmt.Sprintf("{%s %s}", t.Addr, t.Reason) })
		}))
		if p.Unattended != "" {
			l.tell("unattended: %s", p.Unattended)
		}
	}
	for _, read := range result.Explanation.EarlyReads {
		l.tell("early read: %s, below %v", read.Addr, read.After)
	}
	if len(result.Pending) > 0 {
		l.tell("owed: %v", result.Pending)
	}
	if len(result.Replace) > 0 {
		l.tell("still to replace: %v", result.Replace)
	}
	if result.Stop != nil {
		l.tell("%s: %s\n", result.Outcome, result.Stop.Message)
	} else {
		l.tell("%s\n", result.Outcome)
	}
}

func (l *decisionLog) event(event Event) {
	switch e := event.(type) {
	case Note:
		l.tell("note: %s", e.Text)
	case Warning:
		l.tell("warning: %s", e.Text)
	case Expected:
		for _, c := range e.Changes {
			l.tell("preview %s", strings.TrimSpace(fmt.Sprintf("%d: %s %s (%s) %s", c.Stage, c.Action, c.Addr, c.Certainty, c.Expected)))
			if c.Trial {
				l.tell("  by a trial plan")
			}
		}
		for _, part := range e.Untried {
			l.tell("untried %s: %s", part.Address, part.Reason)
		}
		if times := e.Times; times != nil {
			l.tell("preview seconds: %v, %d guessed", times.Seconds, times.Defaulted)
		}
	case Proposed:
		l.stage(e.Step)
	case Applying:
		if e.Estimate.Changes != nil {
			l.tell("  about %s", e.Estimate.Total)
		}
	case Applied:
		l.tell("  %s", e.Record().Status)
	}
}

func (l *decisionLog) stage(s step.Step) {
	proposed := s.Record()
	l.tell("stage %d", proposed.Number)
	for _, t := range proposed.Targets {
		l.tell("  target %s", strings.TrimSpace(fmt.Sprintf("%s (%s) %s", t.Addr, t.Reason, t.Why)))
	}
	for _, c := range proposed.Changes {
		l.tell("  %s %s", c.Action, c.Addr)
	}
	for _, action := range proposed.Actions {
		l.tell("  invoke %s for %s", action.Address, action.Trigger)
	}
	for _, c := range proposed.Warnings {
		l.tell("  caution %s", strings.Join(append([]string{string(c.Kind), cmp.Or(c.Addr.String(), c.File) + strings.TrimSuffix(": "+c.Detail, ": ")}, addr.Strings(c.Dependents)...), " "))
	}
}

// entries tells the changes in the plan JSON that a policy is given.
func (l *decisionLog) entries(data []byte) error {
	var document struct {
		Errored bool
		Changes []struct {
			Address   string
			Certainty string `json:"tfstage_certainty"`
			Change    struct {
				Actions []string
				After   json.RawMessage
			}
		} `json:"resource_changes"`
	}
	err := json.Unmarshal(data, &document)
	if document.Errored {
		l.tell("  sees an errored plan")
	}
	for _, c := range document.Changes {
		values := "with values"
		if c.Change.After == nil {
			values = "without values"
		}
		l.tell("  sees %s %s %s", strings.Join(c.Change.Actions, ","), c.Address, strings.TrimSuffix(values+", "+c.Certainty, ", "))
	}
	return err
}
