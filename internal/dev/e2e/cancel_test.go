//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tfstage/internal/dev/lab"
)

// lockedState is a backend whose lock, unlike a local one, outlives an engine that is killed.
type lockedState struct {
	locked  atomic.Bool
	unlocks sync.RWMutex // a test holds it to keep the engine from ending
	content atomic.Value
}

func (s *lockedState) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case "LOCK":
		if s.locked.Swap(true) {
			w.WriteHeader(http.StatusLocked)
		}
	case "UNLOCK":
		s.unlocks.RLock()
		defer s.unlocks.RUnlock()
		s.locked.Store(false)
	case http.MethodGet:
		content, _ := s.content.Load().([]byte)
		_, _ = w.Write(content) // the engine reports an answer that is cut short
	default:
		content, _ := io.ReadAll(r.Body)
		s.content.Store(content)
	}
}

// job is the shell of a CI job that applies slowChain.
type job struct {
	*project
	state lockedState
	pid   int
	ended chan int // gets the shell's exit code, even if tfstage runs on
	log   transcript
	pipe  *os.File // the runner's end of the job's output
}

func newJob(t *testing.T) *job {
	j := &job{project: newProject(t, slowChain), ended: make(chan int, 1)}
	server := httptest.NewServer(&j.state)
	t.Cleanup(server.Close)
	j.write("backend.tf", "terraform {\n backend \"http\" {}\n}\n")
	j.env = append(j.env, "TF_HTTP_ADDRESS="+server.URL, "TF_HTTP_LOCK_ADDRESS="+server.URL, "TF_HTTP_UNLOCK_ADDRESS="+server.URL,
		"RUNNER_TEMP="+j.tmp, "GITHUB_OUTPUT="+j.path("outputs"), "GITHUB_STEP_SUMMARY="+j.path("summary.md"),
		"INIT=true", "COMMAND=apply", "ARGS=-auto-approve")
	return j
}

// startUntil starts the shell, and returns once the log has the phrase.
func (j *job) startUntil(phrase, shell string, args ...string) {
	j.t.Helper()
	pipe, output, err := os.Pipe()
	j.check(err)
	cmd := j.command(shell, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	j.check(cmd.Start())
	j.check(output.Close())
	j.pid, j.pipe = cmd.Process.Pid, pipe
	go func() { _, _ = io.Copy(&j.log, pipe) }()
	go func() {
		_ = cmd.Wait()
		j.ended <- cmd.ProcessState.ExitCode()
	}()
	j.await(&j.log, phrase, 1)
}

func (j *job) startActionUntil(phrase string) {
	j.t.Helper()
	j.startUntil(phrase, "bash", "-eo", "pipefail", "-c", j.actionStep("run").Run)
}

func (j *job) signalShell(signal syscall.Signal) { j.check(syscall.Kill(j.pid, signal)) }

func (j *job) exits(want int) {
	j.t.Helper()
	select {
	case code := <-j.ended:
		if code != want {
			j.t.Fatalf("the shell exited %d, want %d:\n%s", code, want, &j.log)
		}
	case <-time.After(time.Minute):
		j.t.Fatalf("the shell has not ended:\n%s", &j.log)
	}
}

func (j *job) reportsAnInterrupt() {
	j.t.Helper()
	j.says(j.output("outcome"), "interrupted")
	j.says(j.read("summary.md"), "tfstage apply: interrupted")
	j.says(j.run(0, "cat", j.output("report")), `"outcome": "interrupted"`)
}

// retryMarker is in the state once the run of a saved plan has stopped short.
const retryMarker = "terraform_data.tfstage_pending"

func (j *job) endedCleanly(markers ...string) {
	j.t.Helper()
	if j.state.locked.Load() {
		j.t.Fatalf("the state is still locked:\n%s", &j.log)
	}
	j.holds(slices.Sorted(slices.Values(slices.Concat(firstStage, markers)))...)
	j.write("go", "")
	j.run(0, "tfstage", "apply", "-auto-approve", "-allow-early-destroy") // the interrupted object is tainted
	j.holds(wholeChain...)
}

func TestACancelledActionUnlocksTheState(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	j.startActionUntil(waiting)
	j.state.unlocks.Lock()
	j.signalShell(syscall.SIGINT)
	j.await(&j.log, "tfstage: interrupted", 1)
	// These would abort the engine if the shell passed them on.
	for range 2 {
		j.signalShell(syscall.SIGTERM)
		time.Sleep(200 * time.Millisecond)
	}
	if len(j.ended) > 0 || strings.Contains(j.log.String(), "aborting") {
		t.Errorf("the engine was not waited for:\n%s", &j.log)
	}
	j.state.unlocks.Unlock()
	j.exits(1)
	j.finishAction()
	j.reportsAnInterrupt()
	j.endedCleanly()
}

func TestTheActionWaitsForTfstageOnceItsShellIsKilled(t *testing.T) {
	for name, warned := range map[string]bool{"after an interrupt": true, "with no warning": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJob(t)
			j.startActionUntil(waiting)
			j.state.unlocks.Lock()
			if warned {
				j.signalShell(syscall.SIGINT)
				j.await(&j.log, "tfstage: interrupted", 1)
			}
			j.signalShell(syscall.SIGKILL)
			j.exits(-1)
			j.check(j.pipe.Close())
			time.AfterFunc(3*time.Second, j.state.unlocks.Unlock)
			if printed := j.finishAction(); printed != "" {
				t.Errorf("the last step printed:\n%s", printed)
			}
			j.reportsAnInterrupt()
			j.endedCleanly()
		})
	}
}

