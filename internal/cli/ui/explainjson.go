package ui

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

type explainDocument struct {
	FormatVersion int                `json:"format_version"`
	Blocked       bool               `json:"blocked"`
	Obstacle      string             `json:"obstacle,omitempty"`
	Unattended    string             `json:"unattended_refusal,omitempty"`
	EarlyReads    []record.EarlyRead `json:"early_reads,omitempty"`
	Times         *record.Times      `json:"times,omitempty"`
	Blockers      []explainBlocker   `json:"blockers"`
	Stages        []explainStage     `json:"stages"`
}

type explainBlocker struct {
	record.Blocker
	Sources []explainSource `json:"sources"`
}

type explainSource struct {
	Address   addr.Addr `json:"address"`
	Attribute string    `json:"attribute"`
	record.Place
	Stage    int          `json:"stage"`
	Forecast bool         `json:"forecast"`
	Fallback bool         `json:"fallback"`
	Path     []explainHop `json:"path"`
	Spread   explainHop   `json:"spread"`
	Why      string       `json:"why"`
	Fix      string       `json:"fix"`
	Change   record.Edit  `json:"change"`
}

type explainHop struct {
	Name string      `json:"name"`
	Kind graph.Cause `json:"kind,omitempty"`
	record.Place
}

type explainStage struct {
	Number   int              `json:"number"`
	Forecast bool             `json:"forecast"`
	Targets  []record.Target  `json:"targets"`
	Cautions []record.Caution `json:"cautions"`
}

func blockerHeading(b graph.Blocker) record.Blocker {
	return record.Blocker{Address: b.Addr.String(), Argument: b.Argument, Place: record.Place(b.Place), Forecast: b.Hidden}
}

// withLast returns the early stages followed by the last, which has no targets.
func withLast(early []record.Stage) []record.Stage { return append(slices.Clip(early), record.Stage{}) }

func hopReport(h graph.Hop) explainHop { return explainHop{h.Name, h.Spread, record.Place(h.Place)} }

func sourceReport(w wait) explainSource {
	s := w.source
	report := explainSource{
		Address: s.Addr, Attribute: s.Attribute, Place: record.Place(s.Place), Stage: s.Round, Forecast: s.Doubt != graph.Sure,
		Fallback: s.Fallback, Path: mapped(s.Path, hopReport), Spread: hopReport(s.Spread()), Why: w.why(), Fix: w.fix(), Change: w.advice.Edit,
	}
	// A path of references does not show what spreads the unknown value, if anything on it does.
	if s.Fallback {
		report.Spread = explainHop{Name: sourceName(s), Place: report.Place}
		for i := range report.Path {
			report.Path[i].Kind = ""
		}
	}
	return report
}

func explainReport(o *stage.Outlook) explainDocument {
	doc := explainDocument{FormatVersion: formatVersion, Blocked: len(o.Blockers) > 0, Obstacle: o.Obstacle, Unattended: o.Preview.Unattended, Times: o.Preview.Times, Stages: []explainStage{}}
	doc.Blockers = make([]explainBlocker, len(o.Blockers))
	for i, b := range o.Blockers {
		doc.Blockers[i] = explainBlocker{blockerHeading(b), mapped(waitsOf(o, i), sourceReport)}
	}
	for i, s := range withLast(o.Preview.Stages) {
		s = s.Filled()
		if o.Obstacle == "" {
			doc.Stages = append(doc.Stages, explainStage{i + 1, i > 0, s.Targets, s.Cautions})
		}
	}
	return doc
}
