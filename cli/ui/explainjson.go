package ui

import (
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

type explainDocument struct {
	FormatVersion int                `json:"format_version"`
	Blocked       bool               `json:"blocked"`
	Obstacle      string             `json:"obstacle,omitempty"`
	Unattended    string             `json:"unattended_refusal,omitempty"`
	Needs         record.Needs       `json:"apply_needs,omitzero"`
	EarlyReads    []record.EarlyRead `json:"early_reads,omitempty"`
	Times         *record.Times      `json:"times,omitempty"`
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
	report := explainPrerequisite{w.Prerequisite, w.Confidence != record.Sure, w.MainCause(), w.why(), w.fix(), w.Advice.Edit}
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
		FormatVersion: formatVersion, Blocked: len(e.Blockers) > 0, Obstacle: e.Obstacle,
		Unattended: e.Preview.Unattended, Needs: e.Preview.Needs, EarlyReads: e.EarlyReads, Times: e.Preview.Times, Stages: []explainStage{},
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
