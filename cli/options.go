package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
		UntilEmpty:        s.Bool("until-empty", false),
		Check:             inv.hook("check", shell),
		CheckPreview:      inv.hook("check-preview", shell),
	}
	if s.Value("trial-plan") != "" {
		options.TrialPlan = new(s.Bool("trial-plan", false))
	}
	if between := inv.hook("between", shell); between != nil {
		options.Between = func(ctx context.Context, about record.Stage) error { return between(ctx, about, nil) }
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
	return len(checks)+len(inv.file.stages) > 0 || inv.Command == "explain" || inv.unreadable != nil
}

// foldersOf returns the folders in which a command of a flag runs. One of the settings file starts from its folder.
func (inv Invocation) foldersOf(name, command string) (dirs []string) {
	fromFile, others := inv.valuesOf(flagNamed(name))
	if slices.Contains(fromFile, command) {
		dirs = append(dirs, inv.file.dir())
	}
	if slices.Contains(others, command) {
		dirs = append(dirs, ".")
	}
	return slices.Compact(dirs)
}

// hook returns the function that runs the commands of a flag, or nil if there are none.
func (inv Invocation) hook(name string, shell runner.Shell) func(context.Context, record.Stage, []byte) error {
	if inv.Settings.Value(name) == "" {
		return nil
	}
	return func(ctx context.Context, about record.Stage, plan []byte) error {
		for _, command := range inv.Settings.Values(name) {
			if name == "check-preview" && inv.sawPreview(about, command) {
				continue
			}
			for _, dir := range inv.foldersOf(name, command) {
				shell.Dir, shell.Command, shell.Input, shell.Env = dir, command, plan, stageVariables(about)
				if err := shell.Run(ctx, "the -"+name+" command"); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func stageVariables(s record.Stage) []string {
	return []string{
		fmt.Sprint("TFSTAGE_STAGE_NUMBER=", s.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !s.Early),
		"TFSTAGE_STAGE_NAME=" + cmp.Or(s.Declared, &record.Declaration{}).Name,
	}
}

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

// sawPreview reports whether a -check-preview ran when this stage was saved. It saw the same preview then, with more of its values.
// The review binds the settings file, so that file's checks ran too.
func (inv Invocation) sawPreview(about record.Stage, command string) bool {
	replanned := about.Approves != record.ThisStage
	if inv.review == nil || inv.review.Binding == nil || about.Number != inv.review.Stage.Number || replanned {
		return false
	}
	return (has(inv.kept, "check-preview", command) || slices.Contains(inv.file.values["check-preview"], command))
}
