package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

// blockerGroup is the instances of one blocked block.
type blockerGroup struct {
	heading   record.Blocker
	instances int
	sources   []*sourceGroup
}

// sourceGroup is the instances of one block that they wait for in the same way. The first stands for all.
type sourceGroup struct {
	wait
	instances map[addr.Addr]bool
}

var instanceKey = regexp.MustCompile(`\[(\d+|\*|"([^"\\]|\\.)*")\]`)

func withoutKeys(name string) string { return instanceKey.ReplaceAllString(name, "") }
func withAnyKeys(name string) string { return instanceKey.ReplaceAllString(name, "[*]") }

func grouped(o *stage.Outlook) []*blockerGroup {
	var groups []*blockerGroup
	byHeading := map[record.Blocker]*blockerGroup{}
	for i, b := range o.Blockers {
		common := blockerHeading(b)
		common.Address = withAnyKeys(common.Address)
		group := byHeading[common]
		if group == nil {
			group = &blockerGroup{heading: blockerHeading(b)}
			groups, byHeading[common] = append(groups, group), group
		} else {
			group.heading = common
		}
		group.instances++
		for _, w := range waitsOf(o, i) {
			group.add(w)
		}
	}
	return groups
}

func (g *blockerGroup) add(w wait) {
	i := slices.IndexFunc(g.sources, func(other *sourceGroup) bool {
		return graph.NodeOf(other.source.Addr) == graph.NodeOf(w.source.Addr) && other.source.Attribute == w.source.Attribute && other.advice.Edit == w.advice.Edit
	})
	if i < 0 {
		g.sources = append(g.sources, &sourceGroup{w, map[addr.Addr]bool{w.source.Addr: true}})
		return
	}
	group := g.sources[i]
	group.instances[w.source.Addr] = true
	if len(group.instances) == 2 {
		group.name = withAnyKeys(group.name)
	}
}

func (g *blockerGroup) text() string {
	text := blockerName(g.heading)
	if g.instances > 1 {
		text += fmt.Sprintf(", in %d module instances", g.instances)
	}
	text += "\n" + listed("  ", g.sources, func(s *sourceGroup) string { return s.path(g.instances > 1) })
	shown := map[record.Edit]bool{}
	for _, s := range g.sources[:min(len(g.sources), maxListed)] {
		if !shown[s.advice.Edit] {
			shown[s.advice.Edit] = true
			text += fmt.Sprintf("  Why: %s\n  Lasting fix: %s\n%s", s.why(), s.fix(), editText(s.advice.Edit))
		}
	}
	return text
}

func (g *sourceGroup) path(manyBlocked bool) string {
	s := g.source
	text := waitsFor(s.Fallback) + g.name
	if len(g.instances) > 1 {
		text += fmt.Sprintf(" (%d instances)", len(g.instances))
	}
	if !s.Fallback && s.Doubt != graph.Sure {
		text += " (forecast)"
	}
	for _, hop := range s.Path {
		if manyBlocked || len(g.instances) > 1 {
			hop.Name = withAnyKeys(hop.Name)
		}
		text += fmt.Sprintf("\n    <- %s (%s)", hop.Name, hop.Place)
	}
	return text + fmt.Sprintf("\n    <- %s (%s)", g.name, s.Place)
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
