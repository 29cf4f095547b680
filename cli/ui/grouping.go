package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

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
		text += listed("  ", through, func(other string) string { return "waits for the instances of " + other }, inJSON)
		text += listed("  ", waits, func(w wait) string { return w.path(many) }, inJSON)
		text += adviceText(b.Address, waits, advised) + "\n"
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
	edit := func(w wait) record.Edit { return w.Advice.Edit }
	for _, group := range groupedBy(waits[:min(len(waits), maxListed)], 1, edit) {
		fix := group[0].fix() + "\n" + editText(edit(group[0]))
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

func editText(e record.Edit) string {
	if e.File == "" {
		return ""
	}
	text := "  Change " + e.String()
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
		text += "  With it, add this to the root module, so that the objects in this state are kept:\n" + marked("", strings.ReplaceAll(strings.TrimSpace(e.Moved), "\n\n", "\n"))
	}
	return text
}
