package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// PlanRequest is how one plan differs from what the user asked for.
type PlanRequest struct {
	// Targets, if any, take the place of the user's -target and -exclude.
	Targets []addr.Addr
	// Replace takes the place of the user's -replace.
	Replace     []addr.Addr
	SkipRefresh bool
	// Speculative says that the plan is only to be looked at. A service then gets no run that could be confirmed.
	Speculative bool
}

// Plan is the outcome of planning.
type Plan struct {
	File       string // empty if the engine saved nothing
	Remote     bool   // the file only points at a run of a service
	Failed     bool
	HasChanges bool
	Rendering  string // the engine's own; of a failed plan it is partial
	// Counts, Outline and OnlyCreates are read from the rendering, which ids can
	// write into. They are to be relied on only where there is no plan JSON.
	Counts      Counts
	Outline     []*plan.Change
	OnlyCreates bool
	Diagnostics []diag.Diagnostic
	Caused      []diag.Diagnostic // warnings about tfstage's own targets
	// StateChanged is set when someone else has written the state since the Engine's last plan.
	StateChanged bool

	targeted bool
	adopted  bool
	shown    []byte       // its JSON, once it has been asked for
	values   *plan.Plan   // that JSON, decoded
	noJSON   *plan.NoJSON // why there is none
}

// Plan makes a saved plan. A plan that fails is a result and not an error.
func (e *Engine) Plan(ctx context.Context, request PlanRequest, emit func(Line)) (*Plan, error) {
	request.Speculative = request.Speculative && e.maySpeculate()
	p := &Plan{File: e.scratch.file("tfplan"), targeted: len(request.Targets) > 0}
	if p.targeted && !request.Speculative {
		if refusal, err := e.refusalToApply(ctx); refusal != nil || err != nil {
			return &Plan{Failed: true, Diagnostics: refusal}, err
		}
	}
	emit = e.restoring(emit)
	generated := e.Flags.Value("generate-config-out")
	generates := generated != "" && !exists(e.Resolve(generated))
	t, err := e.transcribe(ctx, planCommand(e.Flags, request, p.File), e.planReader(emit), emit)
	if err != nil {
		return nil, err
	}
	if request.Speculative && !t.remote {
		// Nothing tells the execution mode beforehand, and a local plan has to be saved to be read.
		e.runsLocally = true
		if generates {
			os.Remove(e.Resolve(generated)) // the engine writes it again, and says so if it is still there
		}
		return e.Plan(ctx, request, emit)
	}
	if request.Speculative && t.runAddress != "" {
		if err := writeBookmark(p.File, t.runAddress); err != nil {
			return nil, scratchError(err)
		}
	}
	e.readPlan(p, t)
	e.lastRun = t.runAddress
	ended := p.File != "" && (p.Failed || !p.HasChanges)
	e.noteRun(t.runAddress, !request.Speculative && !ended)
	if err := e.checkPlan(ctx, p, t); err != nil || !t.remote {
		return p, err
	}
	return p, e.finishRemotePlan(ctx, p, emit)
}

func (e *Engine) planReader(emit func(Line)) reader {
	text := func() *humanReader {
		return &humanReader{emit: emit, quiet: e.Flags.Bool("concise", false), private: filepath.Base(e.scratch.dir)}
	}
	if e.Flags.Bool("json", false) {
		return e.orHosted(&machineReader{emit: emit, announced: &e.announced}, text())
	}
	return e.orHosted(text(), text())
}

// readPlan fills in p from what the engine printed and saved.
func (e *Engine) readPlan(p *Plan, t transcript) {
	p.Failed, p.Rendering, p.Counts, p.Outline = t.failed, e.restore(t.body), t.counts, t.outline
	p.OnlyCreates = !t.notOnlyCreates && len(t.outline) > 0 && t.counts == Counts{Add: len(t.outline)}
	p.Diagnostics, p.Caused = e.sortDiagnostics(t.diagnostics, p.targeted, p.targeted)
	if !exists(p.File) {
		p.File = ""
	}
	p.Remote, p.StateChanged = isRemote(p.File), e.noteState(p.File)
	// A wrapper script can turn the exit code 2 into 0, so the text has to agree with a 0.
	p.HasChanges = !p.Failed && (t.code == exitChanges || !t.saysNoChanges)
}

