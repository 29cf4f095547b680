package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

// shellCommand is a command with the folder that it starts from.
type shellCommand struct{ dir, text string }

// commandsOf returns the commands of a flag. Those of the settings file start from its folder.
func (inv Invocation) commandsOf(name string, texts []string) (commands []shellCommand) {
	f := flagNamed(name)
	others := f.merged(inv.layersOf(f).withoutFile())
	for _, text := range texts {
		if slices.Contains(inv.file.values[name], text) && (f.merge != nil || len(others) == 0) {
			commands = append(commands, shellCommand{inv.file.dir(), text})
		}
		if slices.Contains(others, text) {
			commands = append(commands, shellCommand{".", text})
		}
	}
	return slices.Compact(commands)
}

// shellHook returns the function that runs commands in shell, or nil if there are none.
// skip, if set, names those that a stage does without.
func shellHook(shell runner.Shell, commands []shellCommand, skip func(stage int, command string) bool) func(context.Context, []byte) error {
	if len(commands) == 0 {
		return nil
	}
	return func(ctx context.Context, plan []byte) error {
		about, call := record.StageIn(ctx), shell
		call.Input, call.Env = plan, append(stageVariables(about), shell.Env...)
		for _, command := range commands {
			if skip != nil && skip(about.Number, command.text) {
				continue
			}
			call.Dir, call.Command = command.dir, command.text
			if err := call.Run(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func stageVariables(s record.Stage) []string {
	name := ""
	if s.Declared != nil {
		name = s.Declared.Name
	}
	return []string{fmt.Sprint("TFSTAGE_STAGE_NUMBER=", s.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !s.Early), "TFSTAGE_STAGE_NAME=" + name}
}

// afterHook returns the function that runs a declared stage's command. Its variables let that read the outputs from any folder.
func afterHook(shell runner.Shell, dir string) func(context.Context, string) error {
	return func(ctx context.Context, command string) error {
		program, err := filepath.Abs(shell.Engine.Path)
		if err != nil {
			return err
		}
		root, err := filepath.Abs(shell.Engine.Dir())
		if err != nil {
			return err
		}
		shell.Env = []string{"TFSTAGE_ENGINE=" + program, "TFSTAGE_ROOT=" + root}
		return shellHook(shell, []shellCommand{{dir, command}}, nil)(ctx, nil)
	}
}

// sawPreview reports whether a -check-preview ran when this stage was saved. It saw the same preview then, with more of its values.
// The review binds the settings file, so that file's checks ran too.
func (inv Invocation) sawPreview(stage int, command string) bool {
	return stage == inv.savedStage && (has(inv.kept, "check-preview", command) || slices.Contains(inv.file.values["check-preview"], command))
}
