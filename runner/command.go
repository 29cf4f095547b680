package runner

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
)

// command is one call of the engine, built but not started.
type command struct {
	name  string
	flags Flags
	env   []string // added to the run's environment
}

var (
	// ownedFlags are carried out by tfstage, or set by it for each command.
	// Colour is taken out afterwards, since only it marks where a diagnostic starts and ends.
	ownedFlags = []string{"", "auto-approve", "input", "out", "detailed-exitcode", "consolidate-errors", "no-color"}
	applyFlags = []string{"backup", "state-out", "suppress-forget-errors"}
	// planFlags are fixed in a saved plan.
	planFlags = slices.Concat(cmdline.Targeting, []string{"replace", "invoke", "destroy", "refresh", "refresh-only", "minimal-refresh", "generate-config-out", "module-depth"})
)

func switchOn(name string) Flag { return Flag{Name: name, Value: "true", Words: []string{"-" + name}} }

// planCommand returns the plan that a request makes of the user's flags.
func planCommand(user Flags, request PlanRequest, out string) command {
	// An address that does not parse stays, for the engine to reject in its own words.
	flags := slices.DeleteFunc(user.Without(ownedFlags...).Without(applyFlags...), func(flag Flag) bool {
		_, err := addr.Parse(flag.Value)
		return flag.Name == "replace" && err == nil
	})
	if len(request.Targets) > 0 {
		flags = flags.Without(cmdline.Targeting...).Without("compact-warnings", "generate-config-out")
		flags = append(flags, AddressFlags("target", request.Targets)...)
	}
	flags = append(flags, AddressFlags("replace", request.Replace)...)
	if request.SkipRefresh {
		flags = append(flags.Without("minimal-refresh"), NewFlag("refresh", "false"))
	}
	// The engine would empty the user's file at each call.
	if len(flags.Only("json-into")) > 0 {
		flags = append(flags.Without("json-into"), NewFlag("json-into", out+eventsSuffix))
	}
	flags = append(flags, NewFlag("input", "false"), NewFlag("detailed-exitcode", "true"))
	if request.Speculative {
		return command{name: "plan", flags: flags, env: []string{"TF_IN_AUTOMATION=1"}}
	}
	flags = append(flags, NewFlag("out", out))
	// In automation the engine leaves out the notice that shows its output to be whole.
	return command{name: "plan", flags: flags, env: []string{"TF_IN_AUTOMATION="}}
}

// applyCommand returns the apply of a saved plan. events asks for JSON even if the user did not.
func applyCommand(user Flags, version Version, p *Plan, events bool) command {
	// Without -concise the engine says what it applied; the reader keeps those lines from the user.
	c := command{name: "apply", flags: user.Without(ownedFlags...).Without(planFlags...).Without("concise")}
	if p.targeted {
		c.flags = c.flags.Without("compact-warnings")
	}
	// OpenTofu holds other sources of variables against the plan unless they are overruled again.
	if p.adopted && (!version.Tofu || !version.Has(varsAtApply)) {
		c.flags = slices.DeleteFunc(c.flags, func(flag Flag) bool { return flag.FromPlan })
	}
	if !version.Has(varsAtApply) && (!p.adopted || version.Has(varsAtShow)) {
		c.flags = c.flags.Without(cmdline.Variables...)
	}
	if events {
		c.flags = append(c.flags.Without("json", "json-into"), switchOn("json"))
	}
	c.flags = slices.Concat(c.flags, Flags{NewFlag("input", "false")}, Positional(p.File))
	return c
}

// showCommand returns show -json of a plan or a state file, or else of the current state.
func showCommand(user Flags, version Version, file string) command {
	c := command{name: "show", flags: Flags{switchOn("json")}}
	if version.Has(varsAtShow) {
		c.flags = append(c.flags, user.Only(cmdline.Variables...)...)
	}
	// The wrapper scripts for GitHub Actions copy what the engine prints into the step's outputs.
	if os.Getenv("GITHUB_OUTPUT") != "" {
		c.env = []string{"GITHUB_OUTPUT=" + os.DevNull}
	}
	if file != "" {
		c.flags = append(c.flags, Positional(file)...)
	}
	return c
}

// arguments returns the words of the command line and what is added to the environment.
// A flag that came from TF_CLI_ARGS goes back there, since anyone can read a command line.
func (c command) arguments() (words, env []string) {
	words, env = []string{c.name}, slices.Clone(c.env)
	var hidden []string
	for _, flag := range c.flags {
		if flag.FromEnvironment {
			hidden = append(hidden, flag.Words...)
		} else {
			words = append(words, flag.Words...)
		}
	}
	if len(hidden) > 0 {
		name := c.name
		if name == "state" || name == "providers" {
			name += "_" + words[1]
		}
		env = append(env, "TF_CLI_ARGS_"+name+"="+Positional(hidden...).String())
	}
	return words, env
}

// process returns the process for a command.
func (e *Engine) process(ctx context.Context, c command) (*exec.Cmd, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cmd := &exec.Cmd{Path: e.Path}
	program := Positional(e.Path)
	if e.Chdir != "" {
		version, err := e.Version()
		if err != nil {
			return nil, err
		}
		// The flag keeps path.cwd as it would be.
		if version.Has(chdirFlag) {
			program = append(program, NewFlag("chdir", e.Chdir))
		} else {
			cmd.Dir = e.Chdir
		}
	}
	words, env := c.arguments()
	cmd.Args, cmd.Env = slices.Concat(program.Words(), words), slices.Concat(e.env, env)
	if !fitsCommandLine(runtime.GOOS, cmd.Args) {
		return nil, &tooLongError{c}
	}
	if e.Trace != nil {
		e.Trace(slices.Concat(program, Positional(c.name), c.flags).String())
	}
	return cmd, nil
}

// windowsCommandLine is the most that Windows takes, in UTF-16 units.
const windowsCommandLine = 32_766

// fitsCommandLine checks the limit of Windows. Other systems tell theirs when a process is started.
func fitsCommandLine(system string, words []string) bool {
	length := 0
	for _, word := range words {
		const quotesAndSpace = 3
		length += len(utf16.Encode([]rune(word))) + strings.Count(word, `"`) + strings.Count(word, `\`) + quotesAndSpace
	}
	return system != "windows" || length <= windowsCommandLine
}

// tooLongError is a command that the system would not start.
type tooLongError struct{ command }

func (e *tooLongError) Error() string {
	return fmt.Sprintf("the %s has %d -target and -replace addresses, which makes its command line longer than this system allows; "+
		"build a part at a time with your own -target, and with -strategy=minimal", e.name, len(e.flags.Only("target", "replace")))
}
