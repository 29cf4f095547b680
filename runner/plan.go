package runner

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
)

// PlanRequest is how one plan differs from what the user asked for.
type PlanRequest struct {
	// Targets, if any, take the place of the user's -target and -exclude.
	Targets []addr.Addr
	// Replace takes the place of the user's -replace.
	Replace     []addr.Addr
	SkipRefresh bool
}

// Plan is the outcome of planning.
type Plan struct {
	File       string // empty if the engine saved nothing
	Failed     bool
	HasChanges bool
	Rendering  string // the engine's own; of a failed plan it is partial
	Counts     Counts
	// Outline is the changes as far as the rendering tells them. It is complete
	// if OnlyCreates is set, and on Terraform 0.11.
	Outline     []*plan.Change
	OnlyCreates bool
	Diagnostics []diag.Diagnostic
	Caused      []diag.Diagnostic // warnings about tfstage's own targets

	targeted bool
	adopted  bool
}

var (
	// ownedFlags are carried out by tfstage, or set by it for each command.
	ownedFlags = []string{"", "auto-approve", "input", "out", "detailed-exitcode", "consolidate-errors"}
	applyFlags = []string{"backup", "state-out"}
	// planFlags are fixed in a saved plan.
	planFlags = slices.Concat(boundFlags, []string{"replace", "invoke", "destroy", "refresh", "refresh-only", "generate-config-out", "module-depth"})
)

// Plan makes a saved plan. A plan that fails is a result and not an error.
func (e *Engine) Plan(ctx context.Context, request PlanRequest, emit func(Line)) (*Plan, error) {
	flags := slices.DeleteFunc(e.Flags.Without(ownedFlags...).Without(applyFlags...), func(flag Flag) bool {
		_, err := addr.Parse(flag.Value)
		return flag.Name == "replace" && err == nil
	})
	p := &Plan{File: e.scratch.file("tfplan"), targeted: len(request.Targets) > 0}
	if p.targeted {
		flags = append(flags.Without(boundFlags...).Without("compact-warnings", "generate-config-out"), AddressFlags("target", request.Targets)...)
	}
	if flags = append(flags, AddressFlags("replace", request.Replace)...); request.SkipRefresh {
		flags = append(flags, NewFlag("refresh", "false"))
	}
	flags = append(flags, NewFlag("input", "false"), NewFlag("detailed-exitcode", "true"), NewFlag("out", p.File))
	code, t, err := e.transcribe(ctx, "plan", flags, false, emit)
	if err != nil {
		return nil, err
	}
	p.Failed, p.Rendering, p.Counts, p.Outline = code != 0 && code != 2, t.body, t.counts, t.outline
	// A refresh-only plan can exit 0 with drift to record, and the engine asks about that.
	p.HasChanges = code == 2 || e.Flags.Bool("refresh-only", false) && !strings.Contains(t.body, "No changes.")
	p.OnlyCreates = !t.intricate && len(t.outline) > 0 && t.counts == Counts{Add: len(t.outline)}
	p.Diagnostics, p.Caused = e.sortDiagnostics(t.diagnostics, p.targeted)
	if !exists(p.File) {
		p.File = ""
	}
	if p.Failed && (p.File == "" || len(diag.Errors(p.Diagnostics)) == 0) {
		return p, e.scratch.probe()
	}
	return p, nil
}

func (e *Engine) sortDiagnostics(all []diag.Diagnostic, targeted bool) (kept, caused []diag.Diagnostic) {
	if !targeted {
		return all, nil
	}
	return withoutTargeting(all, e.Flags.Bool("compact-warnings", false) && !e.Flags.Bool("json", false))
}

func (e *Engine) transcribe(ctx context.Context, command string, flags Flags, replanned bool, emit func(Line)) (int, transcript, error) {
	var stdout reader = &humanReader{emit: emit, applying: command == "apply", quiet: e.Flags.Bool("concise", false)}
	if e.Flags.Bool("json", false) {
		stdout = &machineReader{emit: emit, applying: command == "apply", replanned: replanned, announced: &e.announced}
	}
	stderr := &stderrReader{emit: emit}
	code, err := e.run(ctx, command, flags, streams{stdout: &lineWriter{line: stdout.line}, stderr: &lineWriter{line: stderr.line}})
	t := stdout.finish()
	t.diagnostics = append(t.diagnostics, stderr.finish()...)
	if code < 0 {
		summary := fmt.Sprintf("the engine's %s was ended by a signal", command)
		t.diagnostics = append(t.diagnostics, diag.Diagnostic{Summary: summary})
	}
	return code, t, err
}

var missingVariable = regexp.MustCompile(`input variable "([^"]+)" is not set|from user for variable (?:var\.)?"?([\w-]+)|^Required variable not set: (\S+)`)

// MissingVariables returns the required variables that the plan lacked.
func (p *Plan) MissingVariables() []string {
	var names []string
	for _, d := range diag.Errors(p.Diagnostics) {
		if match := missingVariable.FindStringSubmatch(d.Summary + " " + d.Detail); match != nil {
			names = append(names, match[1]+match[2]+match[3])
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
