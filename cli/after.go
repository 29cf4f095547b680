package cli

import (
	"context"
	"errors"
	"fmt"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

// afterHook returns the function that runs a declared stage's command.
// Its variables let the command read the outputs from any folder.
func afterHook(shell runner.Shell, dir string) func(context.Context, record.Stage, string) error {
	return func(ctx context.Context, about record.Stage, command string) error {
		variables, remove, err := shell.Engine.ForCommand()
		if err != nil {
			return err
		}
		shell.Dir, shell.Command, shell.Env = dir, command, append(stageVariables(about), variables...)
		return errors.Join(shell.Run(ctx, fmt.Sprint("the command after stage ", about.Number)), remove())
	}
}