// checkPlan looks for a full disk behind a failure, and for lost output behind a success.
func (e *Engine) checkPlan(ctx context.Context, p *Plan, t transcript) error {
	if p.Failed && (p.File == "" || len(diag.Errors(p.Diagnostics)) == 0) {
		return e.scratch.probe()
	}
	if p.Failed {
		return nil
	}
	if !t.remote {
		if err := e.keepPlanEvents(p); err != nil {
			return err
		}
	}
	if p.HasChanges && !t.whole {
		return e.checkRendering(ctx, p, t)
	}
	return nil
}

var errOutputLost = errors.New("part of the engine's output was lost, so the plan cannot be shown whole and nothing in it was applied; " +
	"if a script wraps the engine, make it pass on all that the engine prints, or name the engine itself with -engine")

// checkRendering compares a rendering that lacks its usual end with the plan's JSON, and settles HasChanges.
func (e *Engine) checkRendering(ctx context.Context, p *Plan, t transcript) error {
	version, err := e.Version()
	if err != nil {
		return err
	}
	tallied := p.Counts != Counts{}
	values, err := e.decode(ctx, p)
	switch {
	case err != nil && p.noJSON == nil:
		return err
	case values == nil && !tallied && blank(p.Rendering):
		return errOutputLost
	case values == nil:
		return nil
	}
	p.HasChanges = t.code == exitChanges || e.changesAnything(values, version)
	shown := diag.Plain(p.Rendering)
	if p.HasChanges && (blank(shown) || e.Flags.Bool("json", false) && !t.remote) {
		return errOutputLost
	}
	for _, c := range values.Pending() {
		// The tally comes after the last change, and leaves out only what is forgotten.
		if !strings.Contains(shown, c.Addr.String()) || !tallied && c.Action() != plan.Forget {
			return errOutputLost
		}
	}
	return nil
}

// changesAnything reports whether applying a plan needs approval.
func (e *Engine) changesAnything(values *plan.Plan, version Version) bool {
	switch {
	case values.OutputsChange && version.Has(outputDiffs), len(values.Invocations) > 0:
		return true
	case e.Flags.Bool("refresh-only", false) && len(values.Drifted) > 0:
		return true
	}
	return slices.ContainsFunc(values.Changes, (*plan.Change).Acts)
}

var missingVariable = regexp.MustCompile(`input variable "([^"]+)" is not set|from user for variable (?:var\.)?"?([\w-]+)|^Required variable not set: (\S+)`)

// MissingVariables returns the required variables that the plan lacked.
func (p *Plan) MissingVariables() []string { return missingVariables(diag.Errors(p.Diagnostics)) }

func missingVariables(errs []diag.Diagnostic) []string {
	var names []string
	for _, d := range errs {
		for _, match := range missingVariable.FindAllStringSubmatch(d.Summary+" "+d.Detail, -1) {
			names = append(names, cmp.Or(match[1:]...))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Unsavable reports whether the backend refused to save a plan, as remote execution does.
func (p *Plan) Unsavable() bool {
	return p.Failed && slices.ContainsFunc(p.Diagnostics, func(d diag.Diagnostic) bool {
		return d.Says("Saving a generated plan is currently not supported", "Saved plans not allowed for workspaces with a VCS connection")
	})
}

// MissingMoves returns the ends of pending moves that the plan's targets left out.
func (p *Plan) MissingMoves() []addr.Addr {
	var ends []addr.Addr
	for _, d := range p.Diagnostics {
		if d.Summary != "Moved resource instances excluded by targeting" {
			continue
		}
		for _, match := range quotedTarget.FindAllStringSubmatch(d.Detail, -1) {
			if a, _, ok := addr.Cut(unescapeQuotes.Replace(match[1])); ok {
				ends = append(ends, a)
			}
		}
	}
	return ends
}

var (
	quotedTarget   = regexp.MustCompile(`-target="((?:[^"\\]|\\.)*)"`)
	unescapeQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)
