package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage"
)

// loopOptions gives the settings their meaning for the loop.
func loopOptions(inv Invocation, engine *runner.Engine, prompter *ui.Prompter, details *ui.Details) stage.Options {
	console, display := prompter.Console, prompter.Display
	s, flags, workspace := inv.Settings, engine.Flags, engine.Folder().Workspace
	patience, _ := time.ParseDuration(flags.Value("lock-timeout")) // the engine reports a bad one
	maxStages, _ := strconv.Atoi(s.Value("max-stages"))            // withSettings has checked these two
	first, _ := parseAddresses(strings.Join(s.Values("first"), ","))
	hasRecords := s.Value("report") != "" || s.Value("summary") != ""
	// The error stream keeps -json valid.
	shell := runner.Shell{Output: console.Err, Begin: console.BeginCommand, Engine: engine}
	store := openStore(inv, workspace)
	store.Begin = console.Begin
	options := stage.Options{
		Mode: engine.Mode(), Chdir: inv.Chdir,
		Engine: engine, Store: store, Approver: prompter, Events: display.Event,
		LockTimeout: patience, Asks: !prompter.AutoApprove, Attended: console.Interactive() && !prompter.AutoApprove,
		// For a saved plan, the progress bar has to be told how much there is to do.
		Detailed:    hasRecords || inv.Flags.Value("") != "" && console.DrawsProgress(),
		CommandLine: inv.commandLineRecord(engine.Addresses),

		AllowEarlyDestroy: s.Bool("allow-early-destroy", false),
		Continue:          s.Bool("continue", false),
		Strategy:          stage.Strategy(s.Value("strategy")),
		First:             first,
		Stages:            inv.file.stages,
		After:             afterHook(shell, inv.file.dir()),
		MaxStages:         maxStages,
		FailIfRefused:     s.Bool("fail-if-refused", false),
		UntilEmpty:        s.Bool("until-empty", false),
		Check:             inv.hook("check", shell, details),
		CheckPreview:      inv.hook("check-preview", shell, details),
	}
	if !flags.Bool("json", false) && !flags.Bool("show-sensitive", false) {
		options.Render = ui.Rendered
	}
	if s.Value("trial-plan") != "" {
		options.TrialPlan = new(s.Bool("trial-plan", false))
	}
	if between := inv.hook("between", shell, nil); between != nil {
		options.Between = func(ctx context.Context, about record.Stage) error { return between(ctx, about, nil) }
	}
	return options
}

func newPrompter(inv Invocation, engine *runner.Engine, console *ui.Console, display ui.Display) *ui.Prompter {
	flags := engine.Flags
	return &ui.Prompter{
		Console: console, Display: display, AutoApprove: flags.Bool("auto-approve", false), Input: inv.takesInput(),
		Destroy: flags.Bool("destroy", false), RefreshOnly: flags.Bool("refresh-only", false),
		Workspace: engine.Folder().Workspace,
	}
}

// takesInput reports whether tfstage may ask questions.
func (inv Invocation) takesInput() bool {
	byDefault, unset := strconv.ParseBool(inv.env.get("TF_INPUT"))
	forPeople := inv.format() == ui.AsText
	return inv.Flags.Bool("input", true) && (byDefault || unset != nil) && forPeople
}

func (inv Invocation) format() ui.Format {
	if inv.Flags.Bool("json", false) {
		return ui.AsJSON
	}
	return cmp.Or(ui.Format(inv.Settings.Value("format")), ui.AsText)
}

// streamsEvents reports whether the output is the engine's stream of JSON events.
func (inv Invocation) streamsEvents() bool {
	return inv.format() == ui.AsJSON && inv.Command != "explain"
}

// needsStages reports whether leaving the command to the engine would skip something that was asked for.
func (inv Invocation) needsStages() bool {
	checks := inv.Settings.Only("check", "check-preview")
	return len(checks)+len(inv.file.stages) > 0 || advises(inv.Command) || inv.unreadable != nil
}
