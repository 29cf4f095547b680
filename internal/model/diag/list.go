package diag

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Sorted returns diagnostics in the order that the engines have for people:
// warnings before errors, and then by place, with the root module's files first.
func Sorted(all []Diagnostic) []Diagnostic {
	severity := map[bool]int{true: 0, false: 1}
	depth := func(d Diagnostic) int { return strings.Count(filepath.ToSlash(d.File), "/") }
	return slices.SortedStableFunc(slices.Values(all), func(a, b Diagnostic) int {
		return cmp.Or(severity[a.Warning]-severity[b.Warning], depth(a)-depth(b), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
}

// Consolidated keeps the first of the rendered warnings that share a summary, and has it count the others.
// Every failed check stays, since each is about something else.
func Consolidated(all []Diagnostic) []Diagnostic {
	var kept []Diagnostic
	first, others := map[string]int{}, map[int]int{}
	for _, d := range all {
		if !d.Warning || d.File == "" || d.ofCheck() {
			kept = append(kept, d)
		} else if i, seen := first[d.Summary]; seen {
			others[i]++
		} else {
			first[d.Summary] = len(kept)
			kept = append(kept, d)
		}
	}
	for i, count := range others {
		note := fmt.Sprintf("(and %d more similar warnings elsewhere)", count)
		if count == 1 {
			note = "(and one more similar warning elsewhere)"
		}
		kept[i].Raw = withParagraph(kept[i].Raw, note)
	}
	return kept
}

// ofCheck goes by the summary too, since a file in JSON names no enclosing block.
func (d Diagnostic) ofCheck() bool {
	return strings.HasPrefix(d.Context, "check.") || strings.HasPrefix(d.Summary, "Check block assertion ")
}

// withParagraph adds to the end of what Render returned, inside the frame.
func withParagraph(rendered, paragraph string) string {
	last := strings.LastIndexByte(strings.TrimSuffix(rendered, "\n"), '\n') + 1
	side := strings.Replace(strings.TrimSuffix(rendered[last:], "\n"), frameBottom, frameSide, 1) + " "
	return rendered[:last] + side + "\n" + side + paragraph + "\n" + rendered[last:]
}

var othersNote = regexp.MustCompile(`\(and (one|\d+) more similar warnings? elsewhere\)`)

// Compacted returns warnings as the list that -compact-warnings asks for. product is the engine's name.
func Compacted(warnings []Diagnostic, product string) []Diagnostic {
	list := slices.Clone(warnings)
	for i, d := range list {
		entry := "- " + d.Summary + "\n"
		if d.File != "" {
			entry += fmt.Sprintf("  on %s line %d", d.File, d.Line)
			if match := othersNote.FindStringSubmatch(d.Raw); match != nil {
				entry += " (and " + strings.Replace(match[1], "one", "1", 1) + " more)"
			}
			entry += "\n"
		}
		if i == 0 {
			entry = "Warnings:\n\n" + entry
		}
		if i == len(list)-1 {
			entry += "\nTo see the full warning notes, run " + product + " without -compact-warnings.\n"
		}
		list[i].Raw = entry
	}
	return list
}
