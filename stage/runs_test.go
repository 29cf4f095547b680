package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tfstage/internal/dev/lab"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/step"
	"tfstage/state"
)

var (
	recording = flag.Bool("record", false, "run a real engine, and write its answers and each archive's \"want\"")
	rewording = flag.Bool("reword", false, "write each archive's \"want\" from the answers that are recorded")
)

// recordedRelease is the Terraform that answered, unless an archive names another.
const recordedRelease = "1.15.5"

// Each archive in testdata is a configuration, with one step on each line of its comment:
//
//	apply, plan, explain FLAGS   a command; "apply FILE" applies a saved stage
//	setup FLAGS                  an apply that only prepares the state
//	engine ARGS                  the same with the plain engine; it expands $TFSTAGE_LAB
//	copy FROM TO
//	release NUMBER               from here on the engine is terraform-NUMBER
//	withhold                     from here on it is a service that gives no plan JSON
//	reject TARGET                in the next command, every plan with that target fails
//	after CALL STEP              in the next command, the step follows the first plan or apply
//
// Its file "want" is the decisions that the commands make, and after ">" every call of the engine.
// The answers are in the .jsonl file of the same name, so no engine is needed.
func TestRecordedRuns(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			s := &scene{tape: tape{t: t, dir: t.TempDir(), release: recordedRelease, after: map[string]func(){}}}
			s.told = s.log.tell
			archive, err := txtar.ParseFile(file)
			s.check(err)
			s.check(txtar.Write(archive, s.dir))
			answers := strings.TrimSuffix(file, ".txtar") + ".jsonl"
			if !*recording {
				s.load(answers)
			}
			for line := range strings.Lines(string(archive.Comment)) {
				s.do(strings.Fields(line))
			}
			if left := s.calls[s.next:]; len(left) > 0 {
				t.Errorf("%d recorded calls were not made, from %q on", len(left), left[0].Asked)
			}
			want, got := &archive.Files[len(archive.Files)-1], s.log.text(s.dir)
			if *recording || *rewording {
				want.Data = []byte(got)
				s.check(os.WriteFile(file, txtar.Format(archive), 0o644))
			}
			if *recording {
				s.store(answers)
			}
			if diff := gocmp.Diff(string(want.Data), got); diff != "" || want.Name != "want" {
				t.Errorf("the decisions differ (-want +got):\n%s", diff)
			}
		})
	}
}

// scene carries out the steps of one archive.
type scene struct {
	tape
	log decisionLog
}

func (s *scene) do(words []string) {
	if len(words) == 0 {
		return
	}
	switch name, args := words[0], words[1:]; name {
	case "#":
	case "copy":
		content, err := os.ReadFile(filepath.Join(s.dir, args[0]))
		s.check(errors.Join(err, os.WriteFile(filepath.Join(s.dir, args[1]), content, 0o600)))
	case "release":
		s.release = args[0]
	case "withhold":
		s.withholds = true
	case "reject":
		s.rejects = args[0]
	case "after":
		s.after[args[0]] = func() { s.do(args[1:]) }
	case "engine":
		s.plainEngine(args)
	case "setup":
		s.setUp(cmdline.Parse(append(args, "-allow-early-destroy"), sceneFlags))
	case "apply", "plan", "explain":
		s.log.tell("$ %s", strings.Join(words, " "))
		s.command(name, cmdline.Parse(args, sceneFlags))
	default:
		s.t.Fatalf("there is no step %q", name)
	}
}

func (s *scene) plainEngine(args []string) {
	if !*recording {
		return
	}
	cmd := exec.Command(s.enginePath(), strings.Fields(os.ExpandEnv(strings.Join(args, " ")))...)
	cmd.Dir = s.dir
	if printed, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, printed)
	}
}

func (s *scene) setUp(flags cmdline.Flags) {
	if !*recording {
		return
	}
	engine := s.realEngine(flags)
	defer engine.Close()
	o := Options{
		Engine: engine, Mode: engine.Mode(), Store: state.Open(s.t.TempDir(), "default", ""), Events: func(Event) {},
		Approver: sceneApprover{log: &decisionLog{}}, AllowEarlyDestroy: true, MaxStages: 25,
	}
	if result := Apply(s.t.Context(), o); result.Stop != nil {
		s.t.Fatal(result.Stop)
	}
}

func (s *scene) enginePath() string {
	path, err := runner.Find("terraform-"+s.release, "", "")
	if err == nil {
		return path
	}
	path, err = lab.Engine()
	s.check(err)
	if release, err := lab.Version(path); err != nil || release.String() != "Terraform v"+s.release {
		s.t.Fatalf("recording needs Terraform %s (%v)", s.release, err)
	}
	return path
}

