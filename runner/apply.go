package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tfstage/internal/addr"
	"tfstage/internal/diag"
)

// Applied is what an apply really did, which can be less than its plan lists.
type Applied struct {
	Failed      bool
	Done        map[addr.Addr]string // create, update, replace, delete or import
	Begun       map[addr.Addr]bool   // whether or not it finished
	Counts      Counts
	Summary     string // the engine's closing line or event
	Outputs     string
	Diagnostics []diag.Diagnostic
	Caused      []diag.Diagnostic // warnings about tfstage's own targets
}

// Adopt takes a private copy of a plan that was saved earlier, so that the file
// that is checked is the file that is applied. targeted says that tfstage chose its targets.
func (e *Engine) Adopt(path string, targeted bool) (*Plan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved plan: %w", err)
	}
	p := &Plan{File: e.scratch.file(filepath.Base(path)), HasChanges: true, targeted: targeted, adopted: true}
	if err := os.WriteFile(p.File, content, 0o600); err != nil {
		return nil, scratchError(err)
	}
	return p, nil
}

// Apply applies a saved plan. An apply that fails is a result and not an error.
func (e *Engine) Apply(ctx context.Context, p *Plan, emit func(Line)) (*Applied, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	if err := e.scratch.probe(); err != nil {
		return nil, err
	}
	// Without -concise the engine says what it applied; the reader keeps those lines from the user.
	flags := e.Flags.Without(ownedFlags...).Without(planFlags...).Without("concise")
	if p.targeted {
		flags = flags.Without("compact-warnings")
	}
	if !version.Has(varsAtApply) && !p.adopted {
		if flags = flags.Without(variableFlags...); version.Has(varsAtShow) {
			defer func(env []string) { e.env = env }(e.env)
			e.env = slices.Concat(e.env, e.variablesAsEnvironment())
		}
	}
	a := &Applied{Done: map[addr.Addr]string{}, Begun: map[addr.Addr]bool{}}
	flags = slices.Concat(flags, Flags{NewFlag("input", "false")}, Positional(p.File))
	code, t, err := e.transcribe(ctx, "apply", flags, !p.adopted, func(line Line) {
		a.record(line)
		emit(line)
	})
	if err != nil {
		return nil, err
	}
	e.Flags = e.Flags.AfterApply()
	if t.body != "" {
		emit(Line{Text: t.body})
	}
	if a.Failed, a.Summary, a.Outputs = code != 0, t.summary, t.outputs; t.summary != "" {
		a.Counts = t.counts
	}
	a.Diagnostics, a.Caused = e.sortDiagnostics(t.diagnostics, p.targeted)
	return a, nil
}

func (a *Applied) record(line Line) {
	if line.Step == Started {
		a.Begun[line.Addr] = true
	}
	if line.Step != Finished || !line.Addr.Managed() {
		return
	}
	a.Counts = a.Counts.Plus(map[string]Counts{"create": {Add: 1}, "update": {Change: 1}, "delete": {Remove: 1}, "import": {Import: 1}}[line.Verb])
	switch before := a.Done[line.Addr]; {
	case before == "" || before == "import" || before == line.Verb:
		a.Done[line.Addr] = line.Verb
	case before != "update" && line.Verb != "update":
		a.Done[line.Addr] = "replace"
	}
}

// Attend runs the user's own command, for a backend that cannot save plans. It
// returns the exit code, and the diagnostics that went by.
func (e *Engine) Attend(ctx context.Context, command string, stdin *os.File, stdout, stderr io.Writer) (int, []diag.Diagnostic, error) {
	var seen strings.Builder
	flags := e.Flags
	if command == "destroy" {
		flags = flags.Without("destroy")
	}
	code, err := e.run(ctx, command, flags, streams{stdin, io.MultiWriter(&seen, stdout), io.MultiWriter(&seen, stderr)})
	found, _ := diag.ParseText(seen.String(), nil)
	if e.Flags.Bool("json", false) {
		events := &machineReader{emit: func(Line) {}, announced: new(bool)}
		for line := range strings.Lines(seen.String()) {
			events.line(line)
		}
		found = events.finish().diagnostics
	}
	return code, found, err
}
