//go:build unix

package e2e

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	yaml "github.com/zclconf/go-cty-yaml"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tfstage/internal/dev/lab"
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

// fakeGH keeps a comment, lists runs.json as the runs of workflow 5 for commit abc, and hands out the folder "artifact" as that of run 42.
const fakeGH = `#!/bin/sh
case "$1 $2" in
  "pr comment") cp "$5" comment.md ;;
  "run download") test "$3" = 42 && cp artifact/* . ;;
  "api repos/team/infra/actions/runs/99") echo '{"workflow_id": 5}' | jq -r "$4" ;;
  "api repos/team/infra/actions/workflows/5/runs?head_sha=abc&"*) jq -r "$4" runs.json ;;
  *) exit 1 ;;
esac
`

// otherRuns are newer than the reviewed one, and each differs from it in one way. Run 99 is the merge job's own.
const otherRuns = `
{"id": 99, "event": "pull_request", "conclusion": "success", "head_branch": "topic", "head_repository": {"full_name": "team/infra"}},
{"id": 46, "event": "push", "conclusion": "success", "head_branch": "topic", "head_repository": {"full_name": "team/infra"}},
{"id": 45, "event": "pull_request", "conclusion": "failure", "head_branch": "topic", "head_repository": {"full_name": "team/infra"}},
{"id": 44, "event": "pull_request", "conclusion": "success", "head_branch": "other", "head_repository": {"full_name": "team/infra"}},
{"id": 43, "event": "pull_request", "conclusion": "success", "head_branch": "topic", "head_repository": {"full_name": "fork/infra"}}`

const reviewedRun = `
{"id": 42, "event": "pull_request", "conclusion": "success", "head_branch": "topic", "head_repository": {"full_name": "team/infra"}}`

type githubStep struct {
	Run, Uses, If string
	With          struct {
		Command, Args string
		Submodules    bool
	}
}

// action returns the steps that build tfstage, run it and finish.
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
	last := p.action()[2]
	p.says(last.If, "always()")
	return p.run(0, "env", "FILES="+p.output("files"), "bash", "-eo", "pipefail", "-c", last.Run)
}

