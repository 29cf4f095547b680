package runner

import (
	"context"
	"slices"
	"sync"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
	"tfstage/runner/internal/process"
	"tfstage/runner/internal/remote"
)

// WaitingRuns returns the addresses of the remote runs that were started and not seen to end.
// No command of the engine discards one.
func (e *Engine) WaitingRuns() []string { return slices.Clone(e.runs.Waiting) }

// maySpeculate reports whether a plan may run remotely, and can then be shown without being saved.
func (e *Engine) maySpeculate() bool {
	if e.runsLocally || inputs.BackendType(DataDir(e.Chdir)) != "cloud" {
		return false
	}
	version, err := e.Version() // the plan reports an error
	return err == nil && version.Has(cloudPlans)
}

// refusalToApply returns OpenTofu's error if a repository drives the workspace. It would save a stage there
// that anyone could confirm. It tells only when asked to apply, so apply is given a run that does not exist.
func (e *Engine) refusalToApply(ctx context.Context) ([]diag.Diagnostic, error) {
	if version, err := e.Version(); err != nil || !version.Tofu || e.runs.Last == "" || e.runs.TakesApplies {
		return nil, err
	}
	file, err := e.bookmark(e.runs.Last + "/../run-none")
	if err != nil {
		return nil, err
	}
	got, err := e.capture(ctx, "apply", cmdline.Flags{cmdline.NewFlag("input", "false")}, cmdline.Positional(file))
	found, _ := diag.ParseText(got.Stderr)
	found = list.Filter(found, func(d diag.Diagnostic) bool { return d.Says("with a VCS connection") })
	e.runs.TakesApplies = err == nil && len(found) == 0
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
		// A failed run does not print the part that it did plan. Without that, the preview lists no values.
		var got process.Captured
		if got, err = e.capture(ctx, "show", cmdline.Positional(p.File)); got.Code == 0 {
			p.Rendering = e.style().Restore(remote.WithoutFooter(string(got.Stdout)))
		}
	case !p.Failed && asEvents:
		var values *plan.Plan
		if values, err = e.Values(ctx, p); err == nil {
			p.Rendering = output.PlanEvents(values)
		}
	}
	return err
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