func TestTheActionDoesNotWaitForEver(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	j.startActionUntil(waiting)
	j.state.unlocks.Lock()
	j.signalShell(syscall.SIGKILL)
	j.exits(-1)
	env := j.env
	j.env = append(j.env, "BASH_ENV="+j.path("hurry.sh"))
	j.write("hurry.sh", "sleep() { :; }")
	printed := j.finishAction()
	j.state.unlocks.Unlock()
	j.says(printed, "::error::tfstage has not stopped in time")
	j.env = env
	j.finishAction() // so that tfstage ends before the test does
}

// A real init is over too soon to be interrupted. This one even exits 0 when it is.
const slowInit = `#!/bin/sh
test "$1" = init || exec engine "$@"
trap 'touch stopped; exit 0' TERM
echo initialising
for i in $(seq 1200); do sleep 0.1; done
`

func TestAnActionCancelledDuringInitAppliesNothing(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	j.write("slow-init", slowInit)
	j.env = append(j.env, "TFSTAGE_ENGINE="+j.path("slow-init"))
	j.startActionUntil("initialising")
	j.signalShell(syscall.SIGINT)
	j.exits(1)
	j.run(0, "test", "-e", "stopped")
	j.finishAction()
	j.says(j.output("outcome"), "interrupted")
	if report := j.run(0, "cat", j.output("report")); report != "" {
		t.Errorf("the apply ran:\n%s", report)
	}
}

func TestACancelledBootstrapScriptUnlocksTheState(t *testing.T) {
	for name, cancel := range map[string]func(shell int) error{
		"SIGTERM to the shell": func(shell int) error { return syscall.Kill(shell, syscall.SIGTERM) },
		"SIGINT to the group":  func(shell int) error { return syscall.Kill(-shell, syscall.SIGINT) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJob(t)
			j.run(0, "engine", "init")
			j.startUntil(waiting, "sh", lab.Root()+"/examples/ci-bootstrap/bootstrap.sh", "true")
			j.check(cancel(j.pid))
			j.exits(1)
			j.endedCleanly()
		})
	}
}

func TestACancelledGitLabJobUnlocksTheState(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	script := decodeYAML[struct {
		Apply struct{ Script []string } `json:"tfstage-apply"`
	}](j.project, "examples/ci-bootstrap/gitlab-ci.yml").Apply.Script
	j.run(0, "engine", "init")
	j.run(0, "tfstage", "plan", "-out=stage.tfplan")
	// The lines between these fetch the plan.
	j.startUntil(waiting, "bash", "-ec", script[0]+"\n"+script[len(script)-1]+"\necho done")
	j.check(syscall.Kill(-j.pid, syscall.SIGTERM))
	j.exits(1)
	j.endedCleanly(retryMarker)
}
