package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	urfave "github.com/urfave/cli/v2"

	"tfstage/internal/ui"
	"tfstage/runner"
	"tfstage/stage"
)

// runStaged is the action of apply, destroy, plan and explain.
func (inv *invocation) runStaged(c *urfave.Context) error {
	if os.Getenv("NO_COLOR") != "" && !inv.flags.Bool("no-color", false) {
		inv.flags = append(runner.ParseFlags([]string{"-no-color"}, nil), inv.flags...)
	}
	inv.console.Colour = !inv.flags.Bool("no-color", false)
	if folder, err := os.Stat(runner.Resolve(inv.chdir, inv.flags.Value(""))); err == nil && folder.IsDir() && inv.flags.Value("") != "" && c.String("check") == "" && inv.command != "explain" {
		// Engines before 0.14 take a folder here. Later ones say what to do instead.
		inv.words = inv.flags.Words()
		return inv.handOver()
	}
	files, err := openRecords(c.String("report"), c.String("summary"))
	if err != nil {
		return err
	}
	s := &staged{invocation: inv, settings: c, started: time.Now()}
	result, err := s.run()
	if err != nil {
		result = &stage.Result{Outcome: stage.Failed, Stop: &stage.Stop{Outcome: stage.Failed, Message: err.Error()}, Started: s.started}
	}
	how := ui.Invocation{Command: inv.command, Destroy: inv.command == "destroy" || inv.flags.Bool("destroy", false), Out: inv.flags.Value("out")}
	if err == nil {
		how.Resume = inv.resume(result)
	}
	// The files come first, since printing can block on a reader that has stopped.
	err = files.write(result, how)
	if !s.handedOver {
		s.display.Finish(result, how)
		inv.exit = s.exitCode(result)
	}
	if inv.command == "explain" && result.Stop == nil {
		err = errors.Join(err, inv.console.Explain(result.Outlook, s.format))
	}
	return err
}

// staged is one command that plans.
type staged struct {
	*invocation
	settings   *urfave.Context
	started    time.Time
	display    ui.Display
	engine     *runner.Engine
	format     string
	handedOver bool // the engine ran the command itself, and has given its own account
}

func (s *staged) run() (*stage.Result, error) {
	text := &ui.Text{Console: s.console, Verbose: s.settings.Bool("verbose"), Quiet: s.command == "explain", Engine: s.engineName}
	if s.display = text; s.flags.Bool("json", false) && s.command != "explain" {
		s.display = &ui.Stream{Console: s.console, Verbose: text.Verbose}
	}
	ctx, force := watchSignals(s.console)
	if err := s.startEngine(force); err != nil {
		return nil, err
	}
	defer s.engine.Close()
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	var result *stage.Result
	switch saved := s.flags.Value(""); {
	case s.command == "explain":
		result = stage.Explain(ctx, options)
	case s.command == "plan" && s.flags.Value("out") == "" && options.Check == nil && s.engine.UsesCloud():
		// Saving a plan there would queue a real run in place of a speculative one.
		return s.runRemotely(ctx, options)
	case s.command == "plan":
		result = stage.Plan(ctx, options, s.pathOf("out"))
	case saved != "":
		options.Detailed = options.Detailed || text.WantsChanges()
		result = stage.ApplySaved(ctx, options, s.pathOf(""))
	default:
		result = stage.Apply(ctx, options)
	}
	if result.Stop != nil && result.Stop.Remote {
		return s.runRemotely(ctx, options)
	}
	return result, nil
}

func (s *staged) pathOf(flag string) string {
	if s.flags.Value(flag) == "" {
		return ""
	}
	return s.engine.Resolve(s.flags.Value(flag))
}

func (s *staged) startEngine(force <-chan struct{}) error {
	if err := s.validate(); err != nil {
		return err
	}
	path, err := s.findEngine()
	if err != nil {
		return err
	}
	config := runner.Config{Path: path, Chdir: s.chdir, Flags: s.flags, Force: force}
	switch s.command {
	case "destroy":
		config.Flags = slices.Concat(runner.ParseFlags([]string{"-destroy"}, nil), s.flags)
	case "explain":
		config.Flags = s.flags.Without("json")
	}
	if s.settings.Bool("verbose") {
		config.Trace = func(command string) { s.console.Errorf("+ %s\n", command) }
	}
	if s.engine, err = runner.New(config); err != nil || s.command != "destroy" || !s.flags.Bool("force", false) {
		return err
	}
	if version, err := s.engine.Version(); err == nil && !version.Has(runner.ForceRemoved) {
		s.engine.Flags = append(s.engine.Flags.Without("force"), runner.NewFlag("auto-approve", "true"))
	}
	return nil
}

