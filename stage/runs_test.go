package stage

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tfstage/internal/dev/lab"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/runner"
	"tfstage/state"
)

var recording = flag.Bool("record", false, "run a real engine, and write its answers and each archive's \"want\"")

// recordedRelease is the Terraform that answered.
const recordedRelease = "1.15.5"

// Each archive in testdata is a configuration, with one step on each line of its comment:
//
//	apply, plan, explain FLAGS   a command; "apply FILE" applies a saved stage
//	setup FLAGS                  an apply that only prepares the state
//	engine ARGS                  the same with the plain engine
//	copy FROM TO
//
// Its file "want" is the decisions that the commands make. The engine's answers
// are in the .jsonl file of the same name, so no engine is needed.
func TestRecordedRuns(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			s := &scene{tape: tape{t: t, dir: t.TempDir()}}
			s.told = func(line string) { s.tell("%s", line) }
			archive, err := txtar.ParseFile(file)
			s.check(err)
			s.check(txtar.Write(archive, s.dir))
			answers := strings.TrimSuffix(file, ".txtar") + ".jsonl"
			if !*recording {
				s.load(answers)
			}
			for line := range strings.Lines(string(archive.Comment)) {
				s.step(strings.Fields(line))
			}
			want := &archive.Files[len(archive.Files)-1]
			if *recording {
				want.Data = []byte(s.decisions())
				s.check(os.WriteFile(file, txtar.Format(archive), 0o644))
				s.store(answers)
			}
			if diff := gocmp.Diff(string(want.Data), s.decisions()); diff != "" || want.Name != "want" {
				t.Errorf("the decisions differ (-want +got):\n%s", diff)
			}
		})
	}
}

