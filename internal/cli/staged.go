package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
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
	if inv.namesFolder() && c.String("check") == "" && inv.command != "explain" {
		inv.words = runner.ParseFlags(inv.words, ownFlags()).Without(slices.Collect(maps.Keys(ownFlags()))...).Words()
		return inv.handOver()
	}
	// Whatever is selected later, tfstage's records and the user's commands stay with this workspace.
	if err := os.Setenv("TF_WORKSPACE", runner.Workspace(inv.chdir)); err != nil {
		return err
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
	how := ui.Invocation{Command: inv.command, Destroy: inv.destroys(), Out: inv.flags.Value("out")}
	if err == nil {
		how.Resume, how.ApplyOut = inv.resume(result), inv.applyOut()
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

func (inv *invocation) destroys() bool {
	return inv.command == "destroy" || inv.flags.Bool("destroy", false)
}

// namesFolder reports whether the argument is a folder. Engines before 0.14
// take one, and later ones say what to do instead.
func (inv *invocation) namesFolder() bool {
	argument := inv.flags.Value("")
	info, err := os.Stat(runner.Resolve(inv.chdir, argument))
	return argument != "" && err == nil && info.IsDir()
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
	if err := s.startEngine(ctx.Done(), force); err != nil {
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

func (s *staged) startEngine(interrupt, force <-chan struct{}) error {
	if err := s.validate(); err != nil {
		return err
	}
	path, err := s.findEngine()
	if err != nil {
		return err
	}
	config := runner.Config{Path: path, Chdir: s.chdir, Flags: s.flags, Interrupt: interrupt, Force: force}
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
