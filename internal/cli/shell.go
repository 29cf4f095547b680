package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

var commandFlags = []string{"check", "check-preview", "between"}

// commands returns what a flag runs. Of -between, the last counts. Checks add up,
// and an empty one takes back those before it, but not a saved plan's.
func (inv *invocation) commands(flag string) []string {
	given, kept := runner.Flags{runner.NewFlag(flag, os.Getenv(twin(flag)[0]))}, inv.kept.Only(flag)
	if flag == "between" {
		given, kept = runner.Flags{runner.NewFlag(flag, slices.Concat(given, kept, inv.own).Value(flag))}, nil
	} else {
		given = append(given, inv.own.Only(flag)...)
	}
	for _, f := range slices.Backward(given) {
		if f.Value == "" {
			break
		}
		kept = slices.Insert(kept, len(inv.kept.Only(flag).Without("between")), f)
	}
	var commands []string
	for _, f := range kept {
		if f.Value != "" && !slices.Contains(commands, f.Value) {
			commands = append(commands, f.Value)
		}
	}
	return commands
}

// check returns the function that runs the commands of a flag, or nil.
// They print to the error stream, which keeps -json valid.
func (s *session) check(flag string) func(context.Context, []byte) error {
	commands := s.commands(flag)
	if len(commands) == 0 {
		return nil
	}
	return func(ctx context.Context, plan []byte) error {
		about := record.StageIn(ctx)
		for _, command := range commands {
			// At the plan it saw the same preview, and with more of its values.
			if flag == "check-preview" && about.Number == s.savedStage && has(s.kept, flag, command) {
				continue
			}
			shell := runner.Shell{
				Command: command, Input: plan, Output: s.console.Err, Force: s.force,
				Env: []string{fmt.Sprint("TFSTAGE_STAGE_NUMBER=", about.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !about.Early)},
			}
			if err := shell.Run(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// between returns the function that runs the command of -between, or nil.
func (s *session) between() func(context.Context) error {
	run := s.check("between")
	if run == nil {
		return nil
	}
	return func(ctx context.Context) error { return run(ctx, nil) }
}

// hasCheck reports whether the user wants plans checked, which rules out leaving the run to the engine.
func (inv *invocation) hasCheck() bool {
	return len(inv.commands("check"))+len(inv.commands("check-preview")) > 0
}
