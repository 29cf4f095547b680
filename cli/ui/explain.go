package ui

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Format is a form of the explanation.
type Format string

// The formats.
const (
	AsText    Format = "text"
	AsJSON    Format = "json"
	AsMermaid Format = "mermaid"
	AsTest    Format = "tftest"
)

// WriteExplanation writes why a configuration is blocked, if it is.
func WriteExplanation(w io.Writer, e record.Explanation, format Format) error {
	switch format {
	case AsJSON:
		return writeJSON(w, explainReport(e))
	case AsMermaid:
		return WriteText(w, explainDiagram(e))
	case AsTest:
		if e.Obstacle != "" {
			return errors.New("staging cannot help, so there are no runs to print: " + e.Obstacle)
		}
		return WriteText(w, testRuns(e.Preview.Stages))
	}
	return WriteText(w, explainText(e))
}

func explainText(e record.Explanation) string {
	if len(e.EarlyReads) > 0 {
		return "Nothing is blocked, but these are read at plan time, before the run changes what they depend on:\n" +
			listed("  ", e.EarlyReads, func(read record.EarlyRead) string {
				return fmt.Sprintf("%s, which depends on %s", read.Addr, strings.Join(addr.Strings(read.After), ", "))
			}, inJSON) + "A second apply may have more to do. Pass -until-empty, or give each a depends_on.\n"
	}
	if len(e.Blockers) == 0 {
		return "Nothing is blocked: one apply is enough.\n"
	}
	var text strings.Builder
	if spared := e.Preview.Spared; len(spared) > 0 {
		text.WriteString("One apply would replace these only because a read is put off:\n")
		text.WriteString(listed("  ", spared, addr.Addr.String, inJSON) + "\n")
	}
	text.WriteString(blockersText(slices.DeleteFunc(slices.Clone(e.Blockers), record.Blocker.IsDeclaredStage)))
	if e.Fixes != nil && len(e.Fixes.Files) > 0 {
		text.WriteString(provedText(*e.Fixes) + "\n")
	}
	text.WriteString(expectedStages(e.Preview, e.Obstacle))
	if len(e.Preview.Stages) > 0 {
		for _, b := range previewWarnings(e.Preview.Stages[0], e.Preview) {
			fmt.Fprintf(&text, "\n%s\n%s", b.heading, listed("", b.entries, func(e entry) string { return e.text }, inJSON))
		}
	}
	for _, need := range needsNotes(record.Needs{MaxStages: e.Preview.Needs.MaxStages}) {
		text.WriteString("\n" + need + "\n")
	}
	if e.Preview.Unattended != "" {
		fmt.Fprintf(&text, "\nWithout a terminal, the run is refused: %s.\n", e.Preview.Unattended)
	}
	return text.String()
}

// blockersText explains each blocked block once, however many module instances it is blocked in.
func blockersText(blockers []record.Blocker) (text string) {
	atPlace, advised := map[record.Place]string{}, map[string]string{}
	for _, b := range blockers {
		if b.File != "" {
			atPlace[b.Place] = withAnyKeys(b.Address)
		}
	}
	alike := func(b record.Blocker) string {
		return fmt.Sprintln(withAnyKeys(b.Address), b.Argument, b.Place, b.Expected)
	}
	for _, group := range groupedBy(blockers, 1, alike) {
		b, many, instances := group[0], len(group) > 1, ""
		if many {
			b.Address, instances = withAnyKeys(b.Address), fmt.Sprintf(", in %d module instances", len(group))
		}
		waits, through := waitsOfAll(group, atPlace)
		text += blockerName(b) + instances + "\n"
		text += listed("  ", through, func(name string) string { return "waits for the instances of " + name }, inJSON)
		text += listed("  ", waits, func(w wait) string { return w.path(many) }, inJSON)
		switch {
		case b.Proved:
			text += "  Lasting fix: the edit below, which \"tfstage fix\" writes.\n"
		case b.Unproved != "":
			text += adviceText(b.Address, waits, advised) + "  tfstage has tried an edit, but " + b.Unproved + ".\n"
		default:
			text += adviceText(b.Address, waits, advised)
		}
		text += "\n"
	}
	return text
}

