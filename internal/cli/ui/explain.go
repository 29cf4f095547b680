package ui

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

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
	case "tftest":
		if o.Obstacle != "" {
			return errors.New("staging cannot help, so there are no runs to print: " + o.Obstacle)
		}
		c.printf("%s", testRuns(o))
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
	for _, group := range grouped(o) {
		text.WriteString(group.text() + "\n")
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

func expectedStages(o *stage.Outlook) string {
	if o.Obstacle != "" {
		return "Staging cannot help: " + o.Obstacle + ".\n"
	}
	if len(o.Early) == 0 {
		return "Stages expected: 1, planned without refresh.\n"
	}
	text := fmt.Sprintf("Stages expected: %d\n", o.Preview.LastStage)
	for i, s := range o.Preview.Stages {
		text += fmt.Sprintf("  %s\n%s", stageTitle(i, o), listed("    ", ridersLast(s.Targets), targetInShort))
	}
	text += fmt.Sprintf("  %s\n    everything else\n", stageTitle(len(o.Early), o))
	if times := o.Preview.Times; times != nil && times.Guessed > 0 && times.Measured > 0 {
		text += fmt.Sprintf("  The times are in part a guess: no earlier run tells of %s.\n", plural(times.Guessed, "change"))
	}
	return text
}

func stageTitle(index int, o *stage.Outlook) string {
	title := fmt.Sprintf("Stage %d", o.Preview.LastStage-len(o.Early)+index)
	if index > 0 {
		title += " (forecast)"
	}
	if times := o.Preview.Times; times != nil {
		title += ", " + about(times.Seconds[index])
	}
	return title
}

func about(seconds float64) string {
	if seconds < 1 {
		return "under 1s"
	}
	return "about " + (time.Duration(math.Round(seconds)) * time.Second).String()
}

// testRuns returns the early stages as the first run blocks of a test file.
func testRuns(o *stage.Outlook) string {
	if len(o.Preview.Stages) == 0 {
		return "# Nothing is blocked: a test needs no early runs.\n"
	}
	var text strings.Builder
	text.WriteString("# These runs build what the rest cannot be planned without. Put your own after them.\n")
	for i, s := range o.Preview.Stages {
		fmt.Fprintf(&text, "\nrun \"stage_%d\" {\n  plan_options {\n    target = [\n", i+1)
		text.WriteString(strings.Join(slices.Compact(mapped(s.Targets, testTarget)), ""))
		text.WriteString("    ]\n  }\n}\n")
	}
	return text.String()
}

func testTarget(t record.Target) string {
	if t.Addr.Module.Exact() {
		return fmt.Sprintf("      %s,\n", t.Addr.Targetable())
	}
	return fmt.Sprintf("      %s, # for %s; if this run is blocked, put that in with its keys\n", t.Addr.Targetable(), t.Addr)
}
