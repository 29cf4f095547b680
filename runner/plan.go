package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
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

// PlanRequest is how one plan differs from what the user asked for.
type PlanRequest struct {
	// Targets, if any, take the place of the user's -target and -exclude.
	Targets []addr.Addr
	// MoreTargets go with the user's own -target.
	MoreTargets []addr.Addr
	// Within lets the plan leave out the rest of the stack. Such a plan is not to be applied.
	Within []addr.Addr
	// Excludes go with the user's own -exclude.
	Excludes []addr.Addr
	// Replace takes the place of the user's -replace.
	Replace     []addr.Addr
	SkipRefresh bool
	// RefreshOnly asks for a plan that changes no object, whatever the user's flags say of refreshing.
	RefreshOnly bool
	// Overlay, if it has files, is planned with the configuration. That plan can be applied like any other.
	Overlay inputs.Overlay
	// Speculative says that the plan is only to be looked at. A service then gets no run that could be confirmed.
	Speculative bool
}

func (r PlanRequest) narrows() bool { return len(r.Targets)+len(r.Excludes) > 0 }

// Plan is the outcome of planning.
type Plan struct {
	File       string // empty if the engine saved nothing
	Remote     bool   // the file only points at a run of a service
	Failed     bool
	HasChanges bool
	Rendering  string // the engine's own; of a failed plan it is partial
	// Counts, Outline and OnlyCreates are read from the rendering, which ids can
	// write into. They are to be relied on only where there is no plan JSON.
	Counts      plan.Counts
	Outline     []*plan.Change
	OnlyCreates bool
	// Defers and Replaces are read from it too: it puts off a read, and it replaces an object.
	Defers, Replaces bool
	Diagnostics      []diag.Diagnostic
	Caused           []diag.Diagnostic // warnings about tfstage's own targets
	// StateChanged is set when someone else has written the state since the Engine's last plan.
	// An Encrypted plan does not tell.
	StateChanged, Encrypted bool
	Markers                 plan.Markers // of the state that it starts from
	FromNothing             bool         // that state is known to be empty
	SameReads               []addr.Addr  // the data sources that are known to have given their stored results

	targeted   bool
	adopted    bool
	unwritable bool         // it has failed since its overlay could not be written
	shown      []byte       // its JSON, once it has been asked for
	values     *plan.Plan   // that JSON, decoded
	noJSON     *plan.NoJSON // why there is none
}

// Plan makes a saved plan. A plan that fails is a result and not an error.
func (e *Engine) Plan(ctx context.Context, request PlanRequest, emit func(printed.Line)) (*Plan, error) {
	request.Speculative = request.Speculative && e.maySpeculate()
	if len(request.Targets) > 0 && !request.Speculative {
		if refusal, err := e.refusalToApply(ctx); refusal != nil || err != nil {
			return &Plan{Failed: true, Diagnostics: refusal}, err
		}
	}
	generated := e.Flags.Value("generate-config-out")
	generates := generated != "" && !process.Exists(e.Resolve(generated))
	wasPinned := e.pinned()
	emit = e.style().Restoring(emit)
	p, t, err := e.planOverlaid(ctx, request, emit)
	if err != nil {
		return nil, err
	}
	if request.Speculative && !t.Remote {
		// Nothing tells the execution mode beforehand, and a local plan has to be saved to be read.
		e.runsLocally = true
		if generates {
			os.Remove(e.Resolve(generated)) // the engine writes it again, and says so if it is still there
		}
		return e.Plan(ctx, request, emit)
	}
	ended := p.File != "" && (p.Failed || !p.HasChanges)
	e.runs.Last = t.RunAddress
	e.runs.Note(t.RunAddress, !request.Speculative && !ended)
	if !wasPinned && e.pinned() {
		return e.Plan(ctx, request, emit) // the engine may have started after the other workspace was selected
	}
	whole := !p.Failed && !p.targeted && len(e.Mode().Targets) == 0 && e.Mode().Converges()
	if err := e.readPrior(ctx, p, whole && !strings.Contains(p.Rendering, addr.MarkerPrefix)); err != nil {
		return p, err
	}
	if !p.Failed && !t.Remote {
		if err := e.events.AddFile(p.File + eventsSuffix); err != nil {
			return p, err
		}
	}
	// A full disk may be behind a failure, and lost output behind a success.
	switch {
	case p.Failed && (p.File == "" || len(diag.Errors(p.Diagnostics)) == 0):
		err = e.scratch.Probe()
	case p.HasChanges && !t.Whole:
		err = e.checkRendering(ctx, p, t)
	}
	switch {
	case err == nil && t.Remote:
		err = e.finishRemotePlan(ctx, p, emit)
	case err == nil && request.RefreshOnly && !p.Failed:
		err = e.countMoves(ctx, p)
	}
	return p, err
}

// countMoves settles HasChanges for a refresh-only plan. The engine calls one that only moves empty, and yet applies it.
func (e *Engine) countMoves(ctx context.Context, p *Plan) error {
	values, err := e.decode(ctx, p)
	if err == nil {
		p.HasChanges = slices.ContainsFunc(values.Drift, (*plan.Change).Moves)
	}
	return err
}

// mostWithin keeps a command line short enough for any system.
const mostWithin = 300

