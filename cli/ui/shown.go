package ui

import (
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/printed"
)

// shown is what a run has printed, so that it prints nothing twice. The zero value is nothing.
type shown struct {
	bodies   map[diffName]string
	patterns []diffName // of those, the ones in a module whose keys were not known
	texts    map[string]bool
}

// diffName is a diff's heading: its object, and what the rest of the line says of that.
type diffName struct {
	addr addr.Addr
	says string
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

// diffs returns what is new of some sections, and how many of them have nothing new.
func (s *shown) diffs(sections []printed.Section) (text string, repeats int) {
	var texts []string
	for _, section := range sections {
		if diff := s.news(section); diff != "" {
			texts = append(texts, diff)
		} else if section.Addr.Name != "" {
			repeats++
		}
	}
	// Two sections of one plan never stand for each other.
	for _, section := range sections {
		s.remember(section)
	}
	return strings.Join(texts, "\n"), repeats
}

func nameAndBody(section printed.Section) (name diffName, heading, body string) {
	heading, body, _ = strings.Cut(section.Text, "\n")
	_, subject, _ := strings.Cut(section.Heading, "# ")
	if _, says, ok := addr.Cut(subject); ok {
		return diffName{section.Addr, says}, heading + "\n", body
	}
	return diffName{says: diag.Plain(heading)}, heading + "\n", body
}

func (s *shown) remember(section printed.Section) {
	if s.bodies == nil {
		s.bodies = map[diffName]string{}
	}
	name, _, body := nameAndBody(section)
	if s.bodies[name] = body; !name.addr.Module.Exact() {
		s.patterns = append(s.patterns, name)
	}
}

func (s *shown) news(section printed.Section) string {
	name, heading, body := nameAndBody(section)
	if earlier, found := s.bodies[name]; found {
		if body = abridged(earlier, body); body == "" {
			return ""
		}
	} else if earlier, found := s.bodies[s.patternFor(name)]; found {
		// Its key is new, if nothing else is.
		body = abridged(earlier, body)
	}
	return heading + body
}

// patternFor returns the name under which a diff was shown while its keys were not known, if it was.
func (s *shown) patternFor(name diffName) diffName {
	if i := slices.IndexFunc(s.patterns, func(p diffName) bool { return p.says == name.says && p.addr.Matches(name.addr) }); i >= 0 {
		return s.patterns[i]
	}
	name.addr.Key = addr.AnyKey
	return name
}

// diagnostics returns those that have not been shown. The engine repeats its warnings with every plan and apply.
func (s *shown) diagnostics(all []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(all), func(d diag.Diagnostic) bool { return d.Warning && !s.first(strings.TrimSpace(d.Summary+d.Raw)) })
}
