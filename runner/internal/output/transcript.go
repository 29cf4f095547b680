// Package output reads what the engine prints, as text or as events, and puts events in words.
//
// A provisioner or a wrapper script can write anything into the text. So decisions rest on the JSON and the state,
// and text may only make them more careful. Engines and remote runs that give no JSON are the exception.
package output

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
)

// ExitChanges is the engine's exit code for a plan with changes.
const ExitChanges = 2

// Transcript is how a plan or an apply ended and what it printed, less the lines that were passed on at once.
type Transcript struct {
	Code        int
	Failed      bool
	Diagnostics []diag.Diagnostic
	Counts      plan.Counts
	Whole       bool   // nothing suggests that output was lost
	Remote      bool   // the engine said that a service runs the command
	RunAddress  string // of that run, once it was started

	Body             string // a plan's rendering
	SaysNoChanges    bool
	Outline          []*plan.Change
	NotOnlyCreates   bool
	Defers, Replaces bool // a read, an object

	Accepted bool                      // an apply's events show that the engine took its plan
	Events   string                    // all that was printed with -json
	Summary  string                    // an apply's closing line
	Outputs  string                    // what follows that line
	Unhooked map[addr.Addr]plan.Action // planned changes for which an apply has no event
}

// Reader sorts one command's stdout, in one of the engine's two formats.
type Reader interface {
	Line(string)
	// Finish is told which of the diagnostics that text seems to hold are real ones.
	Finish(diag.Only) Transcript
}

// Recorder reads both streams of a plan or an apply.
type Recorder struct {
	Stdout, Stderr lineWriter
	reader         Reader
	emit           func(printed.Line)
	mark           string          // a line of stdout that is a wrapper's failureMark, if nothing follows it
	diagnostics    strings.Builder // stderr, from the first of them on
}

// NewRecorder passes the lines of stdout to a reader, and the logs on stderr to emit.
func NewRecorder(stdout Reader, emit func(printed.Line)) *Recorder {
	r := &Recorder{reader: stdout, emit: emit}
	r.Stdout.line, r.Stderr.line = r.stdoutLine, r.stderrLine
	return r
}

// failureMark is how the wrapper scripts for GitHub Actions end a call that failed. The job's page shows it as an
// error, so it is dropped: a plan or an apply can fail in a run that succeeds.
var failureMark = regexp.MustCompile(`^::error::\w+ exited with code \d+\.\r?\n$`)

func (r *Recorder) stdoutLine(text string) {
	if r.mark != "" {
		r.reader.Line(r.mark)
		r.mark = ""
	}
	// The engine's last colour code has no line end after it.
	if failureMark.MatchString(diag.Plain(text)) {
		r.mark = text
	} else {
		r.reader.Line(text)
	}
}

var logLine = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d[T ]\S+ +\[|\{"@)`)

// stderrLine passes on logs at once and holds diagnostics back.
func (r *Recorder) stderrLine(text string) {
	if !logLine.MatchString(text) && (r.diagnostics.Len() > 0 || diag.Starts(text)) {
		r.diagnostics.WriteString(text)
	} else if !diag.Blank(text) {
		r.emit(printed.Line{Text: text, Stderr: true})
	}
}

// Finish joins what a subcommand printed with its exit code. framed says that a frame marks each diagnostic.
func (r *Recorder) Finish(name string, code int, framed bool) Transcript {
	r.Stdout.flush()
	r.Stderr.flush()
	if code == 0 && r.mark != "" {
		r.reader.Line(r.mark)
	}
	onStderr, rest := diag.ParseText(r.diagnostics.String())
	if !diag.Blank(rest) {
		r.emit(printed.Line{Text: rest, Stderr: true})
	}
	failed := code != 0 && (name != "plan" || code != ExitChanges)
	// Errors go to stderr, where no id can write. Only a remote run or a wrapper script puts them on stdout.
	only := diag.Only{Warnings: true, Framed: framed}
	if failed && len(diag.Errors(onStderr)) == 0 {
		only = diag.Only{}
	}
	t := r.reader.Finish(only)
	// A wrapper script can hide any exit code.
	isFramed := func(d diag.Diagnostic) bool { return diag.Unframed(d.Raw) != diag.Plain(d.Raw) }
	t.Failed = failed || len(diag.Errors(t.Diagnostics)) > 0 || slices.ContainsFunc(diag.Errors(onStderr), isFramed)
	t.Code, t.Diagnostics = code, append(t.Diagnostics, onStderr...)
	if code < 0 {
		t.Diagnostics = append(t.Diagnostics, diag.Diagnostic{Summary: "the " + name + " was ended by a signal"})
	}
	return t
}

// lineWriter calls line for each whole line, of any length, with its line end.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	for piece := range bytes.Lines(chunk) {
		w.partial = append(w.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			w.line(string(w.partial))
			w.partial = w.partial[:0]
		}
	}
	return len(chunk), nil
}

// flush passes on a last line that has no line end.
func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.line(string(w.partial) + "\n")
	}
}
