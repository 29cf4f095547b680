package ui

import (
	"encoding/json"
	"io"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage"
	"tfstage/stage/step"
	"tfstage/state"
)

// formatVersion is that of the report and of explain's JSON. See docs/json.md.
const formatVersion = 1

type report struct {
	FormatVersion int               `json:"format_version"`
	Command       string            `json:"command"`
	Outcome       stop.Outcome      `json:"outcome"`
	Message       string            `json:"message,omitempty"`
	Errors        []state.Problem   `json:"errors,omitempty"`
	Started       time.Time         `json:"started"`
	Seconds       float64           `json:"seconds"`
	Stages        []record.Stage    `json:"stages"`
	Preview       *record.Preview   `json:"preview,omitempty"`
	Pending       []string          `json:"owed_replacements"`
	CommandDue    int               `json:"command_due_after_stage,omitempty"`
	Waiting       []string          `json:"waiting_runs,omitempty"`
	Earlier       []durations.Entry `json:"earlier_durations,omitempty"`
}

func newReport(r *stage.Result, how Invocation) report {
	doc := report{
		FormatVersion: formatVersion, Command: how.Command, Outcome: r.Outcome, Errors: r.Problems(), Started: r.Started,
		Seconds: record.Seconds(r.Duration), Stages: list.Map(r.Stages, step.Step.Record), Pending: addr.Strings(r.Pending), Waiting: r.WaitingRuns,
		CommandDue: r.CommandDue, Earlier: how.Earlier,
	}
	if r.Preview != nil && len(r.Preview.Stages) > 0 {
		doc.Preview = &r.Preview.Preview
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

type explainDocument struct {
	FormatVersion int                `json:"format_version"`
	Blocked       bool               `json:"blocked"`
	Obstacle      string             `json:"obstacle,omitempty"`
	Unattended    string             `json:"unattended_refusal,omitempty"`
	Needs         record.Needs       `json:"apply_needs,omitzero"`
	EarlyReads    []record.EarlyRead `json:"early_reads,omitempty"`
	Times         *record.Times      `json:"times,omitempty"`
	Diff          string             `json:"diff,omitempty"`
	Workspaces    []string           `json:"other_workspaces,omitempty"`
	Blockers      []explainBlocker   `json:"blockers"`
	Stages        []explainStage     `json:"stages"`
}

type explainBlocker struct {
	record.Blocker
	Prerequisites []explainPrerequisite `json:"sources"`
}

type explainPrerequisite struct {
	record.Prerequisite
	Expected  bool        `json:"forecast"`
	MainCause record.Hop  `json:"spread"`
	Why       string      `json:"why"`
	Fix       string      `json:"fix"`
	Change    record.Edit `json:"change"`
	Inside    record.Edit `json:"inside,omitzero"`
}

type explainStage struct {
	Number   int                 `json:"number"`
	Expected bool                `json:"forecast"`
	Targets  []record.Target     `json:"targets"`
	Warnings []record.Warning    `json:"cautions"`
	Declared *record.Declaration `json:"declared,omitempty"`
	After    []record.After      `json:"after,omitempty"`
}

func prerequisiteReport(w wait) explainPrerequisite {
	report := explainPrerequisite{w.Prerequisite, w.Confidence != record.Sure, w.MainCause(), w.why(), w.fix(), w.Advice.Edit, w.Advice.Inside}
	report.Path = append([]record.Hop{}, w.Path...)
	// A path of references does not show what makes the value unknown, if anything on it does.
	if w.ByReference {
		report.MainCause = record.Hop{Name: w.name, Place: w.Place}
		for i := range report.Path {
			report.Path[i].Kind = ""
		}
	}
	return report
}

func explainReport(e record.Explanation) explainDocument {
	doc := explainDocument{
		FormatVersion: formatVersion, Blocked: len(e.Blockers) > 0 && !e.Preview.Optional, Obstacle: e.Obstacle,
		Unattended: e.Preview.Unattended, Needs: e.Preview.Needs, EarlyReads: e.EarlyReads, Times: e.Preview.Times, Stages: []explainStage{},
	}
	if e.Fixes != nil {
		doc.Diff, doc.Workspaces = unifiedDiff(e.Fixes.Files), e.Fixes.Workspaces
	}
	doc.Blockers = list.Map(e.Blockers, func(b record.Blocker) explainBlocker {
		return explainBlocker{b, list.Map(waitsOf(b), prerequisiteReport)}
	})
	for i, s := range stagesOf(e.Preview) {
		s = s.Filled()
		if e.Obstacle == "" {
			doc.Stages = append(doc.Stages, explainStage{i + 1, i > 0, s.Targets, s.Warnings, s.Declared, s.Commands})
		}
	}
	return doc
}
