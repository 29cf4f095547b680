package diag

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/mitchellh/go-wordwrap"
)

// Event is the diagnostic of a machine-readable event, with the parts that tfjson leaves out.
type Event struct {
	tfjson.Diagnostic
	Snippet *struct {
		tfjson.DiagnosticSnippet
		Call call `json:"function_call"`
	} `json:"snippet"`
	Comparison comparison `json:"difference"`
}

const bold, underline, reset = "\x1b[1m", "\x1b[4m", "\x1b[0m"

// Render returns an event's diagnostic as text for people, framed and in colour. Unframed undoes both.
func Render(d Event, noColour bool) string {
	// Where the engines wrap a detail when they write to no terminal.
	width := uint(75)
	if noColour {
		width = 77 // the frame is to be taken off
	}
	colour, severity := "\x1b[31m", "Error: "
	if d.Severity == tfjson.DiagnosticSeverityWarning {
		colour, severity = "\x1b[33m", "Warning: "
	}
	body := bold + colour + severity + reset + bold + d.Summary + reset + "\n\n" + origin(d) + wrapped(d.Detail, width)
	text := colour + frameTop + reset + "\n"
	for line := range strings.Lines(strings.TrimRight(body, "\n") + "\n") {
		text += colour + frameSide + reset + " " + line
	}
	return text + colour + frameBottom + reset + "\n"
}

// origin quotes the configuration that a diagnostic is about.
func origin(d Event) string {
	var text strings.Builder
	if d.Address != "" {
		fmt.Fprintf(&text, "  with %s,\n", d.Address)
	}
	if d.Range == nil {
		return text.String()
	}
	fmt.Fprintf(&text, "  on %s line %d", d.Range.Filename, d.Range.Start.Line)
	if d.Snippet == nil {
		return text.String() + ":\n  (source code not available)\n\n"
	}
	if d.Snippet.Context != nil {
		text.WriteString(", in " + *d.Snippet.Context)
	}
	text.WriteString(":\n")
	for i, line := range strings.Split(highlighted(d.Snippet.DiagnosticSnippet), "\n") {
		fmt.Fprintf(&text, "%4d: %s\n", d.Snippet.StartLine+i, line)
	}
	values := d.Snippet.Call.lines()
	for _, value := range d.Snippet.Values {
		values = append(values, bold+value.Traversal+reset+" "+value.Statement)
	}
	return text.String() + box(values, "") + box(d.Comparison.lines(), "Diff: ") + "\n"
}

// highlighted underlines the part of a snippet that is at fault, line by line, since the frame resets each.
func highlighted(s tfjson.DiagnosticSnippet) string {
	start := min(max(s.HighlightStartOffset, 0), len(s.Code))
	end := min(max(s.HighlightEndOffset, start), len(s.Code))
	fault := strings.ReplaceAll(s.Code[start:end], "\n", reset+"\n"+underline)
	return s.Code[:start] + underline + fault + reset + s.Code[end:]
}

// box sets lines apart under a snippet. A title indents them.
func box(lines []string, title string) string {
	if len(lines) == 0 {
		return ""
	}
	text, side := "    ├────────────────\n", "    │ "
	if title != "" {
		text, side = text+side+title+"\n", side+"    "
	}
	return text + side + strings.Join(lines, "\n"+side) + "\n"
}

// wrapped leaves indented lines alone, since they are commands or quoted output.
func wrapped(detail string, width uint) string {
	lines := strings.Split(detail, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			lines[i] = wordwrap.WrapString(line, width)
		}
	}
	return strings.Join(lines, "\n")
}

// call is the function that failed, if one did.
type call struct {
	Name      string `json:"called_as"`
	Signature *struct {
		Params   []struct{ Name string } `json:"params"`
		Variadic *struct{ Name string }  `json:"variadic_param"`
	} `json:"signature"`
}

// lines returns the function with the names of its parameters, which the detail refers to.
func (c call) lines() []string {
	if c.Signature == nil {
		return nil
	}
	var names []string
	for _, p := range c.Signature.Params {
		names = append(names, p.Name)
	}
	if c.Signature.Variadic != nil {
		names = append(names, c.Signature.Variadic.Name+"...")
	}
	return []string{"while calling " + bold + c.Name + reset + "(" + strings.Join(names, ", ") + ")"}
}

// Sorted returns diagnostics in the order that the engines have for people:
// warnings before errors, and then by place, with the root module's files first.
func Sorted(all []Diagnostic) []Diagnostic {
	severity := map[bool]int{true: 0, false: 1}
	depth := func(d Diagnostic) int { return strings.Count(filepath.ToSlash(d.File), "/") }
	return slices.SortedStableFunc(slices.Values(all), func(a, b Diagnostic) int {
		byPlace := cmp.Or(depth(a)-depth(b), cmp.Compare(a.File, b.File), a.Line-b.Line)
		return cmp.Or(severity[a.Warning]-severity[b.Warning], byPlace)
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
