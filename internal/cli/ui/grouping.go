package ui

import (
	"fmt"
	"regexp"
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
}

// prerequisiteGroup is the instances of one block that they wait for in the same way. The first stands for all.
type prerequisiteGroup struct {
	wait
	instances map[addr.Addr]bool
}

var instanceKey = regexp.MustCompile(`\[(\d+|\*|"([^"\\]|\\.)*")\]`)

func withoutKeys(name string) string { return instanceKey.ReplaceAllString(name, "") }
func withAnyKeys(name string) string { return instanceKey.ReplaceAllString(name, "[*]") }

func grouped(blockers []record.TracedBlocker) []*blockerGroup {
	var groups []*blockerGroup
	byHeading := map[record.Blocker]*blockerGroup{}
	for _, b := range blockers {
		common := b.Blocker
		common.Address = withAnyKeys(common.Address)
		group := byHeading[common]
		if group == nil {
			group = &blockerGroup{heading: b.Blocker}
			groups, byHeading[common] = append(groups, group), group
		} else {
			group.heading = common
		}
		group.instances++
		for _, w := range waitsOf(b) {
			group.add(w)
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

func (g *blockerGroup) text() string {
	text := blockerName(g.heading)
	if g.instances > 1 {
		text += fmt.Sprintf(", in %d module instances", g.instances)
	}
	text += "\n" + listed("  ", g.prerequisites, func(s *prerequisiteGroup) string { return s.path(g.instances > 1) })
	shown := map[record.Edit]bool{}
	for _, s := range g.prerequisites[:min(len(g.prerequisites), maxListed)] {
		if !shown[s.Advice.Edit] {
			shown[s.Advice.Edit] = true
			text += fmt.Sprintf("  Why: %s\n  Lasting fix: %s\n%s", s.why(), s.fix(), editText(s.Advice.Edit))
		}
	}
	return text
}

func (g *prerequisiteGroup) path(manyBlocked bool) string {
	text := waitsFor(g.ByReference) + g.name
	if len(g.instances) > 1 {
		text += fmt.Sprintf(" (%d instances)", len(g.instances))
	}
	if !g.ByReference && g.Expected {
		text += " (forecast)"
	}
	for _, hop := range g.Path {
		if manyBlocked || len(g.instances) > 1 {
			hop.Name = withAnyKeys(hop.Name)
		}
		text += fmt.Sprintf("\n    <- %s (%s)", hop.Name, hop.Place)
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
	return text + ":\n" + marked("- ", e.Text) + marked("+ ", e.NewText)
}
