package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/durations"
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
func runPlanning(typed Invocation, streams ui.Streams) (int, error) {
	argument := pathOf(typed, "")
	var review *state.Review
	var unread error
	if argument != "" {
		review, unread = state.ReadReview(argument, nil)
	}
	inv := typed.withFile(review).withReview(review)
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
	defer console.BreakSilences(inv.streamsEvents())()
	ctx, force := watchSignals(console)
	engine, err := startEngine(inv, runner.Config{Interrupt: ctx.Done(), Force: force}, console)
	if err == nil && errors.Is(unread, state.ErrSealed) {
		inv, unread = typed.withSealedReview(ctx, engine)
	}
	display, details := newDisplay(inv, console, engine), inv.summaryDetails()
	var end ending
	if err = cmp.Or(err, unread); err == nil {
		prompter := newPrompter(inv, engine, console, display)
		options := loopOptions(inv, engine, prompter, details)
		options.Timings = timings
		end, err = work(ctx, inv, engine, options, prompter)
	}
	if engine != nil {
		engine.Close()
	}
	how := describe(inv, end.result, timings)
	how.Remote, how.Details = end.remote, details
	if err != nil {
		failed := &stage.Result{Outcome: stop.Failed, Stop: stop.Failure(err, nil), Started: started}
		end = ending{result: failed, code: exitFailed}
	}
	// The files come first, since printing can block on a reader that has stopped.
	err = files.write(end.result, how)
	if !end.remote {
		display.Finish(end.result, how)
	}
	return end.code, err
}

// withSealedReview is withReview for an encrypted plan, whose review only a started engine can read.
func (inv Invocation) withSealedReview(ctx context.Context, engine *runner.Engine) (Invocation, error) {
	unseal := func(sealed []byte) ([]byte, error) { return engine.Unseal(ctx, sealed) }
	review, err := state.ReadReview(pathOf(inv, ""), unseal)
	inv = inv.withFile(review).withReview(review)
	engine.Flags = slices.Concat(inv.kept.Without(ownNames...), engine.Flags)
	return inv, cmp.Or(err, validate(inv))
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
	config.Trace = tracer(console, inv.Settings.Bool("verbose", false))
	if inv.Command == "explain" {
		config.Flags = config.Flags.Without("json")
	}
	return runner.New(config)
}

// tracer tells the console what the engine is doing and, if verbose, prints each call and its time.
func tracer(console *ui.Console, verbose bool) func(purpose, command string) func() {
	return func(purpose, command string) func() {
		end := console.Begin(purpose)
		if !verbose || command == "" {
			return end
		}
		console.Tell("+ " + command + "\n")
		started := time.Now()
		return func() {
			end()
			console.Tell(fmt.Sprintf("tfstage: %s took %.1fs\n", purpose, time.Since(started).Seconds()))
		}
	}
}

// newDisplay takes a nil engine if the run did not start.
func newDisplay(inv Invocation, console *ui.Console, engine *runner.Engine) ui.Display {
	verbose, explains := inv.Settings.Bool("verbose", false), advises(inv.Command)
	if inv.streamsEvents() {
		return &ui.Stream{Console: console, Verbose: verbose}
	}
	between := inv.Settings.Value("between") != "" && !inv.Flags.Bool("destroy", false)
	return &ui.Text{Console: console, Verbose: verbose, Quiet: explains, Between: between, Engine: func() string {
		version, _ := engine.Version() // a run has it by the time it is staged
		return fmt.Sprintf("%s (%s)", version, engine.Path)
	}}
}

// work runs the loop in the way that the command asks for.
func work(ctx context.Context, inv Invocation, engine *runner.Engine, options stage.Options, prompter *ui.Prompter) (ending, error) {
	var result *stage.Result
	console := prompter.Console
	switch saved := pathOf(inv, ""); {
	case saved != "":
		result = stage.ApplySaved(ctx, options, saved, inv.review)
		return ending{result: result, code: exitCode(inv, result)}, nil
	case inv.Command == "explain":
		// A test starts from nothing too.
		if isTest := inv.format() == ui.AsTest; isTest || inv.Settings.Bool("from-scratch", false) {
			result = stage.ExplainFromScratch(ctx, options, !isTest && inv.format() != ui.AsMermaid)
		} else {
			result = stage.Explain(ctx, options)
		}
		if result.Stop == nil {
			defer console.Yield()()
			if err := ui.WriteExplanation(console.Out, result.Explanation, inv.format()); err != nil {
				return ending{}, err
			}
		}
	case inv.Command == "fix":
		if result = stage.Fix(ctx, options, prompter.ApproveFixes); result.Stop == nil {
			if err := ui.WriteFixed(console.Out, *result.Explanation.Fixes); err != nil {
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
		how.Resume, how.ApplyOut, how.ApplyAll = inv.resume(result), inv.applyOut(), inv.applyAll(result)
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
