//go:build linux

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Only the network decides the keys, which tracing by reference cannot tell.
const routes = `
variable "release" { default = "1" }
variable "workspace_secret" { default = "" }
resource "terraform_data" "network" { triggers_replace = var.release }
resource "terraform_data" "database" { input = "orders-${var.release}" }
locals { routes = { (terraform_data.network.id) = terraform_data.database.id } }
resource "terraform_data" "route" { for_each = local.routes }
output "routes" { value = length(terraform_data.route) }
output "password" {
  value     = "swordfish"
  sensitive = true
}
`

func (p *project) staged(want string) {
	p.t.Helper()
	if got := p.report().staging(); got != want {
		p.t.Fatalf("the stages were %q, want %q", got, want)
	}
}

func (p *project) neverSays(output string, phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(output, phrase) {
			p.t.Fatalf("%q is in:\n%s", phrase, output)
		}
	}
}

func TestHostedRunsAreStagedByValueAndNeverEmpty(t *testing.T) {
	s := &service{}
	p := hosted(t, s, routes)
	output := p.run(0, "tfstage", "apply", "-auto-approve", "-report=report.json")
	p.staged("network")
	p.says(output, `+ input  = "orders-1"`, "Plan: 3 to add", "/runs/run-1\n", "/runs/run-3\n", "Resources: 3 added", "routes = 1")
	p.neverSays(output, "Run status", "left waiting", "Saved the plan")
	output = p.run(0, "tfstage", "apply", "-verbose")
	p.says(output, "Resources: 0 added")
	p.neverSays(output, " apply ", "Enter a value", "left waiting")
	p.run(0, "tfstage", "plan", "-out=empty", "-detailed-exitcode")
	p.says(p.run(0, "tfstage", "apply", "empty"), "Resources: 0 added")
	p.says(p.run(0, "tfstage", "destroy", "-auto-approve"), "Resources: 3 destroyed")
	p.says(p.run(0, "tfstage", "destroy", "-auto-approve"), "Resources: 0 destroyed")
}

func TestHostedJSONIsOneStream(t *testing.T) {
	p := hosted(t, &service{}, routes)
	printed, err := p.command("tfstage", "apply", "-auto-approve", "-json").Output()
	p.check(err)
	counts := map[string]int{}
	for line := range strings.Lines(string(printed)) {
		var event struct{ Type string }
		p.check(json.Unmarshal([]byte(line), &event))
		counts[event.Type]++
	}
	for kind, want := range map[string]int{"version": 1, "planned_change": 3, "apply_complete": 3, "diagnostic": 0, "outputs": 1, "tfstage_result": 1} {
		if counts[kind] != want {
			t.Errorf("%d events of type %s, want %d, in:\n%s", counts[kind], kind, want, printed)
		}
	}
	p.says(string(printed), "/runs/run-2", `"routes":{"sensitive":false,"type":"number","value":1}`)
	p.neverSays(string(printed), "swordfish", "orders-1")
}

func TestHostedLookingLeavesNoRunToConfirm(t *testing.T) {
	s := &service{vcs: true}
	p := hosted(t, s, routes)
	p.says(p.run(0, "tfstage", "plan"), "terraform_data.network (needed)", `+ input  = "orders-1"`, "Plan: 3 to add")
	p.says(p.run(0, "tfstage", "explain"), "/runs/run-3\n", "waits for terraform_data.network.id")
	if waiting := s.waiting(); waiting != nil {
		t.Errorf("%v could be confirmed", waiting)
	}
	refusal := p.run(1, "tfstage", "apply", "-auto-approve")
	p.says(refusal, "TF_CLI_ARGS_plan")
	p.neverSays(refusal, "tfstage apply")
	if waiting := s.waiting(); waiting != nil {
		t.Errorf("after the refusal, %v could be confirmed", waiting)
	}
}

func TestHostedReviewGoesOnWithoutTheWorkspacesVariables(t *testing.T) {
	s := &service{}
	p := hosted(t, s, routes)
	p.says(p.run(0, "tfstage", "plan", "-out=stage", "-var=release=7"), "left waiting", "/runs/run-2\n")
	output := p.run(0, "tfstage", "apply", "-continue", "stage")
	p.says(output, "orders-7", "Resources: 3 added")
	p.neverSays(output, "left waiting")
	if given := s.runs[len(s.runs)-1].asked.Variables; len(given) != 1 || given[0].Key != "release" {
		t.Errorf("the last run was given %v, want the release alone", given)
	}
}