// plan returns what the engine printed and saved.
func (e *Engine) plan(
	ctx context.Context, request PlanRequest, emit func(printed.Line),
) (*Plan, output.Transcript, error) {
	if len(request.Within) == 0 || len(request.Within) > mostWithin || request.narrows() || e.Mode().Targeted() {
		return e.planOnce(ctx, request, emit)
	}
	request.Targets = request.Within
	p, t, err := e.planOnce(ctx, request, emit)
	if err != nil || len(p.MissingMoves()) == 0 {
		return p, t, err
	}
	// The engine has stopped before it read anything.
	request.Targets = slices.Concat(request.Within, list.Map(p.MissingMoves(), addr.Addr.AllInstances))
	return e.planOnce(ctx, request, emit)
}

func (e *Engine) planOnce(
	ctx context.Context, request PlanRequest, emit func(printed.Line),
) (*Plan, output.Transcript, error) {
	text := func() *output.Human {
		quiet := e.Flags.Bool("concise", false)
		return &output.Human{Emit: emit, Quiet: quiet, Unsaved: request.Speculative, Private: e.scratch.Name()}
	}
	// Text gives the engine's own rendering without a show, which takes seconds with a large provider.
	stdout := func() output.Reader {
		if e.Flags.Bool("json", false) {
			return remote.OrRemote(&output.Machine{Emit: emit, Announced: e.announced}, text(), true)
		}
		return remote.OrRemote(text(), text(), false)
	}
	file := e.scratch.File("tfplan")
	user := e.user()
	// The engine writes over no file. Until it has written that one, OpenTofu needs the flag even with targets.
	if request.narrows() && process.Exists(e.Resolve(e.Flags.Value("generate-config-out"))) {
		user.Flags = user.Flags.Without("generate-config-out")
	}
	t, err := e.transcribe(ctx, planCall(user, request, file), stdout, emit)
	if err == nil && request.Speculative && t.RunAddress != "" {
		file, err = e.bookmark(t.RunAddress)
	}
	if err != nil {
		return nil, t, err
	}
	p := &Plan{Failed: t.Failed, Rendering: e.style().Restore(t.Body), Counts: t.Counts, Outline: t.Outline}
	p.targeted, p.Defers, p.Replaces = request.narrows(), t.Defers, t.Replaces
	if process.Exists(file) {
		p.File, p.Remote = file, remote.IsBookmark(file)
	}
	p.OnlyCreates = !t.NotOnlyCreates && len(t.Outline) > 0 && t.Counts == plan.Counts{Add: len(t.Outline)}
	p.Diagnostics, p.Caused = e.style().Sort(t.Diagnostics, p.targeted, p.targeted)
	// A wrapper script can turn the exit code 2 into 0, so the text has to agree with a 0.
	p.HasChanges = !p.Failed && (t.Code == output.ExitChanges || !t.SaysNoChanges)
	return p, t, nil
}

var errOutputLost = errors.New("part of the plan's output was lost, so the plan cannot be shown whole and nothing in it was applied; " +
	"if a script wraps terraform or tofu, make it pass on all that is printed, or name the program itself with -engine")

// checkRendering compares a rendering that lacks its usual end with the plan's JSON, and settles HasChanges.
func (e *Engine) checkRendering(ctx context.Context, p *Plan, t output.Transcript) error {
	version, err := e.Version()
	if err != nil {
		return err
	}
	tallied := p.Counts != plan.Counts{}
	values, err := e.decode(ctx, p)
	switch {
	case err != nil && p.noJSON == nil:
		return err
	case values == nil && !tallied && diag.Blank(p.Rendering):
		return errOutputLost
	case values == nil:
		return nil
	}
	p.HasChanges = t.Code == output.ExitChanges || changesAnything(values, e.Flags, version)
	shown := diag.Plain(p.Rendering)
	if p.HasChanges && (diag.Blank(shown) || e.Flags.Bool("json", false) && !t.Remote) {
		return errOutputLost
	}
	for _, change := range values.Pending() {
		// The tally comes after the last change, and leaves out only what is forgotten.
		if !strings.Contains(shown, change.Addr.String()) || !tallied && change.Action() != plan.Forget && !change.IsHelper() {
			return errOutputLost
		}
	}
	return nil
}

// changesAnything reports whether applying a plan needs approval.
func changesAnything(values *plan.Plan, flags cmdline.Flags, version Version) bool {
	switch {
	case values.OutputsChange && version.Has(outputDiffs), len(values.Invocations) > 0:
		return true
	case flags.Bool("refresh-only", false) && len(values.Drifted) > 0:
		return true
	}
	return slices.ContainsFunc(values.Changes, func(c *plan.Change) bool { return c.Acts() || c.Pending() })
}

var missingVariable = regexp.MustCompile(`input variable "([^"]+)" is not set|from user for variable (?:var\.)?"?([\w-]+)|^Required variable not set: (\S+)`)

// MissingVariables returns the required variables that the plan lacked.
func (p *Plan) MissingVariables() []string { return MissingVariables(diag.Errors(p.Diagnostics)) }

// MissingVariables returns the required variables that some errors name.
func MissingVariables(errs []diag.Diagnostic) []string {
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
	return p.Failed && diag.AnySays(p.Diagnostics, "Saving a generated plan is currently not supported",
		"Saved plans not allowed for workspaces with a VCS connection")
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
