package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"tfstage/internal/cli/ui"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
)

// planning is how one of the commands that plan differs from the others.
type planning struct {
	rejects []string // the engine's flags that it does not take; "" is an argument
	applies bool
	// explains is set when stdout is for the explanation alone.
	explains bool
	work     func(context.Context, *session) (*stage.Result, error)
	// exitCode gives the code of a run that did not stop short.
	exitCode func(*session, *stage.Result) int
}

// session is one run of a command that plans.
type session struct {
	*invocation
	planning
	settings   *urfave.Context
	timings    durations.Table
	started    time.Time
	display    ui.Display
	engine     *runner.Engine
	options    stage.Options
	format     string
	force      <-chan struct{} // closed when a person insists on stopping
	handedOver bool            // the engine ran the command itself, and has given its own account
}

// runPlanning does all that the commands that plan have in common.
func (inv *invocation) runPlanning(c *urfave.Context, command planning) error {
	if os.Getenv("NO_COLOR") != "" && !inv.flags.Bool("no-color", false) {
		inv.flags = append(runner.ParseFlags([]string{"-no-color"}, nil), inv.flags...)
	}
	inv.console.Colour = !inv.flags.Bool("no-color", false)
	if inv.namesFolder() && !inv.hasCheck() && !command.explains {
		own := slices.Collect(maps.Keys(ownFlags()))
		inv.words = runner.ParseFlags(inv.words, ownFlags()).Without(own...).Words()
		return inv.handOver()
	}
	// Whatever is selected later, tfstage's records and the user's commands stay with this workspace.
	if err := os.Setenv("TF_WORKSPACE", runner.Workspace(inv.chdir)); err != nil {
		return err
	}
	// The report may be about to be written over with this run's.
	timings, err := readTimings(c.String("timings"))
	if err != nil {
		return err
	}
	files, err := openRecords(c.String("report"), c.String("summary"))
	if err != nil {
		return err
	}
	s := &session{invocation: inv, planning: command, settings: c, timings: timings, started: time.Now()}
	s.display = s.newDisplay()
	how := ui.Invocation{Command: inv.command, Applies: command.applies, Destroy: inv.destroys(), Out: inv.flags.Value("out"), Earlier: timings.Passed()}
	result, err := s.run()
	if err == nil {
		how.Resume, how.ApplyOut = inv.resume(result), inv.applyOut()
		_, missing := os.Stat(s.pathOf("out") + ".tfstage")
		how.HasNote = missing == nil
		how.Refused = result.Outcome == stage.Refused && !lacksConsent(result)
	} else {
		result = &stage.Result{Outcome: stage.Failed, Stop: &stage.Stop{Outcome: stage.Failed, Message: err.Error()}, Started: s.started}
	}
	// The files come first, since printing can block on a reader that has stopped.
	err = files.write(result, how)
	if s.handedOver {
		return err
	}
	s.display.Finish(result, how)
	inv.exit = exitFailed
	if result.Stop == nil || stoppedBy(result, stop.OutsidePreview) {
		inv.exit = command.exitCode(s, result)
	}
	return err
}

func (inv *invocation) destroys() bool { return inv.flags.Bool("destroy", false) }

// namesFolder reports whether the argument is a folder. Engines before 0.14
// take one, and later ones say what to do instead.
func (inv *invocation) namesFolder() bool {
	argument := inv.flags.Value("")
	info, err := os.Stat(runner.Resolve(inv.chdir, argument))
	return argument != "" && err == nil && info.IsDir()
}

func (s *session) newDisplay() ui.Display {
	verbose := s.settings.Bool("verbose")
	if s.flags.Bool("json", false) && !s.explains {
		return &ui.Stream{Console: s.console, Verbose: verbose}
	}
	return &ui.Text{Console: s.console, Verbose: verbose, Quiet: s.explains, Between: len(s.commands("between")) > 0, Engine: s.engineName}
}

func (s *session) run() (_ *stage.Result, err error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	ctx, force := watchSignals(s.console)
	s.force = force
	if s.engine, err = s.startEngine(ctx.Done(), force); err != nil {
		return nil, err
	}
	defer s.engine.Close()
	if s.options, err = s.readOptions(); err != nil {
		return nil, err
	}
	return s.work(ctx, s)
}

func (s *session) startEngine(interrupt, force <-chan struct{}) (*runner.Engine, error) {
	path, err := s.findEngine()
	if err != nil {
		return nil, err
	}
	config := runner.Config{Path: path, Chdir: s.chdir, Flags: s.flags, Interrupt: interrupt, Force: force}
	if s.explains {
		config.Flags = s.flags.Without("json")
	}
	if s.settings.Bool("verbose") {
		config.Trace = func(command string) { s.console.Tell(fmt.Sprintf("+ %s\n", command)) }
	}
	return runner.New(config)
}

// pathOf returns the file that one of the engine's flags names, as it is reached from here.
func (s *session) pathOf(flag string) string {
	if s.flags.Value(flag) == "" {
		return ""
	}
	return s.engine.Resolve(s.flags.Value(flag))
}

func (s *session) engineName() string {
	version, _ := s.engine.Version() // a run has it by the time it is staged
	return fmt.Sprintf("%s (%s)", version, s.engine.Path)
}
