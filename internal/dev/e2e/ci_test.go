//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	yaml "github.com/zclconf/go-cty-yaml"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func decodeYAML[T any](p *project, name string) (document T) {
	source := []byte(p.fromCheckout(name))
	ty, err := yaml.Standard.ImpliedType(source)
	p.check(err)
	value, err := yaml.Standard.Unmarshal(source, ty)
	p.check(err)
	text, err := ctyjson.Marshal(value, ty)
	p.check(err)
	p.check(json.Unmarshal(text, &document))
	return document
}

// wrapper does what the default wrapper of setup-terraform does.
const wrapper = `#!/bin/sh
printed=$(mktemp)
engine "$@" >"$printed"
status=$?
tee -a "$GITHUB_OUTPUT" <"$printed"
case $status in 0|2) exit 0;; esac
exit 1
`

// actionStep returns the step of action.yml that has this id.
func (p *project) actionStep(id string) githubStep {
	steps := p.action()
	return steps[slices.IndexFunc(steps, func(step githubStep) bool { return step.ID == id })]
}

func (p *project) action() []githubStep {
	return decodeYAML[struct{ Runs struct{ Steps []githubStep } }](p, "action.yml").Runs.Steps
}

// output returns the latest value that a step has given an output.
func (p *project) output(name string) (value string) {
	for line := range strings.Lines(p.read("outputs")) {
		if rest, is := strings.CutPrefix(line, name+"="); is {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}

// finishAction runs the Action's last step.
func (p *project) finishAction() string {
	p.t.Helper()
	last := p.actionStep("finish")
	p.says(last.If, "always()")
	return p.run(0, "env", "FILES="+p.output("files"), "bash", "-eo", "pipefail", "-c", last.Run)
}

// recipeProject has a release for a recipe to install. Its tfstage notes each use in the file "used".
func recipeProject(t *testing.T) *project {
	if runtime.GOOS != "linux" {
		t.Skip("the recipes are for Linux runners")
	}
	need(t, "curl", "jq")
	p := example(t, "ci-bootstrap")
	p.write("releases/v1.2.3/tfstage", "#!/bin/sh\necho \"$* details=$TFSTAGE_SUMMARY_DETAILS\" >>used\n"+
		"exec "+bin+"/tfstage \"$@\"\n")
	p.run(0, "sh", "-ec", "cd releases/v1.2.3; tar -czf tfstage_v1.2.3_linux_"+runtime.GOARCH+".tar.gz tfstage\n"+
		"sha256sum *.tar.gz >SHA256SUMS")
	p.env = append(p.env, "RELEASE=v1.2.3", "RELEASES_URL=file://"+p.path("releases"))
	return p
}

// freshCheckout removes what a job has left in the folder, but for the state.
func (p *project) freshCheckout() {
	p.run(0, "rm", "-rf", ".terraform", "stage.tfplan", "report.json", "planned.md", "applied.md", "early-destroy.txt")
}

// recipe is a service with one pull request.
type recipe struct {
	*project
	job     func(name string, succeeds bool) (log string) // runs "plan" or "apply"
	label   func(on bool)
	comment func() string // fails unless the recipe has made exactly one
}

// failsEarly takes a recipe through plans that fail before they begin.
func (r recipe) failsEarly() {
	r.write("broken.tf", `module "absent" { source = "./absent" }`)
	r.job("plan", false)
	r.says(r.comment(), "There is no plan to merge for abc", "[the log](")
	r.check(os.Remove(r.path("broken.tf")))

	sums := r.read("releases/v1.2.3/SHA256SUMS")
	for _, wrong := range []string{strings.Repeat("0", 64) + sums[64:], ""} {
		r.write("releases/v1.2.3/SHA256SUMS", wrong)
		r.says(r.job("plan", false), "sha256sum: ")
	}
	r.write("releases/v1.2.3/SHA256SUMS", sums)
	r.job("apply", false)
	r.says(r.comment(), "The merge job did not finish")
}

// mergesAndRunsAgain takes it through a merge job that fails before the second stage.
func (r recipe) mergesAndRunsAgain() {
	r.job("plan", true)
	r.says(r.comment(), "This is the plan for abc", "north")
	r.says(r.read("used"), "details=true")
	r.env = append(r.env, "TFSTAGE_CHECK=mkdir checked")
	r.job("apply", false)
	r.says(r.comment(), "Run the job again")
	r.holds("terraform_data.account", retryMarker)
	r.env = append(r.env, "TFSTAGE_CHECK=true")
	r.job("apply", true)
	r.says(r.comment(), "is applied", "tfstage apply: converged")
	r.holds(bootstrapped...)
}

// needsTheLabel takes it through a pull request that destroys early.
func (r recipe) needsTheLabel() {
	r.write("main.tf", strings.Replace(r.read("main.tf"), "  input", "  triggers_replace = 1\n  input", 1))
	r.job("plan", false)
	r.says(r.comment(), "There is no plan to merge", "allow-early-destroy")
	r.label(true)
	r.job("plan", true)
	r.label(false)
	r.says(r.job("apply", false), "allow-early-destroy has changed")
	r.label(true)
	r.job("apply", true)
}

// stopsOutsideThePreview takes it through a merge job that exits 3.
func (r recipe) stopsOutsideThePreview() {
	r.write("more.tf", `
resource "terraform_data" "seed" { input = 1 }
resource "terraform_data" "copy" {
  count = terraform_data.seed.output
  input = file("value.txt")
}`)
	r.write("value.txt", "reviewed")
	r.job("plan", true)
	r.write("value.txt", "another")
	r.job("apply", false)
	r.says(r.comment(), "stopped at the end of what was reviewed", "Plan again")
}

func (r recipe) runsAWeekOfRequests() {
	r.failsEarly()
	r.mergesAndRunsAgain()
	r.needsTheLabel()
	r.stopsOutsideThePreview()
}

func TestAWrapperGetsNoPlanJSONIntoTheStepsOutputs(t *testing.T) {
	t.Parallel()
	p := example(t, "ci-bootstrap")
	p.write("wrapper", wrapper)
	p.env = append(p.env, "GITHUB_OUTPUT="+p.path("outputs"))
	p.run(0, "tfstage", "plan", "-engine=./wrapper")
	if outputs := p.read("outputs"); strings.Contains(outputs, "resource_changes") || outputs == "" {
		t.Errorf("the step's outputs are:\n%s", outputs)
	}
}

// atlantisProject has what Atlantis gives a custom step. The two parts of the engine's name are joined, or else the first is used.
func atlantisProject(t *testing.T, distribution, version string) *project {
	p := example(t, "ci-bootstrap")
	p.env = append(p.env, "PLANFILE="+p.path("default.tfplan"), "SHOWFILE="+p.path("default.json"), "WORKSPACE=default",
		"ATLANTIS_TERRAFORM_DISTRIBUTION="+distribution, "ATLANTIS_TERRAFORM_VERSION="+version,
		"TRUSTED_COPIES="+p.path("trusted"), "BASE_REPO_OWNER=team", "BASE_REPO_NAME=infra", "REPO_REL_DIR=prod")
	p.write("trusted/team/infra/README.md", "")
	return p
}

// atlantis runs a phase of the workflow up to its first failure, for a comment with the given words after "--".
func (p *project) atlantis(want int, phase string, words ...string) (printed string) {
	p.t.Helper()
	var escaped []string
	for _, word := range words {
		escaped = append(escaped, `\`+strings.Join(strings.Split(word, ""), `\`))
	}
	p.env = append(p.env, "COMMENT_ARGS="+strings.Join(escaped, ","))
	phases := decodeYAML[struct {
		Workflows map[string]map[string]struct{ Steps []json.RawMessage }
	}](p, "examples/ci-bootstrap/atlantis.yml").Workflows["tfstage"]
	code := 0
	for _, raw := range phases[phase].Steps {
		var step struct {
			Run string
			Env struct{ Name, Command string }
		}
		if json.Unmarshal(raw, &step) != nil {
			step.Run = "engine " + strings.Trim(string(raw), `"`) // a step of Atlantis's own
		}
		if step.Env.Name != "" {
			p.env = append(p.env, step.Env.Name+"="+strings.TrimSpace(p.run(0, "sh", "-c", step.Env.Command)))
		}
		var output string
		code, output = p.try("sh", "-c", step.Run)
		if printed += output; code != 0 {
			break
		}
	}
	if code != want {
		p.t.Fatalf("atlantis %s %q exited %d, want %d:\n%s", phase, words, code, want, printed)
	}
	return printed
}

func TestTheAtlantisWorkflowRuns(t *testing.T) {
	t.Parallel()
	p := atlantisProject(t, "eng", "ine")
	if got := captures(`Plan: (\d+) to add, \d+ to change, \d+ to destroy\.`, p.atlantis(0, "plan")); !slices.Equal(got, []string{"3"}) {
		t.Errorf("Atlantis would read %q to add, want 3", got)
	}
	preview := p.read("default.json")
	p.check(os.RemoveAll(p.path(".terraform")))
	p.atlantis(0, "apply")
	p.holds(bootstrapped...)
	if left := p.run(0, "find", ".", "-name", "default.tfplan"); left != "" {
		t.Errorf("the apply left %s", left)
	}
	if p.read("default.json") != preview {
		t.Error("the apply wrote SHOWFILE again")
	}
}

func TestAtlantisPassesOnACommentsFlagsAndTheWorkspacesVariables(t *testing.T) {
	t.Parallel()
	p := atlantisProject(t, "engine", "1.2.3") // there is no engine1.2.3
	p.write("more.tf", `
variable "said" {}
variable "filed" {}
output "both" { value = "${var.said}|${var.filed}" }
`)
	p.write("env/default.tfvars", `filed = "file"`)
	p.says(p.atlantis(1, "plan", "-between=touch ran"), "may not give -between")
	p.says(p.atlantis(1, "plan", "--check", "touch ran"), "may not give --check")
	const said = `a, "b" \,$(c) *`
	p.atlantis(0, "plan", "-var", "said="+said, "-lock-timeout=1s")
	p.says(p.atlantis(1, "apply", "-target=terraform_data.account"), `Give flags to "atlantis plan"`)
	p.atlantis(0, "apply")
	if got := p.run(0, "engine", "output", "-raw", "both"); got != said+"|file" {
		t.Errorf("the variables are %q", got)
	}
}

func TestAtlantisGivesPoliciesEveryStage(t *testing.T) {
	t.Parallel()
	p := atlantisProject(t, "eng", "ine")
	p.atlantis(0, "plan")
	p.says(p.read("default.json"), `terraform_data.network[\"south\"]`)
}

func TestAtlantisHonoursTrustedSettingsAndRefusesOthers(t *testing.T) {
	t.Parallel()
	const trusted, differs = "trusted/team/infra/prod/tfstage.hcl", "differs from the trusted"
	const settings = "stage \"account\" {\n  targets = [terraform_data.account]\n  after = \"touch ran\"\n}\n"
	p := atlantisProject(t, "eng", "ine")
	p.write("tfstage.hcl", settings)
	p.says(p.atlantis(1, "plan"), differs) // added
	p.write(trusted, settings)
	p.check(os.Remove(p.path("tfstage.hcl")))
	p.says(p.atlantis(1, "plan"), differs) // deleted
	p.write("tfstage.hcl", `check = "true"`)
	p.says(p.atlantis(1, "plan"), differs) // changed
	p.write("tfstage.hcl", settings)
	p.atlantis(0, "plan")
	p.write(trusted, "")
	p.says(p.atlantis(1, "apply"), differs) // no longer trusted
	p.write(trusted, settings)
	p.atlantis(0, "apply")
	p.run(0, "test", "-e", "ran")
	p.holds(bootstrapped...)
	p.check(os.RemoveAll(p.path("trusted")))
	p.says(p.atlantis(1, "plan"), "has no trusted copy")
}
