package runner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"tfstage/internal/diag"
	"tfstage/internal/plan"
)

// Show returns a saved plan as JSON. It holds secrets in clear.
func (e *Engine) Show(ctx context.Context, p *Plan) ([]byte, error) {
	// The safety checks, the report and -check can each ask for one stage's plan.
	if e.shown.plan != p {
		data, err := e.show(ctx, Positional(p.File))
		if err != nil {
			return nil, err
		}
		e.shown.plan, e.shown.json = p, data
	}
	return e.shown.json, nil
}

// State returns the objects in the current state. Terraform 0.11 cannot tell, and gives none.
func (e *Engine) State(ctx context.Context) (*plan.Plan, error) {
	if version, err := e.Version(); err != nil || !version.Has(PlanJSON) {
		return plan.New(nil, nil), err
	}
	var file Flags
	if path := e.Flags.Value("state"); path != "" {
		if !exists(e.Resolve(path)) {
			return plan.New(nil, nil), nil
		}
		file = Positional(path)
	}
	data, err := e.show(ctx, file)
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

func (e *Engine) show(ctx context.Context, file Flags) ([]byte, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	flags := ParseFlags([]string{"-json"}, nil)
	if version.Has(varsAtShow) {
		flags = append(flags, e.Flags.Only(variableFlags...)...)
	}
	var stdout, stderr bytes.Buffer
	code, err := e.run(ctx, "show", append(flags, file...), streams{stdout: &stdout, stderr: &stderr})
	if err == nil && code != 0 {
		found, _ := diag.ParseText(stderr.String(), nil)
		var summaries []string
		for _, d := range diag.Errors(found) {
			summaries = append(summaries, d.Summary)
		}
		err = cmp.Or(context.Cause(ctx), e.scratch.probe(), fmt.Errorf("the engine's show -json failed (%s); run it by hand to see why", strings.Join(summaries, "; ")))
	}
	// A wrapper script may print a line of its own first.
	return stdout.Bytes()[max(bytes.Index(stdout.Bytes(), []byte(`{"`)), 0):], err
}

// StateIsEmpty reports whether the state holds nothing at all.
func (e *Engine) StateIsEmpty(ctx context.Context) (bool, error) {
	var stdout, stderr bytes.Buffer
	code, err := e.run(ctx, "state", append(Positional("list"), e.Flags.Only("state")...), streams{stdout: &stdout, stderr: &stderr})
	return code == 0 && blank(stdout.String()) || strings.Contains(stderr.String(), "No state file was found"), err
}
