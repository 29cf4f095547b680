//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// slowChain has two early stages. The first waits until the file "go" exists.
const slowChain = `
resource "terraform_data" "quick" {}
resource "terraform_data" "zones" {
  input = [substr(terraform_data.quick.id, 0, 0)]
  provisioner "local-exec" { command = "echo waiting; for i in $(seq 1200); do test -e go && break; sleep 0.1; done" }
}
resource "terraform_data" "subnet" { count = length(compact(terraform_data.zones.output)) + 1 }
resource "terraform_data" "route" { count = length(terraform_data.subnet[0].id) > 0 ? 1 : 0 }
`

const waiting = "(local-exec): waiting"

var (
	firstStage = []string{"terraform_data.quick", "terraform_data.zones"}
	wholeChain = []string{"terraform_data.quick", "terraform_data.route[0]", "terraform_data.subnet[0]", "terraform_data.zones"}
)

type terminal struct {
	*project
	cmd    *exec.Cmd
	keys   *os.File
	screen transcript
	closed chan struct{}
}

func (p *project) atTerminal(args ...string) *terminal {
	term := &terminal{project: p, cmd: p.command("tfstage", args...), closed: make(chan struct{})}
	var err error
	term.keys, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 100})
	p.check(err)
	go func() {
		_, _ = io.Copy(&term.screen, term.keys) // it ends with an error when the terminal closes
		close(term.closed)
	}()
	return term
}

func (term *terminal) press(keys string) {
	_, err := term.keys.WriteString(keys)
	term.check(err)
}

func (term *terminal) answer(question int, text string) {
	term.await(&term.screen, "Enter a value:", question)
	term.press(text + "\n")
}

func (term *terminal) exits(want int) string {
	term.t.Helper()
	_ = term.cmd.Wait()
	<-term.closed
	term.check(term.keys.Close())
	if code := term.cmd.ProcessState.ExitCode(); code != want {
		term.t.Fatalf("exit code %d, want %d:\n%s", code, want, &term.screen)
	}
	term.check(silentFault(term.screen.String(), term.mayFallBack))
	return term.screen.String()
}

func TestYesThenNoKeepsOnlyTheFirstStage(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	term := p.atTerminal("apply")
	term.answer(1, "yes")
	term.await(&term.screen, "s terraform_data.zones", 1)
	term.await(&term.screen, " 1/2 ", 1)
	term.press("yes\n") // typed ahead, so it must not approve the second stage
	p.write("go", "")
	term.answer(2, "no")
	p.says(term.exits(1), "stage 2 was not approved", "Stage 1: 2 added", "tfstage apply")
	p.holds(firstStage...)
}

func TestAPersonMayApproveAnEarlyReplacement(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	p.write("go", "")
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.run(0, "engine", "taint", "terraform_data.zones")
	p.says(p.atTerminal("apply", "-auto-approve").exits(1), "-allow-early-destroy")
	term := p.atTerminal("apply")
	term.answer(1, "yes")
	p.says(term.exits(0), "Warning: stage 1 deletes or replaces", "Apply complete! Resources: 1 added, 0 changed, 1 destroyed.")
}

func TestCtrlCAtTheQuestionAppliesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain+"variable \"token\" { sensitive = true }\n")
	term := p.atTerminal("apply")
	term.await(&term.screen, "Enter a value:", 1)
	term.answer(1, "hunter2")
	term.await(&term.screen, "Enter a value:", 2)
	term.press("\x03")
	if screen := term.exits(1); strings.Contains(screen, "hunter2") {
		t.Errorf("a sensitive answer was echoed:\n%s", screen)
	}
	p.holds()
}

func TestContinueAsksOnceAndAgainOnlyOutsideThePreview(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	p.write("go", "")
	term := p.atTerminal("apply", "-continue")
	term.answer(1, "yes")
	p.says(term.exits(0), "Planning...", "Blocked: working out stage 1", "all of these actions", "Stage 3 of 3")
	p.holds(wholeChain...)

	p.write("main.tf", strings.Replace(slowChain, `input = [`, `input = ["more", `, 1)+`resource "terraform_data" "x" {}`)
	p.write("main_override.tf", `resource "terraform_data" "route" { input = length(terraform_data.subnet) }`)
	term = p.atTerminal("apply", "-continue", "-trial-plan=false")
	term.answer(1, "yes")
	term.answer(2, "no")
	p.says(term.exits(1), "update terraform_data.route[0]: it could not be planned for the preview")
}

func TestTheBarTellsTheTimeLeftOfTheWholeChain(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain+`resource "terraform_data" "last" { input = terraform_data.zones.id }
resource "terraform_data" "user" { for_each = toset([terraform_data.last.id]) }
-- earlier.json --
{"format_version": 1, "outcome": "converged", "stages": [{"changes": [{"address": "terraform_data.zones", "action": "create", "seconds": 1800}]}]}`)
	term := p.atTerminal("apply", "-auto-approve", "-timings=earlier.json")
	p.await(&term.screen, "about 59m", 1)
	p.write("go", "")
	p.says(term.exits(0), "s left")
}
