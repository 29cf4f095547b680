package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/stage/step"
)

// runRemotely leaves the command to the engine, for a backend that cannot save
// plans. If that run is blocked, it prints the first stage for the user to run.
func runRemotely(ctx context.Context, inv Invocation, engine *runner.Engine, options stage.Options, console *ui.Console, started time.Time) (ending, error) {
	if inv.needsStages() {
		return ending{}, errors.New("this backend runs plans remotely and cannot save them, which -check, declared stages and explain need; nothing was changed. " +
			"Use the service's own policy checks, or switch the workspace to local execution")
	}
	console.Tell(fmt.Sprintf("tfstage: this backend runs plans remotely, so a plain %s takes over.\n", inv.Command))
	resume := console.Yield() // the engine may ask its own question
	code, found, err := engine.Attend(ctx, inv.Command, console.In, console.Out, console.Err)
	resume()
	if err != nil {
		return ending{}, err
	}
	result := &stage.Result{Outcome: stop.Converged, Started: started, Duration: time.Since(started)}
	if code == exitOK || code == exitChanges {
		return ending{result: result, code: code, remote: true}, nil
	}
	result.Outcome = stop.Failed
	if ctx.Err() != nil {
		result.Outcome = stop.Interrupted
	}
	result.Stop = &stop.Error{Outcome: result.Outcome, Message: "the remote run did not succeed", Diagnostics: found}
	console.Tell(remoteAdvice(inv, stage.ExplainErrors(ctx, options, diag.Errors(found)).Preview))
	return ending{result: result, code: exitFailed, remote: true}, nil
}

// remoteAdvice returns how to get past the blockers by hand, if there are any.
func remoteAdvice(inv Invocation, blocked *step.Preview) string {
	switch {
	case blocked != nil && inv.Flags.Bool("destroy", false):
		return "\ntfstage: refreshing is blocked. To destroy without it, run the same command with -refresh=false.\n"
	case blocked == nil || len(blocked.Stages) == 0:
		return ""
	}
	first := list.Map(blocked.Stages[0].Targets, func(t record.Target) addr.Addr { return t.Addr })
	targets, flags := cmdline.AddressFlags("target", first), inv.typed.Lacking(cmdline.Targeting|cmdline.PlanOnly)
	var viaVariable string
	// Only an apply that got as far as planning shows that the workspace takes applies.
	if !applies(inv.Command) {
		flags = flags.Without("json")
		viaVariable = fmt.Sprintf("A workspace with a VCS connection refuses that. There, give one run this in the workspace's variable TF_CLI_ARGS_plan:\n  %s\n", targets)
	}
	return fmt.Sprintf("\ntfstage: the plan is blocked, and this backend cannot be staged for you. Run this, then your command again:\n  %s\n%s",
		inv.commandLine("apply", append(flags, targets...)), viaVariable)
}