type scene struct {
	tape
	log strings.Builder
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (s *scene) decisions() string {
	return uuid.ReplaceAllString(strings.NewReplacer("terraform_data.", "", s.dir+"/", "").Replace(s.log.String()), "ID")
}

func (s *scene) tell(format string, args ...any) { fmt.Fprintf(&s.log, format+"\n", args...) }

func (s *scene) step(words []string) {
	switch {
	case len(words) == 0 || words[0] == "#":
	case words[0] == "copy":
		content, err := os.ReadFile(filepath.Join(s.dir, words[1]))
		s.check(errors.Join(err, os.WriteFile(filepath.Join(s.dir, words[2]), content, 0o600)))
	case words[0] == "engine" && *recording:
		cmd := exec.Command(s.enginePath(), words[1:]...)
		cmd.Dir = s.dir
		if printed, err := cmd.CombinedOutput(); err != nil {
			s.t.Fatalf("%v: %s", err, printed)
		}
	case words[0] == "setup" && *recording:
		o := s.options(runner.ParseFlags(append(words[1:], "-allow-early-destroy"), ownFlags))
		defer o.Engine.Close()
		o.Events, o.Store = func(Event) {}, state.Open(s.t.TempDir(), "default", "")
		if result := Apply(s.t.Context(), o); result.Stop != nil {
			s.t.Fatal(result.Stop)
		}
	case words[0] != "engine" && words[0] != "setup":
		s.tell("$ %s", strings.Join(words, " "))
		s.command(words[0], runner.ParseFlags(words[1:], ownFlags))
	}
}

func (s *scene) enginePath() string {
	path, err := lab.Engine()
	s.check(err)
	if release, err := lab.Version(path); err != nil || release.String() != "Terraform v"+recordedRelease {
		s.t.Fatalf("recording needs Terraform %s (%v)", recordedRelease, err)
	}
	return path
}

// ownFlags says whether each of the flags that stand for an option takes a value.
var ownFlags = map[string]bool{
	"allow-early-destroy": false, "eager": false, "attended": false, "continue": false, "decline": false, "check": true, "max-stages": true, "out": true,
}

func (s *scene) options(flags runner.Flags) Options {
	o := Options{
		Store: state.Open(runner.DataDir(s.dir), "default", ""), Events: s.event, Approver: approver{flags.Bool("decline", false)},
		Attended: flags.Bool("attended", false), AllowEarlyDestroy: flags.Bool("allow-early-destroy", false), Eager: flags.Bool("eager", false),
		Detailed: true, Continue: flags.Bool("continue", false), MaxStages: 25,
	}
	_, _ = fmt.Sscan(flags.Value("max-stages"), &o.MaxStages) // it stays if there is none
	if forbidden := flags.Value("check"); forbidden != "" {
		o.Check = func(_ context.Context, plan []byte) error {
			if strings.Contains(string(plan), `["`+forbidden+`"`) {
				return errors.New("no " + forbidden)
			}
			return nil
		}
	}
	if *recording {
		var err error
		o.Engine, err = runner.New(runner.Config{Path: s.enginePath(), Chdir: s.dir, Flags: flags.Without(slices.Collect(maps.Keys(ownFlags))...)})
		s.check(err)
	}
	return o
}

func (s *scene) command(name string, flags runner.Flags) {
	o := s.options(flags)
	if *recording {
		defer o.Engine.Close()
		s.real = o.Engine
		o.Engine = nil
	}
	mode := (&runner.Engine{Config: runner.Config{Flags: flags}}).Agree(plan.Mode{})
	r, ctx := newRunOn(&s.tape, mode, o), s.t.Context()
	var result *Result
	switch {
	case name == "explain":
		result = explain(ctx, r)
	case name == "plan" && flags.Value("out") != "":
		result = planOne(ctx, r, filepath.Join(s.dir, flags.Value("out")))
	case name == "plan":
		result = planOne(ctx, r, "")
	case flags.Value("") != "":
		result = applySaved(ctx, r, filepath.Join(s.dir, flags.Value("")))
	default:
		result = applyAll(ctx, r)
	}
	s.tellResult(result)
}

func (s *scene) tellResult(result *Result) {
	if o := result.Outlook; o != nil && o.Obstacle != "" {
		s.tell("obstacle: %s", o.Obstacle)
	} else if o != nil {
		s.tell("expected: %v", o.Early)
		if o.Preview.Unattended != "" {
			s.tell("unattended: %s", o.Preview.Unattended)
		}
	}
	if len(result.Owed) > 0 {
		s.tell("owed: %v", result.Owed)
	}
	if result.Stop != nil {
		s.tell("%s: %s\n", result.Outcome, result.Stop.Message)
	} else {
		s.tell("%s\n", result.Outcome)
	}
}

func (s *scene) event(event Event) {
	switch e := event.(type) {
	case Note:
		s.tell("note: %s", e.Text)
	case Warning:
		s.tell("warning: %s", e.Text)
	case Expected:
		for _, c := range e.Preview.Changes {
			s.tell("preview %s", strings.TrimSpace(fmt.Sprintf("%d: %s %s (%s) %s", c.Stage, c.Action, c.Addr, c.Certainty, c.Expected)))
		}
	case Proposed:
		proposed := e.Record()
		s.tell("stage %d", proposed.Number)
		for _, t := range proposed.Targets {
			s.tell("  target %s", strings.TrimSpace(fmt.Sprintf("%s (%s) %s", t.Addr, t.Reason, t.Why)))
		}
		for _, c := range proposed.Changes {
			s.tell("  %s %s", c.Action, c.Addr)
		}
		for _, c := range proposed.Cautions {
			s.tell("  caution %s", strings.Join(append([]string{string(c.Kind), cmp.Or(c.Addr.String(), c.File) + strings.TrimSuffix(": "+c.Detail, ": ")}, addr.Strings(c.Dependents)...), " "))
		}
	case Applied:
		s.tell("  %s", e.Record().Status)
	}
}

type approver struct{ declines bool }

func (a approver) Approve(context.Context, *Stage) error {
	if a.declines {
		return &Stop{Outcome: Declined, Message: "no"}
	}
	return nil
}

func (approver) Variable(context.Context, string, string, bool) (string, bool) { return "answer", true }

func TestTheOptionsAloneSetTheMode(t *testing.T) {
	e := &runner.Engine{Config: runner.Config{Flags: runner.ParseFlags([]string{"-destroy=false", "-target=a.b"}, nil)}}
	r := newRun(Options{Engine: e, Destroy: true, NoRefresh: true, Targets: []addr.Addr{{Name: "c.d"}}})
	if got := e.Flags.String(); got != "-target=a.b -destroy=true -refresh=false -target=c.d" || len(r.mode.Targets) != 2 {
		t.Errorf("the engine's flags are %s, and the loop's targets %v", got, r.mode.Targets)
	}
	if r = newRun(Options{Engine: e}); !r.mode.Destroy {
		t.Error("the loop takes the engine's destroy for an apply")
	}
}
