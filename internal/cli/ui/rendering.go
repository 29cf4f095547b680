package ui

import (
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/printed"
)

// sectionsNotIn returns the sections of a full plan that a stage's plan does not show again.
// An id can forge a heading, so one that stands twice hides nothing.
func sectionsNotIn(full, stage string) []printed.Section {
	all, again := printed.Sections(full), map[string]string{}
	times := map[string]int{}
	for _, s := range all {
		times[s.Heading]++
	}
	for _, s := range printed.Sections(stage) {
		again[s.Heading] = s.Text
	}
	return slices.DeleteFunc(all, func(s printed.Section) bool {
		text, repeated := again[s.Heading]
		sameOutputs := strings.TrimSpace(diag.Plain(text)) == strings.TrimSpace(diag.Plain(s.Text))
		return repeated && times[s.Heading] == 1 && (s.Heading != printed.OutputsHeading || sameOutputs)
	})
}

// withDiffs returns the sections of a plan with more instances, which come before the outputs.
func withDiffs(sections, diffs []printed.Section) []printed.Section {
	at := slices.IndexFunc(sections, func(s printed.Section) bool { return s.Heading == printed.OutputsHeading })
	if at < 0 {
		at = len(sections)
	}
	return slices.Insert(sections, at, diffs...)
}
