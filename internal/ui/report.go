package ui

import (
	"encoding/json"
	"io"
	"time"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/stage"
	"tfstage/state"
)

// formatVersion is that of the report and of explain's JSON. See docs/formats.md.
const formatVersion = 1

type report struct {
	FormatVersion int             `json:"format_version"`
	Command       string          `json:"command"`
	Outcome       stage.Outcome   `json:"outcome"`
	Message       string          `json:"message,omitempty"`
	Errors        []state.Problem `json:"errors,omitempty"`
	Started       time.Time       `json:"started"`
	Seconds       float64         `json:"seconds"`
	Stages        []reportStage   `json:"stages"`
	Owed          []string        `json:"owed_replacements"`
}

type reportStage struct {
	Number   int             `json:"number"`
	Early    bool            `json:"early"`
	Status   string          `json:"status"`
	Targets  []reportTarget  `json:"targets"`
	Blockers []reportBlocker `json:"blockers"`
	Changes  []reportChange  `json:"changes"`
	Seconds  float64         `json:"seconds"`
}

type reportTarget struct {
	Address addr.Addr    `json:"address"`
	Reason  stage.Reason `json:"reason"`
}

type reportPlace struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

type reportBlocker struct {
	Address  addr.Addr `json:"address"`
	Argument string    `json:"argument"`
	reportPlace
	Forecast bool `json:"forecast"`
}

type reportChange struct {
	Address addr.Addr `json:"address"`
	Action  string    `json:"action"`
	Applied bool      `json:"applied"`
}

// mapped never returns nil, so that JSON shows an empty list.
func mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, entry := range from {
		to[i] = convert(entry)
	}
	return to
}

func targetReport(t stage.Target) reportTarget { return reportTarget{t.Addr, t.Reason} }

func blockerReport(b graph.Blocker) reportBlocker {
	return reportBlocker{b.Addr, b.Argument, reportPlace(b.Place), b.Hidden}
}

func status(s *stage.Stage) string {
	switch {
	case s.Applied == nil:
		return "planned"
	case s.Applied.Failed:
		return "partly_applied"
	}
	return "applied"
}

func stageReport(s *stage.Stage) reportStage {
	return reportStage{
		Number: s.Number, Early: s.Early(), Status: status(s), Seconds: stage.Seconds(s.Duration),
		Targets: mapped(s.Targets, targetReport), Blockers: mapped(s.Blockers, blockerReport),
		Changes: mapped(s.Changes, func(c stage.Change) reportChange { return reportChange{c.Addr, c.Action, c.Applied} }),
	}
}

func newReport(r *stage.Result, how Invocation) report {
	doc := report{
		FormatVersion: formatVersion, Command: how.Command, Outcome: r.Outcome, Errors: r.Problems(), Started: r.Started,
		Seconds: stage.Seconds(r.Duration), Stages: mapped(r.Stages, stageReport), Owed: addr.Strings(r.Owed),
	}
	if r.Stop != nil {
		doc.Message = r.Stop.Message
	}
	return doc
}

// WriteReport writes a run as JSON. It holds addresses and places, and no value.
func WriteReport(w io.Writer, r *stage.Result, how Invocation) error {
	return writeJSON(w, newReport(r, how))
}

func writeJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
