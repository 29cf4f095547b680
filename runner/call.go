package runner

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
	"tfstage/runner/internal/process"
)

// user returns the folder, flags and environment that each call is built from.
func (e *Engine) user() process.Call {
	env := slices.Concat(e.env, e.workspaceEnv())
	return process.Call{Folder: cmp.Or(e.copyFolder, e.Chdir), Flags: e.Flags, Env: env, Purpose: e.purpose}
}

func (e *Engine) style() output.Style {
	product := func() string {
		v, _ := e.Version() // it is asked only once a call has run, which reports the error
		return v.product()
	}
	return output.Style{Flags: e.Flags, Names: e.originalNames, Product: product}
}

// capture runs a subcommand to its end, and returns what it printed.
func (e *Engine) capture(ctx context.Context, name string, flags ...cmdline.Flags) (process.Captured, error) {
	return e.program.Capture(ctx, e.user().With(name, slices.Concat(flags...)))
}

// transcribeOnce runs a call, and sorts what it prints.
func (e *Engine) transcribeOnce(
	ctx context.Context, work process.Call, stdout output.Reader, emit func(printed.Line),
) (output.Transcript, error) {
	recorder := output.NewRecorder(stdout, emit)
	code, err := e.program.Run(ctx, work, process.Streams{Stdout: &recorder.Stdout, Stderr: &recorder.Stderr})
	if err != nil {
		return output.Transcript{}, err
	}
	version, err := e.Version()
	return recorder.Finish(work.Name, code, err == nil && version.Has(framedDiagnostics)), err
}

// eventsSuffix names the file for a plan's events, beside the plan.
const eventsSuffix = ".events"

func switchOn(name string) cmdline.Flag {
	return cmdline.Flag{Name: name, Value: "true", Words: []string{"-" + name}}
}

// planCall returns the plan that a request makes of the user's flags.
func planCall(user process.Call, request PlanRequest, out string) process.Call {
	flags := user.Flags.Without("").Lacking(cmdline.Owned | cmdline.ApplyOnly)
	// An address that does not parse stays, for the engine to reject in its own words.
	flags = slices.DeleteFunc(flags, func(flag cmdline.Flag) bool {
		_, err := addr.Parse(flag.Value)
		return flag.Name == "replace" && err == nil
	})
	if len(request.Targets) > 0 {
		flags = flags.Lacking(cmdline.Targeting).Without("compact-warnings")
		flags = append(flags, cmdline.AddressFlags("target", request.Targets)...)
	}
	flags = append(flags, cmdline.AddressFlags("target", request.MoreTargets)...)
	flags = append(flags, cmdline.AddressFlags("exclude", request.Excludes)...)
	if request.RefreshOnly {
		flags = append(flags.Without("destroy", "refresh", "minimal-refresh"), switchOn("refresh-only"))
	} else {
		flags = append(flags, cmdline.AddressFlags("replace", request.Replace)...)
	}
	if request.SkipRefresh {
		flags = append(flags.Without("minimal-refresh"), cmdline.NewFlag("refresh", "false"))
	}
	// The engine would empty the user's file at each call.
	if len(flags.Only("json-into")) > 0 {
		flags = append(flags.Without("json-into"), cmdline.NewFlag("json-into", out+eventsSuffix))
	}
	flags = append(flags, cmdline.NewFlag("input", "false"), cmdline.NewFlag("detailed-exitcode", "true"))
	if !request.Speculative {
		flags = append(flags, cmdline.NewFlag("out", out))
	}
	purpose := "the full plan"
	if request.narrows() {
		purpose = "a targeted plan"
	}
	return user.With("plan", flags).For(cmp.Or(user.Purpose, purpose))
}

// applyCall returns the apply of a saved plan. events asks for JSON even if the user did not.
func applyCall(user process.Call, version Version, p *Plan, events bool) process.Call {
	// Without -concise the engine says what it applied; the reader keeps those lines from the user.
	flags := user.Flags.Without("", "concise").Lacking(cmdline.Owned | cmdline.InPlan)
	if p.targeted {
		flags = flags.Without("compact-warnings")
	}
	// OpenTofu holds other sources of variables against the plan unless they are overruled again.
	if p.adopted && (!version.Tofu || !version.Has(varsAtApply)) {
		flags = slices.DeleteFunc(flags, func(flag cmdline.Flag) bool { return flag.FromPlan })
	}
	if !version.Has(varsAtApply) && (!p.adopted || version.Has(varsAtShow)) {
		flags = flags.Lacking(cmdline.Variables)
	}
	if events {
		flags = append(flags.Without("json", "json-into"), switchOn("json"))
	}
	return user.With("apply", slices.Concat(flags, cmdline.Flags{cmdline.NewFlag("input", "false")}, cmdline.Positional(p.File)))
}

// showCall returns show -json of a plan or a state file, or else of the current state.
func showCall(user process.Call, version Version, file string) process.Call {
	flags := cmdline.Flags{switchOn("json")}
	if version.Has(varsAtShow) {
		flags = append(flags, user.Flags.Having(cmdline.Variables)...)
	}
	if file != "" {
		flags = append(flags, cmdline.Positional(file)...)
	}
	purpose := "reading a plan's values"
	if file == "" || file == user.Flags.Value("state") {
		purpose = "reading the state"
	}
	// The wrapper scripts for GitHub Actions copy what the engine prints into the step's outputs.
	const stepOutputs = "GITHUB_OUTPUT="
	if slices.ContainsFunc(user.Env, func(entry string) bool { return strings.HasPrefix(entry, stepOutputs) && entry != stepOutputs }) {
		return user.With("show", flags, stepOutputs+os.DevNull).For(purpose)
	}
	return user.With("show", flags).For(purpose)
}
