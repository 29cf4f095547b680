package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/state"
)

// ending is how a command that plans has ended.
type ending struct {
	result *stage.Result
	code   int
	remote bool // the engine ran the command itself, and has given its own account
}

// runPlanning is apply, destroy, plan and explain.
func runPlanning(inv Invocation, streams ui.Streams) (int, error) {
	argument := pathOf(inv, "")
	var review *state.Review
	if argument != "" {
		review, _ = state.ReadReview(argument) // the apply reads it again, and says what is wrong
	}
	inv = inv.withFile(review).withReview(review)
	// Engines before 0.14 take a folder, and later ones say what to do instead.
	if info, err := os.Stat(argument); err == nil && info.IsDir() && !inv.needsStages() {
		return handOver(inv)
	}
	// The report may be about to be written over with this run's.
	timings, err := readTimings(inv.Settings.Value("timings"))
	if err != nil {
		return exitFailed, err
	}
	files, err := openRecords(inv.Settings.Value("report"), inv.Settings.Value("summary"))
	if err != nil {
		return exitFailed, err
	}

	started := time.Now()
	console := &ui.Console{Streams: streams, Colour: !inv.Flags.Bool("no-color", false)}
	if inv.file.Name != "" && (inv.Settings.Bool("verbose", false) || inv.Command == "explain") {
		console.Tell("tfstage: using the settings in " + inv.file.Name + "\n")
	}
	ctx, force := watchSignals(console)
	engine, err := startEngine(inv, runner.Config{Interrupt: ctx.Done(), Force: force}, console)
	display := newDisplay(inv, console, engine)
	var end ending
	if err == nil {
		options := loopOptions(inv, engine, console, display)
		options.Timings = timings
		end, err = work(ctx, inv, engine, options, console)
		engine.Close()
	}
	how := describe(inv, end.result, timings)
	if err != nil {
		end = ending{result: &stage.Result{Outcome: stop.Failed, Stop: stop.Failf("%s", err), Started: started}, code: exitFailed}
	}
	// The files come first, since printing can block on a reader that has stopped.
	err = files.write(end.result, how)
	if !end.remote {
		display.Finish(end.result, how)
	}
	return end.code, err
}

// startEngine returns the engine of a command line that is valid.
func startEngine(inv Invocation, config runner.Config, console *ui.Console) (_ *runner.Engine, err error) {
	if err := validate(inv); err != nil {
		return nil, err
	}
	if config.Path, err = findEngine(inv); err != nil {
		return nil, err
	}
	config.Chdir, config.Flags = inv.Chdir, inv.Flags
	if inv.Settings.Bool("verbose", false) {
		config.Trace = func(command string) { console.Tell("+ " + command + "\n") }
	}
	if inv.Command == "explain" {
		config.Flags = config.Flags.Without("json")
		config.EmptyState = inv.format() == ui.AsTest && hasLocalState(inv.Chdir) // a test starts from nothing
	}
	return runner.New(config)
}

// newDisplay takes a nil engine if the run did not start.
func newDisplay(inv Invocation, console *ui.Console, engine *runner.Engine) ui.Display {
	verbose, explains := inv.Settings.Bool("verbose", false), inv.Command == "explain"
	if inv.format() == ui.AsJSON && !explains {
		return &ui.Stream{Console: console, Verbose: verbose}
	}
	between := inv.Settings.Value("between") != "" && !inv.Flags.Bool("destroy", false)
	return &ui.Text{Console: console, Verbose: verbose, Quiet: explains, Between: between, Engine: func() string {
		version, _ := engine.Version() // a run has it by the time it is staged
		return fmt.Sprintf("%s (%s)", version, engine.Path)
	}}
}

// work runs the loop in the way that the command asks for.
func work(ctx context.Context, inv Invocation, engine *runner.Engine, options stage.Options, console *ui.Console) (ending, error) {
	var result *stage.Result
	switch saved := pathOf(inv, ""); {
	case saved != "":
		result = stage.ApplySaved(ctx, options, saved)
		return ending{result: result, code: exitCode(inv, result)}, nil
	case inv.Command == "explain":
		if err := checkTestState(ctx, inv, engine); err != nil {
			return ending{}, err
		}
		if result = stage.Explain(ctx, options); result.Stop == nil {
			console.StopProgress()
			if err := ui.WriteExplanation(console.Out, result.Explanation, inv.format()); err != nil {
				return ending{}, err
			}
		}
	case inv.Command == "plan":
		result = stage.Plan(ctx, options, pathOf(inv, "out"))
	default:
		result = stage.Apply(ctx, options)
	}
	if result.Stop != nil && result.Stop.Cause == stop.PlanUnsavable {
		return runRemotely(ctx, inv, engine, options, console, result.Started)
	}
	return ending{result: result, code: exitCode(inv, result)}, nil
}

// describe returns what the displays need to know of the command line. result is nil if the run failed outside the loop.
func describe(inv Invocation, result *stage.Result, timings durations.Table) ui.Invocation {
	how := ui.Invocation{
		Command: inv.Command, Applies: applies(inv.Command), Destroy: inv.Flags.Bool("destroy", false),
		Out: inv.Flags.Value("out"), Earlier: timings.Passed(),
	}
	if result != nil {
		_, missing := os.Stat(pathOf(inv, "out") + ".tfstage")
		how.Resume, how.ApplyOut, how.ApplyAll, how.HasReview = inv.resume(result), inv.applyOut(), inv.applyAll(result), missing == nil
		how.Refused = result.Outcome == stop.Refused && !needsEarlyDestroy(result)
	}
	return how
}

// pathOf returns the file that one of the engine's flags names, as it is reached from here.
func pathOf(inv Invocation, flag string) string {
	if inv.Flags.Value(flag) == "" {
		return ""
	}
	return runner.Resolve(inv.Chdir, inv.Flags.Value(flag))
}

// checkTestState refuses to write a test from a backend's state that has objects, which no flag can set aside.
func checkTestState(ctx context.Context, inv Invocation, engine *runner.Engine) error {
	if inv.format() != ui.AsTest || hasLocalState(inv.Chdir) {
		return nil
	}
	empty, err := engine.StateIsEmpty(ctx)
	if err == nil && !empty {
		return errors.New("a test starts from nothing, but this backend's state has objects; select an empty workspace, then run again")
	}
	return err
}

func hasLocalState(chdir string) bool { return inputs.BackendType(runner.DataDir(chdir)) == "local" }