func TestHostedLocalExecutionIsAnOrdinaryBackend(t *testing.T) {
	s := &service{localExecution: true}
	p := hosted(t, s, routes)
	p.says(p.run(0, "tfstage", "plan"), "terraform_data.network (needed)")
	p.run(0, "tfstage", "apply", "-auto-approve", "-report=report.json")
	p.staged("network")
	p.write("import.tf", "import {\n  to = terraform_data.legacy\n  id = \"old\"\n}\n")
	p.says(p.run(0, "tfstage", "plan", "-generate-config-out=generated.tf"), "1 to import")
	p.says(p.read("generated.tf"), "legacy")
}

func TestHostedFailedRunThatCannotBeShownIsTracedByReference(t *testing.T) {
	p := hosted(t, &service{noFailedPlans: true}, routes)
	p.mayFallBack = true
	p.says(p.run(0, "tfstage", "apply", "-auto-approve", "-report=report.json", "-check=true"), "Prerequisites are found by reference")
	p.staged("database network")
}

func TestHostedWithoutAdminOnlyCreatesEarly(t *testing.T) {
	s := &service{noAdmin: true}
	p := hosted(t, s, routes)
	p.mayFallBack = true
	p.says(p.run(1, "tfstage", "apply", "-auto-approve", "-check=true"), "admin access", "No stage was applied", "/runs/run-2\n")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve"), "admin access", "Resources: 3 added")
	before := p.instances()
	p.says(p.run(1, "tfstage", "apply", "-auto-approve", "-var=release=2", "-allow-early-destroy"), "does more than create", "admin access")
	p.holds(before...)
}

func TestHostedFailureIsAccountedForByTheState(t *testing.T) {
	p := hosted(t, &service{}, `
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "exit 1" }
}`)
	p.says(p.run(1, "tfstage", "apply", "-auto-approve"), "Stage 1, in part: 1 added", "may exist as tainted: terraform_data.second")
}

func TestHostedQueueIsShownAndAnInterruptedRunIsNamed(t *testing.T) {
	s := &service{queued: true}
	p := hosted(t, s, routes)
	var printed transcript
	cmd := p.command("tfstage", "apply", "-auto-approve", "-report=report.json")
	cmd.Stdout, cmd.Stderr = &printed, &printed
	p.check(cmd.Start())
	p.await(&printed, "/runs/run-1\n", 1)
	p.await(&printed, "Waiting for 1 run(s) to finish", 1)
	p.check(cmd.Process.Signal(syscall.SIGINT))
	if err := cmd.Wait(); err == nil {
		t.Fatal("an interrupted run exited 0")
	}
	_, ending, _ := strings.Cut(printed.String(), "left waiting")
	p.says(ending, "/runs/run-1\n")
	p.says(p.read("report.json"), "waiting_runs")
}

func TestHostedDeclinedRunIsNamed(t *testing.T) {
	s := &service{}
	p := hosted(t, s, routes)
	_, ending, _ := strings.Cut(p.run(1, "tfstage", "apply"), "left waiting")
	p.says(ending, "/runs/run-2\n")
	p.neverSays(ending, "run-1")
	if !slices.Equal(s.waiting(), []string{"run-2"}) {
		t.Errorf("%v are waiting", s.waiting())
	}
}

func TestHostedPendingReplacementIsPassedOnWithoutAMarker(t *testing.T) {
	p := hosted(t, &service{}, `
variable "release" { default = "1" }
resource "terraform_data" "image" { input = var.release }
resource "terraform_data" "rollout" { for_each = toset([terraform_data.image.output]) }
resource "terraform_data" "cache" {
  depends_on = [terraform_data.rollout]
  lifecycle { replace_triggered_by = [terraform_data.image.output] }
}`)
	const replaced = "terraform_data.cache: Creation complete"
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.says(p.run(1, "tfstage", "apply", "-auto-approve", "-var=release=2", "-max-stages=1"), "the next run in this folder makes them")
	p.holds("terraform_data.cache", "terraform_data.image", `terraform_data.rollout["1"]`)
	p.says(p.run(0, "tfstage", "apply", "-auto-approve", "-var=release=2"), replaced)

	// Without the folder's records, the plan's file has it.
	p.run(0, "tfstage", "plan", "-var=release=3", "-out=stage")
	p.run(3, "tfstage", "apply", "stage")
	p.run(0, "rm", "-r", ".terraform/tfstage")
	p.run(0, "tfstage", "plan", "-var=release=3", "-out=stage")
	p.says(p.run(0, "tfstage", "apply", "stage"), replaced)
}