func TestTheGitHubWorkflowRuns(t *testing.T) {
	slow(t)
	need(t, "jq")
	p := example(t, "ci-bootstrap")
	action := p.action()
	jobs := decodeYAML[struct {
		Jobs map[string]struct{ Steps []githubStep }
	}](p, "examples/ci-bootstrap/github-workflow.yml").Jobs
	runner := []string{
		"GITHUB_ACTION_PATH=" + lab.Root(), "RUNNER_TEMP=" + p.tmp, "GITHUB_PATH=" + p.path("path"),
		"GITHUB_OUTPUT=" + p.path("outputs"), "GITHUB_STEP_SUMMARY=" + p.path("summary.md"),
		"GITHUB_REPOSITORY=team/infra", "GITHUB_RUN_ID=99", "HEAD_COMMIT=abc", "HEAD_BRANCH=topic",
	}
	p.withGo(p.dir, runner, "bash", "-eo", "pipefail", "-c", action[0].Run)
	p.write("bin/wrapper", wrapper)
	p.write("bin/gh", fakeGH)
	path := "PATH=" + strings.Join([]string{strings.TrimSpace(p.read("path")), p.path("bin"), bin, os.Getenv("PATH")}, ":")
	p.env = append(append(p.env, runner...), path, "INIT=true", "TFSTAGE_ENGINE=wrapper")
	runJob := func(code int, name string) {
		for _, step := range jobs[name].Steps {
			if strings.HasPrefix(step.Uses, "actions/checkout") && !step.With.Submodules {
				t.Errorf("the job %s leaves tools/tfstage empty", name)
			}
			if step.Uses == "./tools/tfstage" {
				p.env = append(p.env, "COMMAND="+cmp.Or(step.With.Command, "apply"), "ARGS="+step.With.Args)
				p.run(code, "bash", "-eo", "pipefail", "-c", action[1].Run)
				p.finishAction()
			}
			p.env = append(p.env, "SUMMARY="+p.output("summary"))
			p.run(0, "bash", "-eo", "pipefail", "-c", step.Run)
		}
	}
	runJob(0, "plan")
	p.says(p.read("comment.md"), "2 stages expected", "north")
	p.run(0, "sh", "-ec", "mkdir artifact; mv stage.tfplan artifact; rm -rf .terraform stage.*")
	download := slices.IndexFunc(jobs["apply"].Steps, func(step githubStep) bool { return step.Run != "" })
	p.write("runs.json", `{"workflow_runs": [`+otherRuns+`]}`)
	p.says(p.run(1, "bash", "-eo", "pipefail", "-c", jobs["apply"].Steps[download].Run), "has made no plan for commit abc")
	p.write("runs.json", `{"workflow_runs": [`+otherRuns+","+reviewedRun+`]}`)
	p.env = append(p.env, "TFSTAGE_CHECK=mkdir checked") // it fails before the second stage
	runJob(1, "apply")
	p.holds("terraform_data.account", retryMarker)
	p.run(0, "sh", "-ec", "rm -rf .terraform stage.* checked")
	p.env = append(p.env, "TFSTAGE_CHECK=true")
	runJob(0, "apply")
	p.holds(bootstrapped...)
	p.says(p.read("summary.md"), "tfstage apply: converged")
	const want = "files files files outcome=converged outcome=incomplete outcome=refused report report report summary summary summary"
	if got := strings.Join(captures(`(?m)^(outcome=.*|[^=\n]*)=?`, p.read("outputs")), " "); strings.TrimSpace(got) != want {
		t.Errorf("the step's outputs are:\n%s", p.read("outputs"))
	}

	need(t, "actionlint", "git")
	p.write(".github/workflows/bootstrap.yml", p.read("github-workflow.yml"))
	p.write("tools/tfstage/action.yml", p.fromCheckout("action.yml"))
	p.run(0, "git", "init", "-q")
	p.run(0, "actionlint")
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

func TestTheGitLabJobsRun(t *testing.T) {
	need(t, "curl", "jq", "unzip")
	for _, ref := range []string{"head", "merge"} {
		t.Run(ref, func(t *testing.T) {
			t.Parallel()
			p := example(t, "ci-bootstrap")
			var comment transcript
			server := httptest.NewServer(fakeGitLab(t, p, ref, &comment))
			defer server.Close()
			p.env = append(p.env, "API="+server.URL, "API_TOKEN=none", "CI_MERGE_REQUEST_IID=7", "CI_DEFAULT_BRANCH=main")
			type job struct{ Script []string }
			jobs := decodeYAML[struct {
				Plan  job `json:"tfstage-plan"`
				Apply job `json:"tfstage-apply"`
			}](p, "examples/ci-bootstrap/gitlab-ci.yml")
			p.run(0, "sh", "-ec", strings.Join(jobs.Plan.Script, "\n"))
			p.says(comment.String(), "2 stages expected")
			p.run(0, "sh", "-ec", "mkdir artifact; mv stage.tfplan artifact; rm -rf .terraform stage.*")
			apply := strings.Join(jobs.Apply.Script, "\n")
			code, printed := p.try("env", "CI_COMMIT_SHA=pushed", "sh", "-ec", apply)
			if p.says(printed, "no merged request has this commit"); code == 0 {
				t.Error("a commit without a request was applied")
			}
			p.run(0, "env", "CI_COMMIT_SHA=abc", "sh", "-ec", apply)
			p.holds(bootstrapped...)
		})
	}
}

// fakeGitLab has request 7, whose reviewed pipeline ran on ref, between an older one and a merge train's.
func fakeGitLab(t *testing.T, p *project, ref string, comment *transcript) http.Handler {
	api := http.NewServeMux()
	for path, answer := range map[string]string{
		"/repository/commits/pushed/merge_requests": `[]`,
		"/repository/commits/abc/merge_requests":    `[{"iid": 8, "state": "opened", "target_branch": "main"}, {"iid": 7, "state": "merged", "target_branch": "main"}]`,
		"/merge_requests/7/pipelines": `[{"id": 22, "ref": "refs/merge-requests/7/train"}, {"id": 21, "ref": "refs/merge-requests/7/` + ref + `"},
			{"id": 20, "ref": "refs/merge-requests/7/head"}]`,
		"/pipelines/21/jobs": `[{"id": 31, "name": "lint", "status": "success"}, {"id": 30, "name": "tfstage-plan", "status": "success"}]`,
	} {
		api.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	api.HandleFunc("POST /merge_requests/7/notes", func(_ http.ResponseWriter, r *http.Request) { fmt.Fprint(comment, r.FormValue("body")) })
	api.HandleFunc("/jobs/30/artifacts", func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		if err := errors.Join(archive.AddFS(os.DirFS(p.path("artifact"))), archive.Close()); err != nil {
			t.Error(err)
		}
	})
	return api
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
