package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tfstage/internal/model/diag"
	"tfstage/runner"
	"tfstage/stage"
)

// orRemotely returns result, unless it says that the backend cannot save plans.
func (s *session) orRemotely(ctx context.Context, result *stage.Result) (*stage.Result, error) {
	if result.Stop != nil && result.Stop.Remote {
		return s.runRemotely(ctx)
	}
	return result, nil
}

// runRemotely leaves the command to the engine, for a backend that cannot save
// plans. If that run is blocked, it prints the first stage for the user to run.
func (s *session) runRemotely(ctx context.Context) (*stage.Result, error) {
	if s.hasCheck() || s.explains {
		return nil, errors.New("this backend runs plans remotely and cannot save them, which -check and explain need; nothing was changed. " +
			"Use the service's own policy checks, or switch the workspace to local execution")
	}
	s.console.Tell(fmt.Sprintf("tfstage: this backend runs plans remotely, so the engine's own %s takes over.\n", s.command))
	code, found, err := s.engine.Attend(ctx, s.command, s.console.In, s.console.Out, s.console.Err)
	if err != nil {
		return nil, err
	}
	s.handedOver, s.exit = true, code
	result := &stage.Result{Outcome: stage.Converged, Started: s.started, Duration: time.Since(s.started)}
	if code == exitOK || code == exitChanges {
		return result, nil
	}
	s.exit, result.Outcome = exitFailed, stage.Failed
	if ctx.Err() != nil {
		result.Outcome = stage.Interrupted
	}
	result.Stop = &stage.Stop{Outcome: result.Outcome, Message: "the engine's own run did not succeed", Diagnostics: found}
	switch outlook := stage.ExplainErrors(ctx, s.options, diag.Errors(found)).Outlook; {
	case outlook == nil:
	case s.destroys():
		s.console.Tell("\ntfstage: refreshing is blocked. To destroy without it, run the same command with -refresh=false.\n")
	case len(outlook.Early) > 0:
		s.adviseTargets(outlook.Early[0])
	}
	return result, nil
}

func (s *session) adviseTargets(stageOne []stage.Target) {
	var targets runner.Flags
	for _, target := range stageOne {
		targets = append(targets, runner.NewFlag("target", target.Addr.String()))
	}
	flags := s.typed().Without("target", "target-file", "exclude", "exclude-file").Without(planOnlyFlags...)
	if !s.applies {
		flags = flags.Without("json")
	}
	s.console.Tell(fmt.Sprintf("\ntfstage: the plan is blocked, and this backend cannot be staged for you. Run this, then your command again:\n  %s\n",
		s.commandLine("apply", append(flags, targets...))))
	// Only an apply that got as far as planning shows that the workspace takes applies.
	if !s.applies {
		s.console.Tell(fmt.Sprintf("A workspace with a VCS connection refuses that. There, give one run this in the workspace's variable TF_CLI_ARGS_plan:\n  %s\n", targets))
	}
}
