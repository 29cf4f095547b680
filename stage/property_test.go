package stage

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/step"
	"tfstage/state"
)

// The oracle has the promises: what is covered is within the preview, each policy has seen each change,
// nothing is applied without leave, and a run that has converged leaves no command due. Declared stages keep their order.
// An unattended run stays inside -target, keeps what it has made, and leaves alone what another run has written.
// For other and more cases, give -rapid.seed and -rapid.checks.
func TestNoMixOfOptionsAppliesMoreThanWasReviewed(t *testing.T) {
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.checks", "800")
	count := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp("", "world")
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(dir)
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(worldConfig), 0o600); err != nil {
			t.Fatal(err)
		}
		e := &scriptedEngine{
			dir: dir, oracle: &oracle{count: count},
			world: newWorld(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 0)), rapid.Bool().Draw(t, "live")),
			drift: rapid.SampledFrom([]int{40, 0, 80}).Draw(t, "drift"), fails: rapid.SampledFrom([]int{0, 30}).Draw(t, "fails"),
			writes: rapid.SampledFrom([]int{0, 0, 60}).Draw(t, "writes"),
		}
		e.oracle.commands.fromNothing = e.drift+e.writes == 0 && len(e.world.objects) == 0
		// A later run meets what an earlier one has left, with options of its own.
		for range 3 {
			outcome := runScripted(t, e)
			if len(e.oracle.faults) > 0 {
				t.Fatalf("%s\n\n%s", e.oracle.faults[0], strings.Join(e.oracle.story, "\n"))
			}
			if outcome == stop.Converged {
				break
			}
		}
	})
	t.Log(count)
	for _, occurrence := range []string{
		"stage that is covered", "stage that is approved", "stage that is saved", "stage that is an exception", "follow-up stage",
		"stop outside the preview", "refusal by Check", "refusal by CheckPreview", "failure of Between", "apply that stops part-way",
		"outcome converged", "outcome declined", "declared stage", "failure of After", "creation in declared order",
		"plain -auto-approve", "staged destroy", "staged run with -target", "staged run with -replace",
		"stop for changed_by_others", "stop for made_by_run",
	} {
		if count[occurrence] == 0 {
			t.Errorf("no case had a %s", occurrence)
		}
	}
}

// defaultFlag sets a flag for one test, unless the command line has changed it.
func defaultFlag(t *testing.T, name, value string) {
	f := flag.Lookup(name)
	if f.Value.String() != f.DefValue {
		return
	}
	if err := f.Value.Set(value); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Value.Set(f.DefValue) }) // it was valid before
}

// runScripted applies once, directly or by way of a saved plan.
func runScripted(t *rapid.T, e *scriptedEngine) stop.Outcome {
	options, file := drawOptions(t, e), ""
	e.mode = drawMode(t)
	var saved *scriptedPlan
	if rapid.Bool().Draw(t, "saved") {
		file = filepath.Join(e.dir, "reviewed")
		e.oracle.begin(options, e.mode, nil)
		result := runOn(t.Context(), e, e.mode, options, "plan", file)
		render(t, result, "plan", e.mode)
		if e.oracle.tell("saved as %s: %v", result.Outcome, result.Stop); result.Stop != nil || len(result.Stages) == 0 {
			return result.Outcome
		}
		var err error
		if saved, err = e.planIn(file); err != nil {
			t.Fatal(err)
		}
	}
	e.oracle.begin(options, e.mode, saved)
	result := runOn(t.Context(), e, e.mode, options, "apply", file)
	e.oracle.ended(result)
	render(t, result, "apply", e.mode)
	return result.Outcome
}

// Summarize is set by the test that may import the user interface.
var Summarize func(result *Result, command string, destroy bool) (string, error)

func render(t *rapid.T, result *Result, command string, mode plan.Mode) {
	if summary, err := Summarize(result, command, mode.Destroy); err != nil || !strings.Contains(summary, "tfstage "+command) {
		t.Fatalf("the summary of a run that is %s: %v\n%s", result.Outcome, err, summary)
	}
}

