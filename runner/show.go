package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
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

// State returns the objects in the current state. Terraform 0.11 cannot tell, and gives none.
func (e *Engine) State(ctx context.Context) (*plan.Plan, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	if !version.Has(PlanJSON) {
		return plan.FromOutline(nil, &plan.NoJSON{OldEngine: version.String()}), nil
	}
	file := e.Flags.Value("state")
	if file != "" && !exists(e.Resolve(file)) {
		return plan.New(nil, nil), nil
	}
	return decoded(e.show(ctx, file))
}

func (e *Engine) show(ctx context.Context, file string) ([]byte, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	if !version.Has(PlanJSON) {
		return nil, &plan.NoJSON{OldEngine: version.String()}
	}
	return e.printedJSON(ctx, showCommand(e.Flags, version, file))
}

func (e *Engine) printedJSON(ctx context.Context, c command) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	code, err := e.run(ctx, c, streams{stdout: &stdout, stderr: &stderr})
	if err == nil && code != 0 {
		found, _ := diag.ParseText(stderr.String())
		if slices.ContainsFunc(found, func(d diag.Diagnostic) bool { return d.Says("admin permissions on the workspace") }) {
			return nil, plan.ErrWithheld
		}
		found, _ = e.sortDiagnostics(diag.Errors(found), false, false)
		err = cmp.Or(context.Cause(ctx), e.scratch.probe(), unshown(c, found))
	}
	if err != nil {
		return nil, err
	}
	// A wrapper script may print lines of its own. The engine's JSON is one line.
	for line := range bytes.Lines(stdout.Bytes()) {
		if start := bytes.Index(line, []byte(`{"format_version"`)); start >= 0 {
			return line[start:], nil
		}
	}
	return stdout.Bytes()[max(bytes.IndexByte(stdout.Bytes(), '{'), 0):], nil
}

func unshown(c command, errs []diag.Diagnostic) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(errs, func(d diag.Diagnostic) bool { return d.Says(phrases...) })
	}
	next := "fix the cause above and run again"
	switch missing := missingVariables(errs); {
	case len(errs) == 0:
		next = "run it by hand to see why"
	case len(missing) > 0:
		next = "it needs " + strings.Join(missing, ", ") + " even for a saved plan; give that again, with -var or TF_VAR_"
	case says("Value for undeclared variable"):
		next = "it was given a variable that the configuration does not declare; leave that out"
	}
	return &diag.Failure{Message: fmt.Sprintf("the engine's %s -json failed; %s", c.name, next), Errors: errs}
}

// Schemas returns the resource types of the configuration's providers.
func (e *Engine) Schemas(ctx context.Context) (*plan.Schemas, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	c := showCommand(e.Flags, version, "")
	c.name, c.flags = "providers", append(Positional("schema"), c.flags...)
	data, err := e.printedJSON(ctx, c)
	if err != nil {
		return nil, err
	}
	return plan.DecodeSchemas(data)
}

// StateIsEmpty reports whether the state holds nothing at all.
func (e *Engine) StateIsEmpty(ctx context.Context) (bool, error) {
	version, err := e.Version()
	if err != nil {
		return false, err
	}
	if version.Has(PlanJSON) {
		state, err := e.State(ctx)
		return err == nil && len(state.Objects)+len(state.Deposed) == 0, err
	}
	var stdout, stderr bytes.Buffer
	list := command{name: "state", flags: append(Positional("list"), e.Flags.Only("state")...)}
	code, err := e.run(ctx, list, streams{stdout: &stdout, stderr: &stderr})
	return code == 0 && blank(stdout.String()) || strings.Contains(stderr.String(), "No state file was found"), err
}
