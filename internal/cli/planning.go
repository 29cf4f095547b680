package cli

import (
	"context"

	urfave "github.com/urfave/cli/v2"

	"tfstage/runner"
	"tfstage/stage"
)

var planOnlyFlags = []string{"out", "detailed-exitcode", "generate-config-out"}

func (inv *invocation) runApply(c *urfave.Context) error {
	return inv.runPlanning(c, planning{rejects: planOnlyFlags, applies: true, work: apply, exitCode: applyExitCode})
}

func (inv *invocation) runDestroy(c *urfave.Context) error {
	if !inv.namesFolder() {
		inv.flags = append(runner.ParseFlags([]string{"-destroy"}, nil), inv.flags...)
	}
	return inv.runPlanning(c, planning{rejects: append([]string{""}, planOnlyFlags...), applies: true, work: apply, exitCode: applyExitCode})
}

func apply(ctx context.Context, s *session) (*stage.Result, error) {
	if saved := s.pathOf(""); saved != "" {
		// The progress bar has to know how much there is to do.
		s.options.Detailed = s.options.Detailed || s.console.DrawsProgress()
		return stage.ApplySaved(ctx, s.options, saved), nil
	}
	return s.orRemotely(ctx, stage.Apply(ctx, s.options))
}

func applyExitCode(_ *session, r *stage.Result) int {
	if r.Outcome == stage.Incomplete {
		return exitMoreStages
	}
	return exitOK
}

func (inv *invocation) runPlan(c *urfave.Context) error {
	return inv.runPlanning(c, planning{rejects: []string{"", "auto-approve"}, work: plan, exitCode: planExitCode})
}

func plan(ctx context.Context, s *session) (*stage.Result, error) {
	return s.orRemotely(ctx, stage.Plan(ctx, s.options, s.pathOf("out")))
}

func planExitCode(s *session, r *stage.Result) int {
	switch {
	case s.flags.Bool("detailed-exitcode", false) && len(r.Stages) > 0 && r.Stages[0].Plan.HasChanges:
		return exitChanges
	case r.Outcome == stage.Incomplete && s.flags.Value("out") == "":
		return exitMoreStages
	}
	return exitOK
}
