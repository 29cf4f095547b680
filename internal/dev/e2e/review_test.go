//go:build linux

package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const oneBlocker = `
resource "terraform_data" "network" {}
resource "terraform_data" "subnet" { for_each = toset([terraform_data.network.id]) }
`

func TestASignalReachesAllOfACommandAndItIsWaitedFor(t *testing.T) {
	const script = "#!/bin/sh\ntrap 'sleep 0.5; echo stopped >>log; exit 1' TERM\necho pushing\nfor i in $(seq 600); do sleep 0.1; done\n"
	args := []string{"apply", "-auto-approve", "-between=./push >>log 2>&1; true"}
	for name, start := range map[string]func(p *project) *exec.Cmd{
		"in a job":      func(p *project) *exec.Cmd { return p.start(nil, args...).cmd },
		"at a terminal": func(p *project) *exec.Cmd { return p.atTerminal(args...).cmd },
		"after a declared stage": func(p *project) *exec.Cmd {
			p.write("first.tf", `resource "terraform_data" "first" {}`)
			p.write("tfstage.hcl", "stage \"first\" {\n  targets = [terraform_data.first]\n  after = \"./push >>log 2>&1; true\"\n}\n")
			return p.start(nil, "apply", "-auto-approve").cmd
		},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, "ps")
			t.Parallel()
			p := newProject(t, oneBlocker)
			p.write("push", script)
			cmd := start(p)
			p.await(fileIn{p, "log"}, "pushing", 1)
			p.check(cmd.Process.Signal(syscall.SIGTERM))
			if cmd.Wait() == nil {
				t.Error("an interrupted run exited 0")
			}
			p.says(p.read("log"), "stopped")
			p.says(p.run(1, "tfstage", "apply", "-auto-approve", "-settings=none"), "still due")
		})
	}
}

type fileIn struct {
	*project
	name string
}

func (f fileIn) String() string { return f.read(f.name) }

func TestAnEditEndsTheApprovalOfThePreview(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	term := p.atTerminal("apply", "-continue")
	term.answer(1, "yes")
	term.await(&term.screen, waiting, 1)
	p.write("main.tf", slowChain+"# edited\n")
	p.write("go", "")
	term.answer(2, "yes")
	term.answer(3, "no")
	p.says(term.exits(1), "You are asked again before the next", "stage 3 was not approved")
}

func TestADeposedObjectDoesNotStandForTheLiveOne(t *testing.T) {
	need(t, "jq")
	t.Parallel()
	p := newProject(t, `resource "terraform_data" "database" { count = tonumber(file("count")) }`)
	p.write("count", "1")
	p.run(0, "engine", "apply", "-auto-approve")
	p.write("terraform.tfstate", p.run(0, "jq", `.resources[0].instances |= . + [.[0] | .deposed = "00000001" | .attributes.id = "old"]`, "terraform.tfstate"))
	p.write("more.tf", oneBlocker)
	p.run(0, "tfstage", "plan", "-out=p", "-check-preview=cat >preview.json")
	const liveActions = `[.resource_changes[] | select(.name == "database" and (.deposed | not)) | .change.actions[]] == ["no-op"]`
	p.run(0, "jq", "-e", liveActions, "preview.json")
	p.write("count", "0")
	output := p.run(3, "tfstage", "apply", "-continue", "-check-preview=jq -e '[.resource_changes[] | select(.deposed)] | length == 1'", "p")
	if strings.Count(output, "delete terraform_data.database[0]: it is not in the preview") != 1 || strings.Contains(output, "this deposed object") {
		t.Errorf("only the live object is outside the preview, but:\n%s", output)
	}
}

func TestHostedReviewBindsWhatGoesUpWithEachRun(t *testing.T) {
	p := hosted(t, &service{}, routes)
	p.write("release.auto.tfvars", `release = "reviewed"`)
	p.run(0, "tfstage", "plan", "-out=stage")
	p.says(p.run(1, "env", "TF_VAR_workspace_secret=mine", "tfstage", "apply", "-continue", "stage"), "workspace_secret is given now")
	p.write("release.auto.tfvars", `release = "other"`)
	p.says(p.run(1, "tfstage", "apply", "-continue", "stage"), "not the one that was reviewed, in release.auto.tfvars", "No stage was applied")
}
