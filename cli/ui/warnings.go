package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

const warningLead = "Warning: "

var warningHeadings = []struct {
	kind           record.WarningKind
	rank           rank
	style, heading string // {stage} names the stage
}{
	{record.EarlyDestroy, deletionRank, red, "{stage} deletes or replaces these before the rest can be planned:"},
	{record.Repeats, warningRank, red, "every plan replaces these, so they run again in later stages:"},
	{record.Unanswered, warningRank, red, "tfstage cannot tell whether staging replaces these, or runs them more than once:"},
	{record.ChangedFile, warningRank, red, "these files changed during the run. The plan is of what they hold now:"},
	{record.OutsidePreview, warningRank, red, "{stage} goes beyond the preview that was approved:"},
	{record.SplitValue, warningRank, red, "each stage gets another value from these, so their users may not agree:"},
	{record.MadeByRun, deletionRank, red, "the run now deletes or replaces what it has just made:"},
	{record.Flipped, deletionRank, red, "an earlier stage has changed what a lookup finds, so the run would now:"},
	{record.ChangedByOthers, deletionRank, red, "someone else has made or changed these since the run began:"},
	{record.SuspectedBlocker, warningRank, yellow, "tfstage cannot tell these errors from a typo or another mistake. It tries {stage} as a cure:"},
	{record.Drift, warningRank, yellow, "{stage} also writes to the state what has happened to these outside the engine:"},
	{record.LaterDestroy, deletionRank, yellow, "a later stage deletes or replaces these:"},
	{record.MayDestroy, deletionRank, yellow, "a later early stage deletes these if their keys change, and then needs -allow-early-destroy or a terminal:"},
}

// warningBlocks returns the warnings of a stage, one block for each kind.
func warningBlocks(s record.Stage) (blocks []block) {
	alike := func(c record.Warning) string {
		return blockOf(c.Addr) + strings.Replace(warningText(c), c.Addr.String(), "", 1)
	}
	for _, h := range warningHeadings {
		b := block{heading: warningLead + strings.ReplaceAll(h.heading, "{stage}", fmt.Sprintf("stage %d", s.Number)), style: h.style, noun: "object"}
		for _, group := range groupedBy(s.WarningsOf(h.kind), fewestGrouped, alike) {
			b.entries = append(b.entries, warningEntries(group, h.rank)...)
		}
		if len(b.entries) > 0 {
			b.entries[0].rank = neverCut
			blocks = append(blocks, b)
		}
	}
	if len(s.WarningsOf(record.Unrefreshed)) > 0 {
		b := sentences(list.Map(s.Blockers, func(b record.Blocker) string { return "  " + blockerName(b) }), 1)
		b.style, b.noun, b.heading = yellow, "blocker", warningLead+"this destroy was planned without refresh (-refresh=false). It goes by the state alone, "+
			"so it may list objects that are already gone. Nothing is created or updated. Refreshing is blocked by:"
		blocks = append(blocks, b)
	}
	return blocks
}

// warningEntries words the same warning about some instances of a block, and lists what uses their old objects.
func warningEntries(group []record.Warning, r rank) []entry {
	entries := []entry{{text: "  " + ofGroup(warningText(group[0]), group[0].Addr, len(group)), rank: r, count: len(group)}}
	users := list.FlatMap(group, func(c record.Warning) []addr.Addr { return c.Dependents })
	if users = addr.Sorted(users); len(users) > 0 {
		entries[0].text += fmt.Sprintf(", which stays in use by %s until a later stage", plural(len(users), "resource"))
	}
	if why := group[0].NotKept; why != "" {
		entries = append(entries, entry{text: "    the old object cannot be kept: " + why, rank: r})
	}
	for _, alike := range groupedBy(users, fewestGrouped, blockOf) {
		entries = append(entries, entry{text: "    used by " + ofGroup(alike[0].String(), alike[0], len(alike)), rank: warningRank})
	}
	return entries
}

func warningText(c record.Warning) string {
	text := strings.TrimSpace(string(c.Action) + " " + objectName(c.Addr, c.Deposed))
	switch {
	case c.Kind == record.ChangedFile:
		return c.File
	case c.Kind == record.SuspectedBlocker:
		return fmt.Sprintf("%s (%s:%d)", text, c.File, c.Line)
	case text == "":
		return c.Detail
	case c.Detail != "":
		return text + ": " + c.Detail
	case c.Stage > 0:
		return fmt.Sprintf("%s (stage %d, before the rest can be planned)", text, c.Stage)
	case c.Function != "":
		return fmt.Sprintf("%s (%s at %s:%d)", text, c.Function, c.File, c.Line)
	}
	return text
}

// previewWarnings returns those of all the stages in a preview. The first stage has the ones about the whole run.
func previewWarnings(first record.Stage, p record.Preview) []block {
	// Those of a later early stage stand under its own number, with what uses them.
	first.Warnings = slices.DeleteFunc(slices.Clone(first.Warnings), func(c record.Warning) bool { return c.Kind == record.LaterDestroy && c.Stage > 0 })
	blocks := warningBlocks(first)
	early := list.FlatMap(p.Stages[min(1, len(p.Stages)):], warningBlocks)
	blocks = slices.Insert(blocks, min(len(first.WarningsOf(record.EarlyDestroy)), 1), early...)
	if p.ContinueStops != "" {
		blocks = append(blocks, block{heading: warningLead + p.ContinueStops, style: yellow})
	}
	return blocks
}

// faultBlocks returns faults that do not stop the run, for the error stream.
func faultBlocks(faults []string) []block {
	if len(faults) == 0 {
		return nil
	}
	b := sentences(list.Map(faults[1:], func(text string) string { return warningLead + text }), 0)
	b.heading, b.style, b.noun, b.stderr = warningLead+faults[0], yellow, "warning", true
	return []block{b}
}
