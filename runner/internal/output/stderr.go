package output

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/printed"
)

var logLine = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d[T ]\S+ +\[|\{"@)`)

// stderrReader passes on logs at once and holds diagnostics back.
type stderrReader struct {
	emit        func(printed.Line)
	held        strings.Builder
	framedError bool
}

func (r *stderrReader) line(text string) {
	switch {
	case logLine.MatchString(text):
		r.emit(printed.Line{Text: text, Stderr: true})
	case r.held.Len() > 0 || diag.Starts(text):
		r.held.WriteString(text)
	case !diag.Blank(text):
		r.emit(printed.Line{Text: text, Stderr: true})
	}
}

func (r *stderrReader) finish() []diag.Diagnostic {
	found, rest := diag.ParseText(r.held.String())
	r.framedError = slices.ContainsFunc(diag.Errors(found), func(d diag.Diagnostic) bool { return diag.Unframed(d.Raw) != diag.Plain(d.Raw) })
	if !diag.Blank(rest) {
		r.emit(printed.Line{Text: rest, Stderr: true})
	}
	return found
}
