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

// fakeGH keeps a comment, and hands out the files in the folder "artifact".
const fakeGH = `#!/bin/sh
case "$1 $2" in
  "pr comment") cp "$5" comment.md ;;
  "run download") test "$3" = 42 && cp artifact/* . ;;
  *) echo 42 ;;
esac
`

type githubStep struct {
	Run, Uses string
	With      struct{ Command, Args string }
}

func TestTheGitHubWorkflowRuns(t *testing.T) {
	slow(t)
	p := example(t, "ci-bootstrap")
	action := decodeYAML[struct{ Runs struct{ Steps []githubStep } }](p, "action.yml").Runs.Steps
	jobs := decodeYAML[struct {
		Jobs map[string]struct{ Steps []githubStep }
	}](p, "examples/ci-bootstrap/github-workflow.yml").Jobs
	runner := []string{
		"GITHUB_ACTION_PATH=" + lab.Root(), "RUNNER_TEMP=" + p.tmp, "GITHUB_PATH=" + p.path("path"),
		"GITHUB_OUTPUT=" + p.path("outputs"), "GITHUB_STEP_SUMMARY=" + p.path("summary.md"),
	}
	p.withGo(p.dir, runner, "bash", "-eo", "pipefail", "-c", action[0].Run)
	p.write("bin/wrapper", wrapper)
	p.write("bin/gh", fakeGH)
	path := "PATH=" + strings.Join([]string{strings.TrimSpace(p.read("path")), p.path("bin"), bin, os.Getenv("PATH")}, ":")
	p.env = append(append(p.env, runner...), path, "INIT=true", "TFSTAGE_ENGINE=wrapper")
	runJob := func(name string) {
		for _, step := range jobs[name].Steps {
			if step.Uses == "./tools/tfstage" {
				p.env = append(p.env, "COMMAND="+cmp.Or(step.With.Command, "apply"), "ARGS="+step.With.Args)
				step.Run = action[1].Run
			}
			p.env = append(p.env, "SUMMARY="+strings.Join(captures(`(?m)^summary=(.*)`, p.read("outputs")), ""))
			p.run(0, "bash", "-eo", "pipefail", "-c", step.Run)
		}
	}
	runJob("plan")
	p.says(p.read("comment.md"), "a proposal in 2 stages", "north")
	p.run(0, "sh", "-ec", "mkdir artifact; mv stage.tfplan* artifact; rm -rf .terraform")
	runJob("apply")
	p.holds(bootstrapped...)
	p.says(p.read("summary.md"), "tfstage apply: converged")
	if got := strings.Join(captures(`(?m)^(outcome=.*|[^=\n]*)=?`, p.read("outputs")), " "); strings.TrimSpace(got) != "outcome=converged outcome=incomplete report report summary summary" {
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
	p.run(3, "tfstage", "plan", "-engine=./wrapper")
	if outputs := p.read("outputs"); strings.Contains(outputs, "resource_changes") || outputs == "" {
		t.Errorf("the step's outputs are:\n%s", outputs)
	}
}

func TestTheGitLabJobsRun(t *testing.T) {
	need(t, "curl", "jq", "unzip")
	t.Parallel()
	p := example(t, "ci-bootstrap")
	var comment transcript
	api := http.NewServeMux()
	api.HandleFunc("POST /merge_requests/7/notes", func(_ http.ResponseWriter, r *http.Request) { fmt.Fprint(&comment, r.FormValue("body")) })
	api.HandleFunc("/repository/commits/abc/merge_requests", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"iid": 7}]`) })
	api.HandleFunc("/jobs/artifacts/refs%2Fmerge-requests%2F7%2Fhead/download", func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		if err := errors.Join(archive.AddFS(os.DirFS(p.path("artifact"))), archive.Close()); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(api)
	defer server.Close()
	p.env = append(p.env, "API="+server.URL, "API_TOKEN=none", "CI_MERGE_REQUEST_IID=7", "CI_COMMIT_SHA=abc")
	type job struct{ Script []string }
	jobs := decodeYAML[struct {
		Plan  job `json:"tfstage-plan"`
		Apply job `json:"tfstage-apply"`
	}](p, "examples/ci-bootstrap/gitlab-ci.yml")
	p.run(0, "sh", "-ec", strings.Join(jobs.Plan.Script, "\n"))
	p.says(comment.String(), "a proposal in 2 stages")
	p.run(0, "sh", "-ec", "mkdir artifact; mv stage.tfplan* artifact; rm -rf .terraform")
	p.run(0, "sh", "-ec", strings.Join(jobs.Apply.Script, "\n"))
	p.holds(bootstrapped...)
}

func TestTheAtlantisWorkflowRuns(t *testing.T) {
	t.Parallel()
	p := example(t, "ci-bootstrap")
	phases := decodeYAML[struct {
		Workflows map[string]map[string]struct{ Steps []json.RawMessage }
	}](p, "examples/ci-bootstrap/atlantis.yml").Workflows["tfstage"]
	p.env = append(p.env, "PLANFILE="+p.path("default.tfplan"), "SHOWFILE="+p.path("default.json"), "WORKSPACE=default",
		"ATLANTIS_TERRAFORM_DISTRIBUTION=eng", "ATLANTIS_TERRAFORM_VERSION=ine")
	runPhase := func(name string) (printed string) {
		for _, raw := range phases[name].Steps {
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
			printed += p.run(0, "sh", "-c", step.Run)
		}
		return printed
	}
	if got := captures(`Plan: (\d+) to add, \d+ to change, \d+ to destroy\.`, runPhase("plan")); !slices.Equal(got, []string{"3"}) {
		t.Errorf("Atlantis would read %q to add, want 3", got)
	}
	p.says(p.read("default.json"), `terraform_data.network[\"south\"]`)
	p.check(os.RemoveAll(p.path(".terraform")))
	runPhase("apply")
	p.holds(bootstrapped...)
}
