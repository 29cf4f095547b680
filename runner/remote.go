package runner

import (
	"context"
	"slices"
	"sync"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
	"tfstage/runner/internal/remote"
)

// WaitingRuns returns the addresses of the remote runs that were started and not seen to end.
// No command of the engine discards one.
func (e *Engine) WaitingRuns() []string { return e.runs.Waiting() }

// maySpeculate reports whether a plan may run remotely, and can then be shown without being saved.
func (e *Engine) maySpeculate() bool {
	if e.runsLocally || inputs.BackendType(DataDir(e.Chdir)) != "cloud" {
		return false
	}
	version, err := e.Version() // the plan reports an error
	return err == nil && version.Has(cloudPlans)
}

// refusalToApply returns OpenTofu's error if the workspace takes no apply.
func (e *Engine) refusalToApply(ctx context.Context) ([]diag.Diagnostic, error) {
	if version, err := e.Version(); err != nil || !version.Tofu {
		return nil, err
	}
	found, err := e.runs.Refusal(func(address string) ([]diag.Diagnostic, error) {
		file, err := e.bookmark(address)
		if err != nil {
			return nil, err
		}
		got, err := e.capture(ctx, "apply", cmdline.Flags{cmdline.NewFlag("input", "false")}, cmdline.Positional(file))
		found, _ := diag.ParseText(got.Stderr)
		return found, err
	})
	refusal, _ := e.style().Sort(found, false, false)
	return refusal, err
}

// bookmark saves a plan that points at a run.
func (e *Engine) bookmark(address string) (file string, err error) {
	content, err := remote.Bookmark(address)
	if err != nil {
		return "", err
	}
	return e.scratch.Write("tfplan", content)
}

// finishRemotePlan gives a remote plan the rendering that a local one would have.
func (e *Engine) finishRemotePlan(ctx context.Context, p *Plan, emit func(printed.Line)) (err error) {
	inConfiguration := slices.ContainsFunc(diag.Errors(p.Diagnostics), func(d diag.Diagnostic) bool { return d.File+d.Address != "" })
	asEvents := e.Flags.Bool("json", false)
	switch {
	case p.Failed && !inConfiguration:
		// Only this text says which policy or task has failed the run.
		emit(printed.Line{Text: p.Rendering + "\n", Stderr: true})
	case p.Failed && !asEvents && !p.targeted && p.Remote && diag.Blank(p.Rendering):
		p.Rendering, err = e.renderingOf(ctx, p)
	case !p.Failed && asEvents:
		var values *plan.Plan
		if values, err = e.Values(ctx, p); err == nil {
			p.Rendering = output.PlanEvents(values)
		}
	}
	return err
}

// renderingOf asks for the part that a failed run did plan, which the run does not print.
func (e *Engine) renderingOf(ctx context.Context, p *Plan) (string, error) {
	got, err := e.capture(ctx, "show", cmdline.Positional(p.File))
	if got.Code != 0 {
		return "", err // the preview then lists the changes without their values
	}
	return e.style().Restore(remote.WithoutFooter(string(got.Stdout))), err
}

// finishRemoteApply takes what was applied from the plan and the state, since a remote apply has only text.
func (e *Engine) finishRemoteApply(ctx context.Context, p *Plan, a *Applied, t output.Transcript) error {
	state := sync.OnceValues(func() ([]byte, error) { return e.show(ctx, "") })
	planned, err := e.Values(ctx, p)
	confirmed := !a.Failed || t.RunAddress != ""
	if err == nil && planned.NoJSON == nil && confirmed {
		err = a.recount(planned, t.Counts, state)
	}
	if err != nil || !e.Flags.Bool("json", false) {
		return unreadable(a, err)
	}
	a.Summary = ""
	shown, err := state()
	if err == nil {
		a.Outputs, err = output.OutputsEvent(shown)
	}
	return unreadable(a, err)
}
