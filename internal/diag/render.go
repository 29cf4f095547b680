package diag

import (
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/mitchellh/go-wordwrap"
)

// detailWidth is where the engines wrap a detail when they write to no terminal.
const detailWidth = 76

// Render returns an event's diagnostic as text for people, framed and in colour. Unframed undoes both.
func Render(d tfjson.Diagnostic) string {
	const bold, reset = "\x1b[1m", "\x1b[0m"
	colour, severity := "\x1b[31m", "Error: "
	if d.Severity == tfjson.DiagnosticSeverityWarning {
		colour, severity = "\x1b[33m", "Warning: "
	}
	body := bold + colour + severity + reset + bold + d.Summary + reset + "\n\n" + origin(d) + wrapped(d.Detail)
	text := colour + frameTop + reset + "\n"
	for line := range strings.Lines(strings.TrimRight(body, "\n") + "\n") {
		text += colour + frameSide + reset + " " + line
	}
	return text + colour + frameBottom + reset + "\n"
}

// origin quotes the configuration that a diagnostic is about.
func origin(d tfjson.Diagnostic) string {
	var text strings.Builder
	if d.Address != "" {
		fmt.Fprintf(&text, "  with %s,\n", d.Address)
	}
	if d.Range == nil {
		return text.String()
	}
	fmt.Fprintf(&text, "  on %s line %d", d.Range.Filename, d.Range.Start.Line)
	if d.Snippet == nil {
		return text.String() + ":\n\n"
	}
	if d.Snippet.Context != nil {
		text.WriteString(", in " + *d.Snippet.Context)
	}
	text.WriteString(":\n")
	for i, line := range strings.Split(d.Snippet.Code, "\n") {
		fmt.Fprintf(&text, "%4d: %s\n", d.Snippet.StartLine+i, line)
	}
	if len(d.Snippet.Values) > 0 {
		text.WriteString("    ├────────────────\n")
	}
	for _, value := range d.Snippet.Values {
		fmt.Fprintf(&text, "    │ %s %s\n", value.Traversal, value.Statement)
	}
	return text.String() + "\n"
}

// wrapped leaves indented lines alone, since they are commands or quoted output.
func wrapped(detail string) string {
	lines := strings.Split(detail, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			lines[i] = wordwrap.WrapString(line, detailWidth)
		}
	}
	return strings.Join(lines, "\n")
}
