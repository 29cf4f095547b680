//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// httpBackend keeps the state in a server that refuses writes while the file "outage" exists.
func (p *project) httpBackend(t *testing.T) {
	var lock sync.Mutex
	var held []byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		_, err := os.Stat(p.path("outage"))
		switch {
		case r.Method == http.MethodGet:
			_, _ = w.Write(held) // the engine reports an answer that is cut short
		case err == nil:
			w.WriteHeader(http.StatusForbidden)
		default:
			held, _ = io.ReadAll(r.Body)
		}
	}))
	t.Cleanup(server.Close)
	p.write("backend.tf", fmt.Sprintf("terraform {\n backend \"http\" {\n address = %q\n retry_max = 0\n }\n}\n", server.URL))
	p.run(0, "engine", "init")
}

func TestAStateThatWasNotSavedIsPushedFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
resource "terraform_data" "first" {
  provisioner "local-exec" { command = "echo x >>made; test -e once || touch outage once" }
}
resource "terraform_data" "user" { for_each = toset([terraform_data.first.id]) }`)
	p.httpBackend(t)
	const push = "tfstage state push errored.tfstate"
	p.says(p.run(1, "tfstage", "apply", "-auto-approve", "-summary=summary.md"), push, "Only once errored.tfstate is pushed")
	p.says(p.read("summary.md"), push)
	p.check(os.Remove(p.path("outage")))
	for _, command := range []string{"apply", "destroy"} {
		p.says(p.run(1, "tfstage", command, "-auto-approve"), push)
	}
	p.run(0, "sh", "-c", push)
	p.run(0, "tfstage", "apply", "-auto-approve")
	if made := p.read("made"); made != "x\n" {
		t.Errorf("the first resource was made %d times", len(made)/2)
	}
	// The file is still there, and the state has moved on from it.
	p.run(0, "tfstage", "destroy", "-auto-approve")
}

type fileText struct {
	*project
	name string
}

func (f fileText) String() string { return f.read(f.name) }

func TestCtrlZPausesTheEngine(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
resource "terraform_data" "ticks" {
  provisioner "local-exec" { command = "for i in $(seq 1200); do test -e go && break; echo x >>ticks; sleep 0.05; done" }
}`)
	ticks := fileText{p, "ticks"}
	b := p.start(nil, "apply", "-auto-approve")
	for range 2 {
		p.await(ticks, "x", strings.Count(ticks.String(), "x")+2)
		b.signal(syscall.SIGTSTP, true)
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(b.cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
			t.Fatalf("tfstage did not pause: %v, %v", status, err)
		}
		time.Sleep(200 * time.Millisecond)
		before := ticks.String()
		if time.Sleep(time.Second); ticks.String() != before {
			t.Error("the engine worked on while tfstage was paused")
		}
		b.signal(syscall.SIGCONT, true)
	}
	p.write("go", "")
	if code := b.wait(); code != 0 {
		t.Errorf("exit code %d, want 0:\n%s", code, &b.printed)
	}
}

func TestAPersonIsToldOfAChangedFileAndGetsANewPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	term := p.atTerminal("apply")
	term.answer(1, "yes")
	term.await(&term.screen, waiting, 1)
	p.write("more.tf", `resource "terraform_data" "more" { count = length(terraform_data.subnet) }`)
	p.write("go", "")
	term.answer(2, "yes")
	term.answer(3, "yes")
	_, beforeQuestion, _ := strings.Cut(term.exits(0), "these files changed during the run")
	if beforeQuestion, _, _ = strings.Cut(beforeQuestion, "Enter a value"); !strings.Contains(beforeQuestion, "more.tf") || strings.Contains(beforeQuestion, "Plan:") {
		t.Errorf("the file is not named beside the question:\n%s", &term.screen)
	}
	p.holds(append([]string{"terraform_data.more[0]"}, wholeChain...)...)
}