// waitsOfAll returns what the instances of a blocked block wait for, with one entry for the instances of a block.
// through is the other blockers, found in atPlace, that they wait for. Those stand for their own prerequisites.
func waitsOfAll(blockers []record.Blocker, atPlace map[record.Place]string) (waits []wait, through []string) {
	for _, b := range blockers {
		for _, w := range waitsOf(b) {
			if other := atPlace[w.Via]; other == "" || w.Via == b.Place {
				waits = append(waits, w)
			} else if !slices.Contains(through, other) {
				through = append(through, other)
			}
		}
	}
	alike := func(w wait) string { return fmt.Sprintf("%s%s %#v", blockOf(w.Addr), w.Attribute, w.Advice.Edit) }
	return list.Map(groupedBy(waits, 1, alike), func(group []wait) wait {
		w := group[0]
		if w.instances = len(addr.Sorted(list.Map(group, func(w wait) addr.Addr { return w.Addr }))); w.instances > 1 {
			w.name = withAnyKeys(w.name)
		}
		return w
	}), through
}

// adviceText words each edit that a blocker needs.
// advised has the blocker under which each piece of advice stands already, and gains this one's.
func adviceText(blocker string, waits []wait, advised map[string]string) (text string) {
	edit := func(w wait) string {
		if w.Advice.Inside.NewText != "" {
			return editText("Inside the module, change", w.Advice.Inside)
		}
		return editText("Change", w.Advice.Edit) + editText("The line inside the module is", w.Advice.Inside)
	}
	for _, group := range groupedBy(waits[:min(len(waits), maxListed)], 1, edit) {
		fix := group[0].fix() + "\n" + edit(group[0])
		if other, said := advised[fix]; said {
			fix = "The same as for " + other + ".\n"
		} else {
			advised[fix] = blocker
		}
		text += fmt.Sprintf("  Why: %s\n  Lasting fix: %s", group[0].why(), fix)
	}
	return text
}

func (w wait) path(manyBlocked bool) string {
	text := waitsFor(w.ByReference) + w.name
	if w.instances > 1 {
		text += fmt.Sprintf(" (%d instances)", w.instances)
	}
	if !w.ByReference && w.Confidence != record.Sure {
		text += " (expected)"
	}
	for _, hop := range w.Path {
		if manyBlocked || w.instances > 1 {
			hop.Name = withAnyKeys(hop.Name)
		}
		text += fmt.Sprintf("\n    <- %s (%s)", hop.Name, hop.Place)
	}
	if w.File == "" {
		return text // it is only in the state
	}
	return text + fmt.Sprintf("\n    <- %s (%s)", w.name, w.Place)
}

func editText(heading string, e record.Edit) string {
	if e.File == "" {
		return ""
	}
	text := "  " + heading + " " + e.String()
	if e.Input != "" {
		text += fmt.Sprintf(" (the input %s of %s carries the value)", e.Input, e.Module)
	}
	marked := func(mark, lines string) string {
		return "    " + mark + strings.ReplaceAll(lines, "\n", "\n    "+mark) + "\n"
	}
	if e.NewText == "" {
		return text + ":\n" + marked("", strings.TrimSpace(e.Text))
	}
	text += ":\n" + marked("- ", e.Text) + marked("+ ", e.NewText)
	if e.Moved != "" {
		text += "  With it, add this to the root module, so that the objects in this state are kept:\n" +
			marked("", strings.ReplaceAll(strings.TrimSpace(e.Moved), "\n\n", "\n"))
	}
	return text
}

func expectedStages(p record.Preview, obstacle string) string {
	if obstacle != "" {
		return "Staging cannot help: " + obstacle + ".\n"
	}
	if len(p.Stages) == 0 {
		return "Stages expected: 1, planned without refresh.\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Stages expected: %d\n", p.LastStage)
	for i, s := range p.Stages {
		fmt.Fprintf(&text, "  %s%s\n%s", stageTitle(i, p), declaredAs(s), listed("    ", optionalLast(s.Targets), targetInShort, inJSON))
	}
	fmt.Fprintf(&text, "  %s\n    everything else\n", stageTitle(len(p.Stages), p))
	return text.String() + listed("  ", append(list.Map(p.Commands, commandText), timeNotes(p.Times)...), strings.Clone, inJSON)
}

func stageTitle(index int, p record.Preview) string {
	title := fmt.Sprintf("Stage %d", p.LastStage-len(p.Stages)+index)
	if times := p.Times; times != nil {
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
func testRuns(early []record.Stage) string {
	// A test starts from an empty state, which has nothing to move.
	early = list.Filter(early, func(s record.Stage) bool { return !s.RefreshOnly })
	if len(early) == 0 {
		return "# Nothing is blocked: a test needs no early runs.\n"
	}
	var text strings.Builder
	text.WriteString("# These runs build what the rest cannot be planned without. Put your own after them.\n")
	for i, s := range early {
		fmt.Fprintf(&text, "\nrun \"stage_%d\" {\n  plan_options {\n    target = [\n", i+1)
		text.WriteString(strings.Join(slices.Compact(list.Map(s.Targets, testTarget)), ""))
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
