package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/record"
	"tfstage/stage"
)

type advice struct{ effect, fix string }

var adviceFor = map[graph.Cause]advice{
	graph.Try: {
		"makes its whole result unknown when any part of its argument is",
		"Use lookup(), or a typed variable with optional() attributes, in place of try(); or keep computed values out of what try() is given.",
	},
	graph.DependsOn: {
		"defers a data source for as long as what it names has a change pending",
		"Drop the depends_on and refer to the one attribute that has to come first; or read the data source outside the module and pass its result in.",
	},
	graph.DataSource: {
		"is read only during apply, because what it refers to has a change pending",
		"Give the data source arguments that are known at plan time, or use the resource's own arguments in place of reading them back.",
	},
	graph.Function: {
		"gives an unknown result when any element of its argument is unknown",
		"Apply the function to known keys only, and look the computed values up by key afterwards.",
	},
	graph.Condition: {
		"tests a value that is known only after apply",
		"Decide with a variable or a literal, such as a separate true or false input, and not with a computed attribute.",
	},
	graph.ComputedKey: {
		"is known only after apply",
		"Key the collection by names that are written in the configuration, and keep computed attributes in its values.",
	},
	graph.Direct: {
		"is known only after apply, and decides the instances directly",
		"Derive the instances from the same input that this resource is given, and not from its result.",
	},
	graph.Provider: {
		"gives a provider its settings",
		"Move what runs on this provider into a configuration of its own, applied after the one that creates its server.",
	},
	graph.Definition: {
		"defines the kind, and the provider needs that on the server to plan",
		"Install the definitions from a configuration of their own, applied before this one.",
	},
	"lifecycle_setting": {
		"decides a lifecycle setting, which has to be known at plan time",
		"Decide with a variable, or with an argument that the resource is given, and not with a computed attribute.",
	},
	"early_read": {
		"is about to change, and what is read from it at plan time fails. That is a guess: a typo would look the same",
		"Use the resource's own attributes in place of looking it up; or give the data source, or its module, a depends_on for the resource.",
	},
	"declared": {
		"is declared to come first",
		"If something reads it, refer to it there, or give that block a depends_on for it.",
	},
	graph.File: {
		"writes the file, and functions read files at plan time",
		"Use the resource's content attribute, or read the file with a local_file data source that depends on it.",
	},
}

// Explain prints why a configuration is blocked, if it is.
func (c *Console) Explain(r *stage.Result, format string) error {
	o := r.Outlook
	c.stopBar()
	if o == nil {
		o = &stage.Outlook{}
	}
	switch format {
	case "json":
		doc := explainReport(o)
		doc.EarlyReads = r.EarlyReads
		return writeJSON(c.Out, doc)
	case "mermaid":
		c.printf("%s", explainDiagram(o))
	default:
		c.printf("%s", explainText(o, r.EarlyReads))
	}
	return c.failure()
}

func explainText(o *stage.Outlook, reads []record.EarlyRead) string {
	if len(reads) > 0 {
		return "Nothing is blocked, but these are read at plan time, before the run changes what is above them:\n" +
			listed("  ", reads, func(read record.EarlyRead) string {
				return fmt.Sprintf("%s, below %s", read.Addr, strings.Join(addr.Strings(read.Below), ", "))
			}) + "A second apply may have more to do. Pass -until-empty, or give each a depends_on.\n"
	}
	if len(o.Blockers) == 0 {
		return "Nothing is blocked: one apply is enough.\n"
	}
	var text strings.Builder
	for _, b := range o.Blockers {
		fmt.Fprintf(&text, "%s\n%s", blockerName(blockerHeading(b)), listed("  ", b.Sources, pathText))
		shown := map[graph.Cause]bool{}
		for _, source := range b.Sources {
			if spread := source.Spread(); !shown[spread.Spread] {
				shown[spread.Spread] = true
				fmt.Fprintf(&text, "  Why: %s\n  Lasting fix: %s\n", why(spread), adviceFor[spread.Spread].fix)
			}
		}
		text.WriteString("\n")
	}
	text.WriteString(expectedStages(o))
	for _, s := range o.Preview.Stages[:min(len(o.Preview.Stages), 1)] {
		for _, group := range cautionGroups(s) {
			fmt.Fprintf(&text, "\nAt stage 1: %s\n%s", group.heading, listed("  ", group.entries, strings.Clone))
		}
	}
	if o.Preview.Unattended != "" {
		fmt.Fprintf(&text, "\nUnattended, the run is refused: %s.\n", o.Preview.Unattended)
	}
	return text.String()
}

func why(spread graph.Hop) string {
	return fmt.Sprintf("%s at %s %s.", spread.Name, spread.Place, adviceFor[spread.Spread].effect)
}

func pathText(s graph.Source) string {
	text := "waits for " + sourceName(s)
	if s.Fallback {
		text += " (found by reference, so perhaps not needed)"
	} else if s.Doubt != graph.Sure {
		text += " (forecast)"
	}
	for _, hop := range s.Path {
		text += fmt.Sprintf("\n    <- %s (%s)", hop.Name, hop.Place)
	}
	return text + fmt.Sprintf("\n    <- %s (%s)", sourceName(s), s.Place)
}

func expectedStages(o *stage.Outlook) string {
	if o.Obstacle != "" {
		return "Staging cannot help: " + o.Obstacle + ".\n"
	}
	if len(o.Early) == 0 {
		return "Stages expected: 1, planned without refresh.\n"
	}
	text := fmt.Sprintf("Stages expected: %d\n", o.Preview.LastStage)
	for i, s := range o.Preview.Stages {
		text += fmt.Sprintf("  %s\n%s", stageTitle(i, o), listed("    ", s.Targets, targetInShort))
	}
	return text + fmt.Sprintf("  %s\n    everything else\n", stageTitle(len(o.Early), o))
}

func stageTitle(index int, o *stage.Outlook) string {
	number := o.Preview.LastStage - len(o.Early) + index
	if index == 0 {
		return fmt.Sprintf("Stage %d", number)
	}
	return fmt.Sprintf("Stage %d (forecast)", number)
}

type explainDocument struct {
	FormatVersion int                `json:"format_version"`
	Blocked       bool               `json:"blocked"`
	Obstacle      string             `json:"obstacle,omitempty"`
	Unattended    string             `json:"unattended_refusal,omitempty"`
	EarlyReads    []record.EarlyRead `json:"early_reads,omitempty"`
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

func sourceReport(s graph.Source) explainSource {
	spread := s.Spread()
	return explainSource{
		Address: s.Addr, Attribute: s.Attribute, Place: record.Place(s.Place), Stage: s.Round, Forecast: s.Doubt != graph.Sure,
		Fallback: s.Fallback, Path: mapped(s.Path, hopReport), Spread: hopReport(spread), Why: why(spread), Fix: adviceFor[spread.Spread].fix,
	}
}

func explainReport(o *stage.Outlook) explainDocument {
	doc := explainDocument{FormatVersion: formatVersion, Blocked: len(o.Blockers) > 0, Obstacle: o.Obstacle, Unattended: o.Preview.Unattended, Stages: []explainStage{}}
	doc.Blockers = mapped(o.Blockers, func(b graph.Blocker) explainBlocker {
		return explainBlocker{blockerHeading(b), mapped(b.Sources, sourceReport)}
	})
	for i, s := range withLast(o.Preview.Stages) {
		if s = s.Filled(); o.Obstacle == "" {
			doc.Stages = append(doc.Stages, explainStage{i + 1, i > 0, s.Targets, s.Cautions})
		}
	}
	return doc
}
