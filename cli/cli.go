// Package cli is the command line. Parse turns it into an Invocation, once,
// and each command is a function from that to an exit code.
package cli

import (
	"errors"
	"fmt"
	"os"

	"tfstage/cli/ui"
	"tfstage/internal/model/bug"
	"tfstage/state"
)

// The exit codes.
const (
	exitOK         = 0
	exitFailed     = 1
	exitChanges    = 2 // only for plan -detailed-exitcode
	exitMoreStages = 3
)

// Main runs tfstage with the process's arguments and returns its exit code.
func Main(args []string) int {
	defer bug.Exit()
	code, err := exitFailed, abortOnCrash()
	if err == nil {
		code, err = run(args, os.LookupEnv, ui.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	}
	if err != nil {
		_ = ui.WriteText(os.Stderr, fmt.Sprintf("tfstage: %s\n", err)) // there is nowhere left to report this
		return exitFailed
	}
	return code
}

// run returns the exit code, which means nothing after an error.
func run(args []string, env Environment, streams ui.Streams) (code int, err error) {
	inv, malformed := Parse(args, env)
	if out := pathOf(inv, "out"); inv.Command == "plan" && out != "" && !inv.Help {
		var abandon func() error
		if abandon, err = state.WithdrawPlan(out); err != nil {
			return exitFailed, errors.Join(malformed, err)
		}
		code = exitFailed // as a panic leaves it
		defer func() {
			if code == exitFailed || err != nil {
				err = errors.Join(err, abandon())
			}
		}()
	}
	switch {
	case malformed != nil:
		return exitFailed, malformed
	case inv.Help:
		return exitOK, runHelp(inv, streams)
	case plans(inv.Command):
		return runPlanning(inv, streams)
	case inv.Command == "history":
		return exitOK, runHistory(inv, streams)
	case inv.Command == "completion":
		return exitOK, runCompletion(inv, streams)
	case inv.Command == "version":
		return exitOK, runVersion(inv, streams)
	case inv.Command == "validate":
		return runValidate(inv, streams)
	case inv.Command == "import":
		return runImport(inv, streams)
	case inv.Command == "show":
		return runShow(inv, streams)
	}
	return handOver(inv)
}
