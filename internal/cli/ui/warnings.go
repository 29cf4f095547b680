package ui

import (
	"fmt"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// warningGroup is the warnings of one kind, in words.
type warningGroup struct {
	style, heading string
	entries        []string
	footnote       string
}

var warningHeadings = []struct {
	kind           record.CautionKind
	style, heading string
}{
	{record.EarlyDestroy, red, "CAUTION: this stage deletes or replaces objects before the rest can be planned:"},
	{record.Repeats, red, "CAUTION: every plan replaces these, so they run again in later stages:"},
	{record.Unanswered, red, "CAUTION: tfstage cannot tell whether staging replaces these, or runs them more than once:"},
	{record.ChangedFile, red, "CAUTION: these files changed during the run. The plan is of what they hold now:"},
	{record.OutsidePreview, red, "CAUTION: this stage goes beyond the preview that was approved:"},
	{record.Guess, yellow, "This stage is a guess. These fail on something that it changes, but a typo would look the same:"},
	{record.LaterDestroy, yellow, "Already known to come in a later stage:"},
	{record.MayDestroy, yellow, "A later early stage deletes these if their keys turn out to change. Unattended, it then needs -allow-early-destroy:"},
}

func warningGroups(s record.Stage) []warningGroup {
	var groups []warningGroup
	for _, h := range warningHeadings {
		if warnings := s.CautionsOf(h.kind); len(warnings) > 0 {
			groups = append(groups, warningGroup{style: h.style, heading: h.heading, entries: mapped(warnings, warningText)})
		}
	}
	if len(s.CautionsOf(record.Unrefreshed)) > 0 {
		groups = append(groups, warningGroup{
			style:    yellow,
			heading:  "This destroy was planned without refresh (-refresh=false), because refreshing is blocked by:",
			entries:  mapped(s.Blockers, blockerName),
			footnote: "The plan goes by the state alone: it may list objects that are already gone, and it\nreads no data source. Nothing is created or updated.\n",
		})
	}
	return groups
}

func warningText(c record.Caution) string {
	text := strings.TrimSpace(c.Action + " " + c.Addr.String())
	switch {
	case c.Kind == record.ChangedFile:
		return c.File
	case c.Kind == record.Guess:
		return fmt.Sprintf("%s (%s:%d)", text, c.File, c.Line)
	case c.Detail != "":
		return text + ": " + c.Detail
	case c.Stage > 0:
		return fmt.Sprintf("%s (stage %d, before the rest can be planned)", text, c.Stage)
	case c.Function != "":
		return fmt.Sprintf("%s (%s at %s:%d)", text, c.Function, c.File, c.Line)
	case len(c.Dependents) > 0:
		dependents := listed("      ", c.Dependents, addr.Addr.String)
		return text + "\n    These go on pointing at the old object until a later stage:\n" + strings.TrimRight(dependents, "\n")
	}
	return text
}
