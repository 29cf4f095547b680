package ui

import (
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/printed"
)

// shown is what a run has printed, so that it prints nothing twice. The zero value is nothing.
type shown struct {
	latest map[string]string // the last diff under each heading, without colour
	texts  map[string]bool
}

// first reports whether a text is new, and remembers it.
func (s *shown) first(text string) bool {
	if s.texts == nil {
		s.texts = map[string]bool{}
	}
	text = diag.Plain(text)
	isNew := !s.texts[text]
	s.texts[text] = true
	return isNew
}

// preamble returns what is new of all that stands before the changes of some plans.
func (s *shown) preamble(plans ...printed.Rendering) (text string) {
	var legend string
	for _, p := range plans {
		if slices.Contains(list.Map(slices.Collect(strings.Lines(p.Drift)), s.first), true) {
			text += p.Drift
		}
		if strings.Count(p.Legend, "\n") > strings.Count(legend, "\n") {
			legend = p.Legend
		}
	}
	if legend != "" && s.first("the legend") {
		text += legend
	}
	return text
}

// diffs returns the sections that differ from what was last shown under their headings, and how many others there are.
func (s *shown) diffs(sections []printed.Section) (text string, repeats int) {
	var texts []string
	for _, section := range sections {
		if s.latest[section.Heading] != diag.Plain(section.Text) {
			texts = append(texts, section.Text)
		} else if section.Addr.Name != "" {
			repeats++
		}
	}
	if s.latest == nil {
		s.latest = map[string]string{}
	}
	// They are remembered only now, so that one section of a plan never hides another.
	for _, section := range sections {
		s.latest[section.Heading] = diag.Plain(section.Text)
	}
	return strings.Join(texts, "\n"), repeats
}

// diagnostics returns those that have not been shown. The engine repeats its warnings with every plan and apply.
func (s *shown) diagnostics(all []diag.Diagnostic) []diag.Diagnostic {
	return list.Filter(all, func(d diag.Diagnostic) bool {
		return !d.Warning || s.first(strings.TrimSpace(d.Summary+d.Raw))
	})
}
