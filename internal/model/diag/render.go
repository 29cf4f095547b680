package diag

import (
	"fmt"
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

// Where the engines wrap a detail when they write to no terminal, with colour and without.
const (
	FramedWidth   = 75
	UnframedWidth = 77
)

const bold, underline, reset = "\x1b[1m", "\x1b[4m", "\x1b[0m"

// Render returns an event's diagnostic as text for people, framed and in colour. Unframed undoes both.
func Render(d Event, width int) string {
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
func wrapped(detail string, width int) string {
	lines := strings.Split(detail, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			lines[i] = wordwrap.WrapString(line, uint(width))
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