func (s *scene) realEngine(flags cmdline.Flags) *runner.Engine {
	engine, err := runner.New(runner.Config{Path: s.enginePath(), Chdir: s.dir, Flags: flags.Without(slices.Collect(maps.Keys(sceneFlags))...)})
	s.check(err)
	return engine
}

// sceneFlags says whether each of the flags that stand for an option takes a value.
// -check and -check-preview take an action to refuse, and -between "works", "fails" or "panics".
var sceneFlags = map[string]bool{
	"allow-early-destroy": false, "eager": false, "fastest": false, "attended": false, "continue": false, "until-empty": false, "decline": false, "brief": false,
	"trial-plan": false,
	"check":      true, "check-preview": true, "first": true, "between": true, "timings": true, "max-stages": true, "out": true,
}

func (s *scene) options(flags cmdline.Flags) Options {
	on := func(name string) bool { return flags.Bool(name, false) }
	o := Options{
		Store: state.Open(runner.DataDir(s.dir), "default", ""), Events: s.log.event, Approver: sceneApprover{&s.log, on("decline")},
		Attended: on("attended"), AllowEarlyDestroy: on("allow-early-destroy"), MaxStages: 25,
		Detailed: !on("brief"), Continue: on("continue"), UntilEmpty: on("until-empty"), TrialPlan: new(on("trial-plan")),
		Check: s.policy("check", flags.Value("check")), CheckPreview: s.policy("check-preview", flags.Value("check-preview")),
	}
	for _, strategy := range []Strategy{Eager, Fastest} {
		if on(string(strategy)) {
			o.Strategy = strategy
		}
	}
	_, _ = fmt.Sscan(flags.Value("max-stages"), &o.MaxStages) // it stays if there is none
	for _, first := range flags.Only("first") {
		a, err := addr.Parse(first.Value)
		s.check(err)
		o.First = append(o.First, a)
	}
	if ending := flags.Value("between"); ending != "" {
		o.Between = func(_ context.Context, about record.Stage) error {
			s.log.tell("between, after stage %d, %s", about.Number, ending)
			switch ending {
			case "fails":
				return errors.New("offline")
			case "panics":
				panic("a fault")
			}
			return nil
		}
	}
	if file := flags.Value("timings"); file != "" {
		var entries []durations.Entry
		data, err := os.ReadFile(filepath.Join(s.dir, file))
		s.check(errors.Join(err, json.Unmarshal(data, &entries)))
		o.Timings = durations.New(entries)
		o.Timings.Asked = true
	} else {
		// The journal's durations differ from run to run.
		o.Events = func(e Event) {
			if _, timed := e.(Applying); !timed {
				s.log.event(e)
			}
		}
	}
	return o
}

// policy returns a check that tells what it is given, or nil if no action is forbidden.
func (s *scene) policy(name, forbidden string) func(context.Context, record.Stage, []byte) error {
	if forbidden == "" {
		return nil
	}
	return func(_ context.Context, about record.Stage, data []byte) error {
		s.log.tell("%s, before stage %d", name, about.Number)
		s.check(s.log.entries(data))
		if strings.Contains(string(data), `["`+forbidden+`"`) {
			return errors.New("no " + forbidden)
		}
		return nil
	}
}

func (s *scene) command(name string, flags cmdline.Flags) {
	if *recording {
		s.real = s.realEngine(flags)
		defer s.real.Close()
	}
	file := cmp.Or(flags.Value("out"), flags.Value(""))
	if file != "" {
		file = filepath.Join(s.dir, file)
	}
	s.plans = map[*runner.Plan]*tapedPlan{}
	mode := (&runner.Engine{Config: runner.Config{Flags: flags}}).Mode()
	s.log.result(runOn(s.t.Context(), &s.tape, mode, s.options(flags), name, file))
	if s.rejects = ""; len(s.after) > 0 {
		s.t.Fatalf("%s never made the call that a step was to follow", name)
	}
}

type sceneApprover struct {
	log      *decisionLog
	declines bool
}

func (a sceneApprover) Approve(_ context.Context, s step.Step) error {
	switch asked := s.Record(); {
	case asked.Covered:
		a.log.tell("  covered")
		return nil
	case asked.Approves == record.WholePreview:
		a.log.tell("  asked, for the whole preview")
	default:
		a.log.tell("  asked")
	}
	if a.declines {
		return &stop.Error{Outcome: stop.Declined, Message: "no"}
	}
	return nil
}

func (a sceneApprover) ApproveCommand(context.Context) error {
	a.log.tell("  asked, for the command")
	return nil
}

func (a sceneApprover) Variable(_ context.Context, name, description string, sensitive bool) (string, bool) {
	a.log.tell("asked for %s (%s), sensitive: %t", name, description, sensitive)
	return "answer", !a.declines
}