// validate rejects what the engine would. It never sees these flags where the user put them.
func (s *staged) validate() error {
	foreign := map[string][]string{
		"plan":    {"", "auto-approve"},
		"apply":   {"out", "detailed-exitcode", "generate-config-out"},
		"destroy": {"", "out", "detailed-exitcode", "generate-config-out"},
		"explain": {"", "out", "generate-config-out"},
	}
	positional := s.flags.Only("")
	switch extra := slices.Concat(s.flags.Only(foreign[s.command]...), positional[min(len(positional), 1):]); {
	case len(extra) > 0:
		// A stray word is often the rest of a -var value, so it is not repeated.
		what := "that many arguments"
		if extra[0].Name != "" {
			what = "-" + extra[0].Name
		}
		return fmt.Errorf("%s does not take %s; see \"tfstage %[1]s -help\"", s.command, what)
	case s.flags.Malformed() != "":
		return fmt.Errorf("the value of -%s is missing or invalid; see \"tfstage %s -help\"", s.flags.Malformed(), s.command)
	case s.settings.Int("max-stages") < 1:
		return errors.New("-max-stages (or TFSTAGE_MAX_STAGES) must be 1 or more")
	case s.flags.Bool("json", false) && !s.flags.Bool("auto-approve", false) && len(positional) == 0 && (s.command == "apply" || s.command == "destroy"):
		return errors.New("-json cannot ask for approval; pass -auto-approve, or a saved plan")
	}
	return nil
}

func (s *staged) options() (stage.Options, error) {
	flags := s.engine.Flags
	strategy, strategyErr := oneOf(s.settings, "strategy", "minimal", "eager")
	format, formatErr := oneOf(s.settings, "format", "text", "json", "mermaid")
	if s.format = format; s.flags.Bool("json", false) {
		s.format = "json"
	}
	inputByDefault, err := strconv.ParseBool(os.Getenv("TF_INPUT"))
	prompter := &ui.Prompter{
		Console: s.console, AutoApprove: flags.Bool("auto-approve", false), Workspace: runner.Workspace(s.chdir),
		Input:   flags.Bool("input", true) && (inputByDefault || err != nil) && !flags.Bool("json", false) && s.format == "text",
		Destroy: flags.Bool("destroy", false), RefreshOnly: flags.Bool("refresh-only", false),
	}
	patience, _ := time.ParseDuration(flags.Value("lock-timeout")) // the engine reports a bad one
	options := stage.Options{
		Engine: s.engine, Store: s.store(), Events: s.display.Event, Approver: prompter,
		Destroy: prompter.Destroy, RefreshOnly: prompter.RefreshOnly, NoRefresh: !flags.Bool("refresh", true),
		Targets: s.engine.Addresses("target"), Excludes: s.engine.Addresses("exclude"), Replace: s.engine.Addresses("replace"),
		Attended: s.console.Interactive() && !prompter.AutoApprove, AllowEarlyDestroy: s.settings.Bool("allow-early-destroy"),
		Eager: strategy == "eager", Detailed: s.settings.String("report")+s.settings.String("summary") != "",
		MaxStages: s.settings.Int("max-stages"), LockTimeout: patience,
	}
	if command := s.settings.String("check"); command != "" {
		options.Check = func(ctx context.Context, plan []byte) error { return runCheck(ctx, command, plan, s.console.Err) }
	}
	return options, errors.Join(strategyErr, formatErr)
}

func (s *staged) engineName() string {
	version, _ := s.engine.Version() // a run has it by the time it is staged
	return fmt.Sprintf("%s (%s)", version, s.engine.Path)
}

func (s *staged) exitCode(r *stage.Result) int {
	detailed := s.command == "plan" && s.flags.Bool("detailed-exitcode", false)
	switch {
	case r.Stop != nil:
		return exitFailed
	case s.command == "explain":
		return exitOK
	case detailed && len(r.Stages) > 0 && r.Stages[0].Plan.HasChanges:
		return exitChanges
	case r.Outcome == stage.Incomplete && s.flags.Value("out") == "":
		return exitMoreStages
	}
	return exitOK
}
