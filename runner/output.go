package runner

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// exitChanges is the engine's exit code for a plan with changes.
const exitChanges = 2

// transcript is how a plan or an apply ended and what it printed, less the lines that were passed on at once.
type transcript struct {
	code        int
	failed      bool
	diagnostics []diag.Diagnostic
	counts      Counts
	whole       bool   // nothing suggests that output was lost
	remote      bool   // the engine said that a service runs the command
	runAddress  string // of that run, once it was started

	body           string // a plan's rendering
	saysNoChanges  bool
	outline        []*plan.Change
	notOnlyCreates bool

	events   string                    // all that was printed with -json
	summary  string                    // an apply's closing line
	outputs  string                    // what follows that line
	unhooked map[addr.Addr]plan.Action // planned changes for which an apply has no event
}

// reader sorts one command's stdout, in one of the engine's two formats.
type reader interface {
	line(string)
	// finish is told which of the diagnostics that text seems to hold are real ones.
	finish(diag.Only) transcript
}

// recorder reads both streams of a plan or an apply.
type recorder struct {
	Stdout, Stderr lineWriter
	stdout         *withoutFailureMark
	stderr         *stderrReader
}

// newRecorder passes the lines of stdout to a reader, and the logs on stderr to emit.
func newRecorder(stdout reader, emit func(Line)) *recorder {
	out, errs := &withoutFailureMark{next: stdout}, &stderrReader{emit: emit}
	return &recorder{lineWriter{line: out.line}, lineWriter{line: errs.line}, out, errs}
}

// Finish joins what a subcommand printed with its exit code. framed says that a frame marks each diagnostic.
func (r *recorder) Finish(name string, code int, framed bool) transcript {
	r.Stdout.flush()
	r.Stderr.flush()
	if code == 0 {
		r.stdout.release()
	}
	failed := code != 0 && (name != "plan" || code != exitChanges)
	onStderr := r.stderr.finish()
	// Errors go to stderr, where no id can write. Only a remote run or a wrapper script puts them on stdout.
	only := diag.Only{Warnings: true, Framed: framed}
	if failed && len(diag.Errors(onStderr)) == 0 {
		only = diag.Only{}
	}
	t := r.stdout.next.finish(only)
	// A wrapper script can hide any exit code.
	t.code, t.failed = code, failed || len(diag.Errors(t.diagnostics)) > 0 || r.stderr.framedError
	t.diagnostics = append(t.diagnostics, onStderr...)
	if code < 0 {
		t.diagnostics = append(t.diagnostics, diag.Diagnostic{Summary: fmt.Sprintf("the engine's %s was ended by a signal", name)})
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

var logLine = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d[T ]\S+ +\[|\{"@)`)

// stderrReader passes on logs at once and holds diagnostics back.
type stderrReader struct {
	emit        func(Line)
	held        strings.Builder
	framedError bool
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
	found, rest := diag.ParseText(r.held.String())
	r.framedError = slices.ContainsFunc(diag.Errors(found), func(d diag.Diagnostic) bool { return diag.Unframed(d.Raw) != diag.Plain(d.Raw) })
	if !blank(rest) {
		r.emit(Line{Text: rest, Stderr: true})
	}
	return found
}

func blank(text string) bool { return strings.TrimSpace(diag.Plain(text)) == "" }

// failureMark is how the wrapper scripts for GitHub Actions end a call that failed. The job's page shows it as an error.
var failureMark = regexp.MustCompile(`^::error::\w+ exited with code \d+\.\r?\n$`)

// withoutFailureMark keeps that line from a reader, since a plan or an apply can fail in a run that succeeds.
type withoutFailureMark struct {
	next reader
	held string // it is the wrapper's only if nothing follows
}

func (w *withoutFailureMark) line(text string) {
	w.release()
	// The engine's last colour code has no line end after it.
	if failureMark.MatchString(diag.Plain(text)) {
		w.held = text
	} else {
		w.next.line(text)
	}
}

func (w *withoutFailureMark) release() {
	if w.held != "" {
		w.next.line(w.held)
		w.held = ""
	}
}
