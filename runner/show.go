package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/runner/internal/process"
)

// Show returns a saved plan as JSON. It holds secrets in clear.
func (e *Engine) Show(ctx context.Context, p *Plan) (shown []byte, err error) {
	if p.noJSON != nil {
		return nil, p.noJSON
	}
	// The safety checks, the report and the user's checks can each ask for one plan.
	if p.shown == nil {
		p.shown, err = e.show(ctx, p.File)
		errors.As(err, &p.noJSON)
	}
	return p.shown, err
}

// Secrets returns the sensitive values of a plan whose JSON has been asked for.
func (p *Plan) Secrets() plan.Secrets { return plan.SecretsIn(p.shown) }

// Values returns all that a saved plan holds, or what its text tells if it has no JSON.
// Of a failed plan the text tells too little, so there the error is a *plan.NoJSON.
func (e *Engine) Values(ctx context.Context, p *Plan) (*plan.Plan, error) {
	values, err := e.decode(ctx, p)
	if p.noJSON != nil && !p.Failed {
		return plan.FromOutline(p.Outline, p.noJSON), nil
	}
	return values, err
}

// decode returns a copy whose own fields the caller may set. The changes and objects are shared.
func (e *Engine) decode(ctx context.Context, p *Plan) (*plan.Plan, error) {
	if p.values == nil {
		values, err := decoded(e.Show(ctx, p))
		if err != nil {
			return nil, err
		}
		p.values = values
	}
	return new(*p.values), nil
}

func decoded(shown []byte, err error) (*plan.Plan, error) {
	if err != nil {
		return nil, err
	}
	return plan.Decode(shown)
}

func (e *Engine) show(ctx context.Context, file string) ([]byte, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	if !version.Has(PlanJSON) {
		return nil, &plan.NoJSON{OldEngine: version.String()}
	}
	return e.printedJSON(ctx, showCall(e.user(), version, file))
}

func (e *Engine) printedJSON(ctx context.Context, show process.Call) ([]byte, error) {
	text, err := e.printedBy(ctx, show)
	if err != nil {
		return nil, err
	}
	// A wrapper script may print lines of its own. The engine's JSON is one line.
	for line := range bytes.Lines(text) {
		if start := bytes.Index(line, []byte(`{"format_version"`)); start >= 0 {
			return line[start:], nil
		}
	}
	return text[max(bytes.IndexByte(text, '{'), 0):], nil
}

func (e *Engine) printedBy(ctx context.Context, show process.Call) ([]byte, error) {
	got, err := e.program.Capture(ctx, show)
	if err == nil && got.Code != 0 {
		found, _ := diag.ParseText(got.Stderr)
		if diag.AnySays(found, "admin permissions on the workspace") {
			return nil, plan.ErrWithheld
		}
		found, _ = e.style().Sort(diag.Errors(found), false, false)
		err = cmp.Or(context.Cause(ctx), e.scratch.Probe(), unshown(show.Name+" "+show.Flags[0].Words[0], found))
	}
	return got.Stdout, err
}

func unshown(name string, errs []diag.Diagnostic) error {
	next := "fix the cause above and run again"
	switch missing := MissingVariables(errs); {
	case len(errs) == 0:
		next = "run it by hand to see why"
	case len(missing) > 0:
		next = "it needs " + strings.Join(missing, ", ") + " even for a saved plan; give that again, with -var or TF_VAR_"
	case diag.AnySays(errs, "Value for undeclared variable"):
		next = "it was given a variable that the configuration does not declare; leave that out"
	}
	return &diag.Failure{Message: fmt.Sprintf("%q failed; %s", name, next), Errors: errs}
}

// Schemas returns the resource types of the configuration's providers.
func (e *Engine) Schemas(ctx context.Context) (*plan.Schemas, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	show := showCall(e.user(), version, "")
	data, err := e.printedJSON(ctx, show.With("providers", append(cmdline.Positional("schema"), show.Flags...)))
	if err != nil {
		return nil, err
	}
	return plan.DecodeSchemas(data)
}

// State returns the objects in the current state. Terraform 0.11 cannot tell, and gives none.
func (e *Engine) State(ctx context.Context) (*plan.Plan, error) {
	version, err := e.Version()
	switch file := e.Flags.Value("state"); {
	case err != nil:
		return nil, err
	case !version.Has(PlanJSON):
		return plan.FromOutline(nil, &plan.NoJSON{OldEngine: version.String()}), nil
	case file != "" && !process.Exists(e.Resolve(file)):
		return plan.New(nil, nil), nil
	default:
		return decoded(e.show(ctx, file))
	}
}

var stateStart = regexp.MustCompile(`\{\s*"version"`)

// Stored is State without loading a provider. Its addresses and markers are exact, and its values only a guess.
func (e *Engine) Stored(ctx context.Context) (*plan.Plan, error) {
	version, err := e.Version()
	// "state pull" takes no -state.
	if err != nil || !version.Has(PlanJSON) || e.Flags.Value("state") != "" {
		return e.State(ctx)
	}
	pulled, err := e.pull(ctx)
	var file plan.StateFile
	if err == nil && len(pulled) > 0 {
		file, err = plan.ReadStateFile(bytes.NewReader(pulled))
	}
	return file.Only(func(addr.Addr) bool { return true }), err
}

// pull returns the state in the engine's own form, without what a wrapper script prints before it.
// A state that was never written is no text at all.
func (e *Engine) pull(ctx context.Context) ([]byte, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	show := showCall(e.user(), version, "")
	text, err := e.printedBy(ctx, show.With("state", append(cmdline.Positional("pull"), show.Flags.Without("json")...)))
	if start := stateStart.FindIndex(text); start != nil {
		return text[start[0]:], err
	}
	return nil, err
}

// StateIsEmpty reports whether the state holds nothing at all.
func (e *Engine) StateIsEmpty(ctx context.Context) (bool, error) {
	if state, err := e.Stored(ctx); err != nil || state.NoJSON == nil {
		return err == nil && len(state.Objects)+len(state.Deposed) == 0 && !state.HasOutputs, err
	}
	got, err := e.capture(ctx, "state", cmdline.Positional("list"), e.Flags.Only("state"))
	noFile := strings.Contains(got.Stderr, "No state file was found")
	return got.Code == 0 && diag.Blank(string(got.Stdout)) || noFile, err
}

// unsavedState is where the engine leaves a state that its backend would not take.
const unsavedState = "errored.tfstate"

// unsavedStateTime returns when that file was written, or the zero time.
func (e *Engine) unsavedStateTime() time.Time {
	info, err := os.Stat(e.Resolve(unsavedState))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// HasUnpushedState reports whether errored.tfstate was written after since, and
// may hold something that the backend's state lacks.
func (e *Engine) HasUnpushedState(ctx context.Context, since time.Time) bool {
	if !e.unsavedStateTime().After(since) {
		return false
	}
	// What cannot be read cannot be told to have been pushed.
	unsaved, err := decoded(e.show(ctx, unsavedState))
	if err != nil {
		return true
	}
	current, err := e.State(ctx)
	return err != nil || !slices.EqualFunc(unsaved.Objects, current.Objects, func(a, b *plan.Object) bool {
		return a.Addr == b.Addr && bytes.Equal(a.Values, b.Values)
	})
}
