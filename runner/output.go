package runner

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
)

// Line is something that the engine printed while it worked.
type Line struct {
	Text   string // with its line end; empty if the user asked not to see such lines
	Stderr bool
	Step   Step
	Addr   addr.Addr // set with Step
	Verb   string    // create, update, delete, import or forget; set with Started and Finished
}

// Step is how far the engine is with one object.
type Step uint8

// The steps.
const (
	Started Step = iota + 1
	Running
	Finished
)

// Counts is the engine's tally of a plan or an apply.
type Counts struct {
	Add    int `json:"add"`
	Change int `json:"change"`
	Import int `json:"import"`
	Remove int `json:"remove"`
	Forget int `json:"forget,omitempty"`
}

// Plus returns the sum of two tallies.
func (c Counts) Plus(o Counts) Counts {
	return Counts{c.Add + o.Add, c.Change + o.Change, c.Import + o.Import, c.Remove + o.Remove, c.Forget + o.Forget}
}

// transcript is what a plan or an apply printed, less the lines that were passed on at once.
type transcript struct {
	diagnostics []diag.Diagnostic
	body        string // a plan's rendering
	summary     string // an apply's closing line
	outputs     string // what follows that line
	counts      Counts
	outline     []*plan.Change
	intricate   bool // the plan does something that outline leaves out
}

// reader sorts one command's stdout, in one of the engine's two formats.
type reader interface {
	line(string)
	finish() transcript
}

var logLine = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d[T ]\S+ +\[|\{"@)`)

// stderrReader passes on logs at once and holds diagnostics back.
type stderrReader struct {
	emit func(Line)
	held strings.Builder
}

func (r *stderrReader) line(text string) {
	switch {
	case logLine.MatchString(text):
		r.emit(Line{Text: text, Stderr: true})
	case r.held.Len() > 0 || diag.Starts(text):
		r.held.WriteString(text)
	case !blank(text):
		r.emit(Line{Text: text, Stderr: true})
	}
}

func (r *stderrReader) finish() []diag.Diagnostic {
	found, rest := diag.ParseText(r.held.String(), nil)
	if !blank(rest) {
		r.emit(Line{Text: rest, Stderr: true})
	}
	return found
}

func blank(text string) bool { return strings.TrimSpace(diag.Plain(text)) == "" }

// withoutTargeting sets apart the warnings that tfstage's own -target flags cause.
// Such commands run without -compact-warnings, so that these can be told; compact makes up for it.
func withoutTargeting(all []diag.Diagnostic, compact bool) (kept, caused []diag.Diagnostic) {
	for _, d := range all {
		if d.Warning && slices.Contains([]string{"Resource targeting is in effect", "Applied changes may be incomplete"}, d.Summary) {
			caused = append(caused, d)
			continue
		}
		if d.Warning && compact {
			d.Raw = "Warning: " + d.Summary + "\n"
		}
		kept = append(kept, d)
	}
	return kept, caused
}
