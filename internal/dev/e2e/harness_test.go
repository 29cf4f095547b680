//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tfstage/internal/dev/lab"
	"tfstage/runner"
)

var (
	bin           string // holds tfstage, and the engine as "engine"
	enginePath    string
	engineVersion runner.Version
)

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "tfstage-test-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	if enginePath, err = lab.Engine(); err == nil {
		engineVersion, err = lab.Version(enginePath)
	}
	if err == nil {
		_, err = lab.Build(bin)
	}
	if err = errors.Join(err, os.Symlink(enginePath, filepath.Join(bin, "engine"))); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// environment has nothing of the developer's own settings or credentials.
func environment(home string) []string {
	env := []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + home, "TFSTAGE_ENGINE=" + enginePath, "NO_COLOR=1",
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0",
	}
	if config, err := lab.Installed("cli.tfrc"); err == nil {
		env = append(env, "TF_CLI_CONFIG_FILE="+config)
	}
	return env
}

// available reports whether a program, or "providers", is there. In CI all of them must be.
func available(name string) (bool, error) {
	_, err := exec.LookPath(name)
	if name == "providers" {
		_, err = lab.Installed("mirror")
	}
	if err != nil && os.Getenv("TFSTAGE_TEST_COMPLETE") != "" {
		return false, err
	}
	return err == nil, nil
}

func need(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if there, err := available(name); err != nil {
			t.Fatal(err)
		} else if !there {
			t.Skipf("%s is not installed", name)
		}
	}
}

// slow marks a test whose result does not depend on which engine the suite runs on.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}

// reporter is what both testing and rapid offer.
type reporter interface {
	Helper()
	Fatalf(string, ...any)
}

type project struct {
	t           reporter
	dir, tmp    string
	env         []string
	mayFallBack bool // the test expects sources to be found by reference
}

// newProject writes main.tf, and any further files in txtar form after it.
func newProject(t *testing.T, files string) *project { return projectIn(t, t.TempDir(), files) }

func projectIn(t reporter, root, files string) *project {
	p := &project{t: t, dir: filepath.Join(root, "work"), tmp: filepath.Join(root, "tmp")}
	p.env = append(environment(root), "TMPDIR="+p.tmp)
	p.check(errors.Join(os.MkdirAll(p.dir, 0o755), os.MkdirAll(p.tmp, 0o755)))
	archive := txtar.Parse([]byte(files))
	if len(bytes.TrimSpace(archive.Comment)) > 0 {
		p.write("main.tf", string(archive.Comment))
	}
	for _, file := range archive.Files {
		p.write(file.Name, string(file.Data))
	}
	return p
}

// eachArchive runs a test for each archive in a folder of testdata.
func eachArchive(t *testing.T, folder string, test func(*testing.T, *txtar.Archive)) {
	files, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			test(t, archive)
		})
	}
}

func example(t *testing.T, name string) *project {
	p := newProject(t, "")
	p.check(os.CopyFS(p.dir, os.DirFS(filepath.Join(lab.Root(), "examples", name))))
	return p
}

func (p *project) check(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.check(errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o755), os.WriteFile(p.path(name), []byte(text), 0o755)))
}

func (p *project) read(name string) string {
	content, _ := os.ReadFile(p.path(name))
	return string(content)
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	if program == "tfstage" || program == "engine" {
		program = filepath.Join(bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *project) try(program string, args ...string) (code int, output string) {
	p.t.Helper()
	cmd := p.command(program, args...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.check(err)
	}
	p.check(silentFault(string(printed), p.mayFallBack))
	return cmd.ProcessState.ExitCode(), string(printed)
}

// silentFault finds what tfstage works around, and what would so let a test pass for the wrong reason.
func silentFault(printed string, mayFallBack bool) error {
	switch {
	case strings.Contains(printed, "internal error in tfstage"):
		return fmt.Errorf("tfstage recovered from a panic:\n%s", printed)
	case !mayFallBack && (strings.Contains(printed, "(may be needed") || strings.Contains(printed, "may wait for")):
		return fmt.Errorf("tfstage fell back on references:\n%s", printed)
	}
	return nil
}

func (p *project) run(want int, program string, args ...string) string {
	p.t.Helper()
	code, output := p.try(program, args...)
	if code != want {
		p.t.Fatalf("%s %q exited %d, want %d:\n%s", program, args, code, want, output)
	}
	return output
}

// holds checks the instances in the state.
func (p *project) holds(want ...string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.instances(), cmp.Comparer(slices.Equal[[]string])); diff != "" {
		p.t.Fatalf("the state differs (-want +got):\n%s", diff)
	}
}

func (p *project) instances() []string {
	printed, _ := p.command("engine", "state", "list").Output() // it fails if there is no state
	return slices.Sorted(strings.FieldsFuncSeq(string(printed), func(r rune) bool { return r == '\n' }))
}

type previewed struct {
	Address, Deposed, Action, Certainty string
	Trial                               bool
}

type report struct {
	Preview struct{ Changes []previewed }
	Outcome string
	Stages  []struct {
		Targets []struct{ Address, Reason string }
		Changes []struct {
			Address, Action string
			Applied         bool
		}
	}
}

func (p *project) report() (r report) {
	p.t.Helper()
	p.check(json.Unmarshal([]byte(p.read("report.json")), &r))
	return r
}

// staging prints the targets of each early stage, such as "a b | c".
func (r report) staging() string {
	var stages []string
	for _, s := range r.Stages {
		var targets []string
		for _, target := range s.Targets {
			targets = append(targets, strings.ReplaceAll(target.Address, "terraform_data.", ""))
		}
		if targets != nil {
			stages = append(stages, strings.Join(targets, " "))
		}
	}
	return strings.Join(stages, " | ")
}

func (p *project) says(output string, phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			p.t.Fatalf("%q is missing from:\n%s", phrase, output)
		}
	}
}

// transcript collects the output of a process that is still running.
type transcript struct {
	sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(chunk []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.text.Write(chunk)
}

func (t *transcript) String() string {
	t.Lock()
	defer t.Unlock()
	return t.text.String()
}

func (p *project) await(what fmt.Stringer, phrase string, times int) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); strings.Count(what.String(), phrase) < times; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%q did not appear %d times in:\n%s", phrase, times, what)
		}
	}
}

func (p *project) serve(t *testing.T, name string) {
	t.Helper()
	env, stop, err := lab.StartService(name, t.TempDir())
	if errors.Is(err, lab.ErrAbsent) && os.Getenv("TFSTAGE_TEST_COMPLETE") == "" {
		t.Skip(err)
	}
	p.check(err)
	t.Cleanup(stop)
	p.env = append(p.env, env...)
}
