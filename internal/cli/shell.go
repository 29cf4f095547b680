package cli

import (
	"context"
	"fmt"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

// shellHook returns the function that runs commands in shell, or nil if there are none.
// skip, if set, names those that a stage does without.
func shellHook(shell runner.Shell, commands []string, skip func(stage int, command string) bool) func(context.Context, []byte) error {
	if len(commands) == 0 {
		return nil
	}
	return func(ctx context.Context, plan []byte) error {
		about, call := record.StageIn(ctx), shell
		call.Input, call.Env = plan, []string{fmt.Sprint("TFSTAGE_STAGE_NUMBER=", about.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !about.Early)}
		for _, command := range commands {
			if skip != nil && skip(about.Number, command) {
				continue
			}
			call.Command = command
			if err := call.Run(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// sawPreview reports whether a -check-preview ran when this stage was saved. It saw the same preview then, with more of its values.
func (inv Invocation) sawPreview(stage int, command string) bool {
	return stage == inv.savedStage && has(inv.kept, "check-preview", command)
}
