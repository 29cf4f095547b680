package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// blockerGroup is the instances of one blocked block.
type blockerGroup struct {
	heading       record.Blocker
	instances     int
	prerequisites []*prerequisiteGroup
	through       []string // the other blockers that it waits for, which stand for their own prerequisites
}

// prerequisiteGroup is the instances of one block that they wait for in the same way. The first stands for all.
type prerequisiteGroup struct {
	wait
	instances map[addr.Addr]bool
}

func grouped(blockers []record.Blocker) []*blockerGroup {
	var groups []*blockerGroup
	type heading struct {
		block, argument string
		place           record.Place
		expected        bool
	}
	byHeading, atPlace := map[heading]*blockerGroup{}, map[record.Place]string{}
	for _, b := range blockers {
		if b.File != "" {
			atPlace[b.Place] = withAnyKeys(b.Address)
		}
	}
	for _, b := range blockers {
		common := heading{withAnyKeys(b.Address), b.Argument, b.Place, b.Expected}
		group := byHeading[common]
		if group == nil {
			group = &blockerGroup{heading: b}
			groups, byHeading[common] = append(groups, group), group
		} else {
			group.heading.Address = common.block
		}
		group.instances++
		for _, w := range waitsOf(b) {
			if other := atPlace[w.Via]; other == "" || w.Via == b.Place {
				group.add(w)
			} else if !slices.Contains(group.through, other) {
				group.through = append(group.through, other)
			}
		}
	}
	return groups
}

func (g *blockerGroup) add(w wait) {
	i := slices.IndexFunc(g.prerequisites, func(other *prerequisiteGroup) bool {
		sameBlock := other.Addr.Module.Path() == w.Addr.Module.Path() && other.Addr.Name == w.Addr.Name
		return sameBlock && other.Attribute == w.Attribute && other.Advice.Edit == w.Advice.Edit
	})
	if i < 0 {
		g.prerequisites = append(g.prerequisites, &prerequisiteGroup{w, map[addr.Addr]bool{w.Addr: true}})
		return
	}
	group := g.prerequisites[i]
	group.instances[w.Addr] = true
	if len(group.instances) == 2 {
		group.name = withAnyKeys(group.name)
	}
}

// text words a blocker. advised has the blocker under which each piece of advice stands already, and gains its own.
func (g *blockerGroup) text(advised map[string]string) string {
	text := blockerName(g.heading)
	if g.instances > 1 {
		text += fmt.Sprintf(", in %d module instances", g.instances)
	}
	text += "\n" + listed("  ", g.through, func(other string) string { return "waits for the instances of " + other }, inJSON)
	text += listed("  ", g.prerequisites, func(s *prerequisiteGroup) string { return s.path(g.instances > 1) }, inJSON)
	shown := map[record.Edit]bool{}
	for _, s := range g.prerequisites[:min(len(g.prerequisites), maxListed)] {
		if shown[s.Advice.Edit] {
			continue
		}
		shown[s.Advice.Edit] = true
		fix := s.fix() + "\n" + editText(s.Advice.Edit)
		if other, said := advised[fix]; said {
			fix = "The same as for " + other + ".\n"
		} else {
			advised[fix] = g.heading.Address
		}
		text += fmt.Sprintf("  Why: %s\n  Lasting fix: %s", s.why(), fix)
	}
	return text
}

func (g *prerequisiteGroup) path(manyBlocked bool) string {
	text := waitsFor(g.ByReference) + g.name
	if len(g.instances) > 1 {
		text += fmt.Sprintf(" (%d instances)", len(g.instances))
	}
	if !g.ByReference && g.Confidence != record.Sure {
		text += " (expected)"
	}
	for _, hop := range g.Path {
		if manyBlocked || len(g.instances) > 1 {
			hop.Name = withAnyKeys(hop.Name)
		}
		text += fmt.Sprintf("\n    <- %s (%s)", hop.Name, hop.Place)
	}
	if g.File == "" {
		return text // it is only in the state
	}
	return text + fmt.Sprintf("\n    <- %s (%s)", g.name, g.Place)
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
