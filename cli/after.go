package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

// afterHook returns the function that runs a declared stage's command.
// Its variables let the command read the outputs from any folder.
func afterHook(shell runner.Shell, dir string) func(context.Context, record.Stage, string) error {
	return func(ctx context.Context, about record.Stage, command string) error {
		program, err := filepath.Abs(shell.Engine.Path)
		if err != nil {
			return err
		}
		root, err := filepath.Abs(shell.Engine.Dir())
		if err != nil {
			return err
		}
		shell.Dir, shell.Command = dir, command
		shell.Env = append(stageVariables(about), "TFSTAGE_ENGINE="+program, "TFSTAGE_ROOT="+root)
		return shell.Run(ctx, fmt.Sprint("the command after stage ", about.Number))
	}
}
