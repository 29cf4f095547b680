package cli

import (
	"context"
	"strconv"
	"time"

	"tfstage/cli/ui"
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
