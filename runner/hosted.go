package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"sync"

	"tfstage/internal/model/diag"
)

// This file is about runs that a service such as HCP Terraform makes. Their saved plan is only a bookmark.

// WaitingRuns returns the addresses of the remote runs that were started and not seen to end.
// No command of the engine discards one.
func (e *Engine) WaitingRuns() []string { return slices.Clone(e.waiting) }

func (e *Engine) noteRun(address string, waiting bool) {
	e.waiting = slices.DeleteFunc(e.waiting, func(other string) bool { return other == address })
	if waiting && address != "" {
		e.waiting = append(e.waiting, address)
	}
}

// maySpeculate reports whether a plan may run remotely, and can then be shown without being saved.
func (e *Engine) maySpeculate() bool {
	if e.runsLocally || !e.UsesCloud() {
		return false
	}
	version, err := e.Version() // the plan reports an error
	return err == nil && version.Has(cloudPlans)
}

// refusalToApply returns the engine's error if a repository drives the workspace. OpenTofu would save a
// stage there that anyone could confirm. It tells only when asked to apply, so it is asked for a run that does not exist.
func (e *Engine) refusalToApply(ctx context.Context) ([]diag.Diagnostic, error) {
	version, err := e.Version()
	if err != nil || !version.Tofu || e.lastRun == "" || e.takesApplies {
		return nil, err
	}
	bookmark := e.scratch.file("tfplan")
	if err := writeBookmark(bookmark, e.lastRun+"/../run-none"); err != nil {
		return nil, scratchError(err)
	}
	var printed bytes.Buffer
	c := command{name: "apply", flags: append(Flags{NewFlag("input", "false")}, Positional(bookmark)...)}
	if _, err := e.run(ctx, c, streams{stdout: io.Discard, stderr: &printed}); err != nil {
		return nil, err
	}
	found, _ := diag.ParseText(printed.String())
	found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return !d.Says("with a VCS connection") })
	e.takesApplies = len(found) == 0
	refusal, _ := e.sortDiagnostics(found, false, false)
	return refusal, nil
}

// writeBookmark lets the engine show a speculative run as it would a saved one.
func writeBookmark(file, address string) error {
	run, err := url.Parse(address)
	if err != nil {
		return err
	}
	content, err := json.Marshal(struct {
		Format   int    `json:"remote_plan_format"`
		Run      string `json:"run_id"`
		Hostname string `json:"hostname"`
	}{1, path.Base(run.Path), run.Host})
	if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// finishRemotePlan gives a remote plan the rendering that a local one would have.
func (e *Engine) finishRemotePlan(ctx context.Context, p *Plan, emit func(Line)) (err error) {
	inConfiguration := slices.ContainsFunc(diag.Errors(p.Diagnostics), func(d diag.Diagnostic) bool { return d.File+d.Address != "" })
	asEvents := e.Flags.Bool("json", false)
	switch {
	case p.Failed && !inConfiguration:
		// Only this text says which policy or task has failed the run.
		emit(Line{Text: p.Rendering + "\n", Stderr: true})
	case p.Failed && !asEvents && !p.targeted && p.Remote && blank(p.Rendering):
		p.Rendering, err = e.renderingOf(ctx, p)
	case !p.Failed && asEvents:
		p.Rendering, err = e.planEvents(ctx, p)
	}
	return err
}

var runFooter = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)*(Run status: |Workspace is (un)?locked).*\n`)

// renderingOf asks for the part that a failed run did plan, which the run does not print.
func (e *Engine) renderingOf(ctx context.Context, p *Plan) (string, error) {
	var stdout, stderr bytes.Buffer
	code, err := e.run(ctx, command{name: "show", flags: Positional(p.File)}, streams{stdout: &stdout, stderr: &stderr})
	if code != 0 {
		return "", err // the preview then lists the changes without their values
	}
	return e.restore(runFooter.ReplaceAllString(stdout.String(), "")), err
}

// isEmptyRun reports whether the engine would not apply a saved run because it has no changes.
func isEmptyRun(t transcript) bool {
	errs := diag.Errors(t.diagnostics)
	return t.runAddress == "" && len(errs) == 1 && errs[0].Summary == "Saved plan has no changes"
}

// finishRemoteApply takes what was applied from the plan and the state, since a remote apply has only text.
func (e *Engine) finishRemoteApply(ctx context.Context, p *Plan, a *Applied, t transcript) error {
	state := sync.OnceValues(func() ([]byte, error) { return e.show(ctx, "") })
	planned, err := e.Values(ctx, p)
	confirmed := !a.Failed || t.runAddress != ""
	if err == nil && planned.NoJSON == nil && confirmed {
		err = a.recount(planned, t.counts, state)
	}
	if err != nil || !e.Flags.Bool("json", false) {
		return unreadable(a, err)
	}
	a.Summary = ""
	shown, err := state()
	if err == nil {
		a.Outputs, err = outputsEvent(shown)
	}
	return unreadable(a, err)
}
