package runner

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
)

// Diagnostic is one of the engine's errors or warnings.
type Diagnostic = diag.Diagnostic

type (
	// Line is something that the engine printed while it worked.
	Line = printed.Line
	// Step is how far the engine is with one object.
	Step = printed.Step
	// Counts is the engine's tally of a plan or an apply.
	Counts = plan.Counts
)

// The steps.
const (
	Started  = printed.Started
	Running  = printed.Running
	Finished = printed.Finished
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

// transcribe runs a plan or an apply.
func (e *Engine) transcribe(ctx context.Context, c command, stdout reader, emit func(Line)) (transcript, error) {
	stderr := &stderrReader{emit: emit}
	unmarked := &withoutFailureMark{next: stdout.line}
	outLines, errLines := &lineWriter{line: unmarked.line}, &lineWriter{line: stderr.line}
	code, err := e.run(ctx, c, streams{stdout: outLines, stderr: errLines})
	if err != nil {
		return transcript{}, err
	}
	outLines.flush()
	errLines.flush()
	if code == 0 {
		unmarked.release()
	}
	version, err := e.Version()
	return conclude(c.name, code, version, stdout, stderr), err
}

// conclude joins what a command printed with its exit code.
func conclude(name string, code int, version Version, stdout reader, stderr *stderrReader) transcript {
	failed := code != 0 && (name != "plan" || code != exitChanges)
	onStderr := stderr.finish()
	// Errors go to stderr, where no id can write. Only a remote run or a wrapper script puts them on stdout.
	only := diag.Only{Warnings: true, Framed: version.Number != nil && version.Has(framedDiagnostics)}
	if failed && len(diag.Errors(onStderr)) == 0 {
		only = diag.Only{}
	}
	t := stdout.finish(only)
	// A wrapper script can hide any exit code.
	t.code, t.failed = code, failed || len(diag.Errors(t.diagnostics)) > 0 || stderr.framedError
	t.diagnostics = append(t.diagnostics, onStderr...)
	if code < 0 {
		t.diagnostics = append(t.diagnostics, diag.Diagnostic{Summary: fmt.Sprintf("the engine's %s was ended by a signal", name)})
	}
	return t
}

// restore returns what the engine printed as the user asked for it, with the user's names for files.
func (e *Engine) restore(text string) string {
	if e.Flags.Bool("no-color", false) {
		text = diag.Plain(text)
	}
	return e.originalNames.Replace(text)
}

func (e *Engine) restoring(emit func(Line)) func(Line) {
	return func(line Line) {
		line.Text = e.restore(line.Text)
		emit(line)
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

// sortDiagnostics sets apart the warnings that tfstage's own -target flags cause.
// uncompacted says that the engine did not act on -compact-warnings, which is then made up for.
func (e *Engine) sortDiagnostics(all []diag.Diagnostic, targeted, uncompacted bool) (kept, caused []diag.Diagnostic) {
	compact := uncompacted && e.Flags.Bool("compact-warnings", false) && !e.Flags.Bool("json", false)
	for _, d := range all {
		// Nobody is asked, and the apply will tell the result.
		if d.Warning && d.Summary == "Check block assertion known after apply" && e.Flags.Bool("auto-approve", false) {
			continue
		}
		if e.Flags.Bool("no-color", false) {
			d.Raw = diag.Unframed(d.Raw)
		}
		d.Raw, d.File = e.restore(d.Raw), e.originalNames.Replace(d.File)
		if targeted && d.Warning && slices.Contains([]string{"Resource targeting is in effect", "Applied changes may be incomplete"}, d.Summary) {
			caused = append(caused, d)
			continue
		}
		kept = append(kept, d)
	}
	// Beside an error the engine prints warnings in full.
	if compact && len(diag.Errors(kept)) == 0 {
		kept = diag.Compacted(kept, e.product())
	}
	return kept, caused
}

// product names the engine. It is called only once a command has run, and so the version is known.
func (e *Engine) product() string {
	if version, err := e.Version(); err == nil && version.Tofu {
		return "OpenTofu"
	}
	return "Terraform"
}