func drawMode(t *rapid.T) plan.Mode {
	sometimes := func(name string) bool { return rapid.SampledFrom([]bool{false, false, false, true}).Draw(t, name) }
	one := func(name string, blocks ...string) []addr.Addr {
		return []addr.Addr{{Name: rapid.SampledFrom(blocks).Draw(t, name)}}
	}
	mode := plan.Mode{Parallelism: 10, Destroy: sometimes("Destroy")}
	if sometimes("Targets") {
		mode.Targets = one("target", hubBlock, leafBlock, siteBlock)
	}
	if !mode.Destroy && sometimes("Replace") {
		mode.Replace = one("replace", baseBlock, seedBlock, clockBlock)
	}
	return mode
}

func drawOptions(t *rapid.T, e *scriptedEngine) Options {
	on := func(name string) bool { return rapid.Bool().Draw(t, name) }
	mostly := func(name string) bool { return rapid.SampledFrom([]bool{true, true, true, false}).Draw(t, name) }
	strategy := rapid.SampledFrom([]Strategy{Minimal, Eager, Fastest}).Draw(t, "strategy")
	o := Options{
		Store: state.Open(runner.DataDir(e.dir), "default", ""), Events: e.oracle.event, Approver: scriptedApprover{e}, MaxStages: 8,
		Continue: on("Continue"), UntilEmpty: on("UntilEmpty"), Attended: on("Attended"), AllowEarlyDestroy: mostly("AllowEarlyDestroy"),
		Strategy: strategy, Detailed: on("Detailed"),
	}
	if on("First") {
		o.First = []addr.Addr{{Name: rapid.SampledFrom([]string{baseBlock, notesBlock, clockBlock, hubBlock}).Draw(t, "first")}}
	}
	policy := func(name string) func(context.Context, record.Stage, []byte) error {
		if !on(name) {
			return nil
		}
		return func(_ context.Context, _ record.Stage, data []byte) error {
			passes := e.chance(95)
			e.oracle.checked(name, data, passes)
			return errorUnless(passes)
		}
	}
	o.Check, o.CheckPreview = policy("Check"), policy("CheckPreview")
	if on("Between") {
		o.Between = func(context.Context, record.Stage) error {
			works := e.chance(75)
			e.oracle.ranBetween(works)
			return errorUnless(works)
		}
	}
	if on("Stages") {
		o.Stages = []record.DeclaredStage{drawStage(t, "one", notesBlock, seedBlock, hubBlock), drawStage(t, "two", clockBlock, siteBlock, leafBlock)}
		o.After = func(_ context.Context, _ record.Stage, command string) error {
			works := e.chance(75)
			e.oracle.ranAfter(command, works)
			return errorUnless(works)
		}
	}
	return o
}

// drawStage returns a stage for one of some blocks. Its command, if it has one, is its name.
func drawStage(t *rapid.T, name string, blocks ...string) record.DeclaredStage {
	return record.DeclaredStage{
		Declaration: record.Declaration{Name: name, Place: record.Place{File: "tfstage.hcl", Line: 1}},
		Targets:     []record.DeclaredTarget{{Addr: addr.Addr{Name: rapid.SampledFrom(blocks).Draw(t, name)}}},
		After:       rapid.SampledFrom([]string{name, name, ""}).Draw(t, "after"),
	}
}

func errorUnless(fine bool) error {
	if fine {
		return nil
	}
	return errors.New("no")
}

// scriptedApprover is -auto-approve, or a person who sometimes says no.
type scriptedApprover struct{ engine *scriptedEngine }

func (a scriptedApprover) Approve(_ context.Context, s step.Step) error {
	e, shown := a.engine, s.Record()
	if e.oracle.options.Attended && !shown.Covered && e.chance(8) {
		return &stop.Error{Outcome: stop.Declined, Message: "no"}
	}
	p, err := e.planIn(s.Plan.File)
	if err == nil {
		e.oracle.approved(p, shown)
	}
	return err
}

func (a scriptedApprover) ApproveCommand(context.Context) error {
	if a.engine.oracle.options.Attended && a.engine.chance(8) {
		return &stop.Error{Outcome: stop.Declined, Message: "no"}
	}
	return nil
}

func (scriptedApprover) Variable(context.Context, string, string, bool) (string, bool) {
	return "", false
}
