package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage"
)

// loopOptions gives the settings their meaning for the loop.
func loopOptions(inv Invocation, engine *runner.Engine, console *ui.Console, display ui.Display) stage.Options {
	s, flags, workspace := inv.Settings, engine.Flags, engine.Folder().Workspace
	prompter := &ui.Prompter{
		Console: console, Display: display, AutoApprove: flags.Bool("auto-approve", false), Input: inv.takesInput(),
		Destroy: flags.Bool("destroy", false), RefreshOnly: flags.Bool("refresh-only", false), Workspace: workspace,
	}
	patience, _ := time.ParseDuration(flags.Value("lock-timeout")) // the engine reports a bad one
	// The error stream keeps -json valid.
	shell := runner.Shell{Output: console.Err, Engine: engine}
	options := stage.Options{
		Mode: engine.Mode(), Chdir: inv.Chdir,
		Engine: engine, Store: openStore(inv, workspace), Approver: prompter, Events: display.Event,
		LockTimeout: patience, Asks: !prompter.AutoApprove, Attended: console.Interactive() && !prompter.AutoApprove,
		// For a saved plan, the progress bar has to be told how much there is to do.
		Detailed:    s.Report != "" || s.Summary != "" || inv.Flags.Value("") != "" && console.DrawsProgress(),
		CommandLine: inv.commandLineRecord(engine.Addresses),

		AllowEarlyDestroy: s.AllowEarlyDestroy,
		Continue:          s.Continue,
		Strategy:          s.Strategy,
		First:             s.First,
		Stages:            inv.file.stages,
		After:             afterHook(shell, inv.file.dir()),
		MaxStages:         s.MaxStages,
		TrialPlan:         s.TrialPlan,
		UntilEmpty:        s.UntilEmpty,
		Check:             shellHook(shell, inv.commandsOf("check", s.Checks), nil),
		CheckPreview:      shellHook(shell, inv.commandsOf("check-preview", s.PreviewChecks), inv.sawPreview),
	}
	if between := shellHook(shell, inv.commandsOf("between", s.Between), nil); between != nil {
		options.Between = func(ctx context.Context) error { return between(ctx, nil) }
	}
	return options
}

// takesInput reports whether tfstage may ask questions.
func (inv Invocation) takesInput() bool {
	byDefault, unset := strconv.ParseBool(inv.env.get("TF_INPUT"))
	forPeople := inv.format() == ui.AsText
	return inv.Flags.Bool("input", true) && (byDefault || unset != nil) && forPeople
}

func (inv Invocation) format() ui.Format {
	switch {
	case inv.Flags.Bool("json", false):
		return ui.AsJSON
	case inv.Command == "explain":
		return inv.Settings.Format
	}
	return ui.AsText
}

// needsStages reports whether the command cannot be left to the engine, since that would skip something that was asked for.
func (inv Invocation) needsStages() bool {
	return len(inv.Settings.Checks)+len(inv.Settings.PreviewChecks)+len(inv.file.stages) > 0 || inv.Command == "explain" || inv.unreadable != nil
}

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
