//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	yaml "github.com/zclconf/go-cty-yaml"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tfstage/internal/dev/lab"
)

// withGo runs a command with the developer's own Go settings and caches.
func (p *project) withGo(dir string, env []string, program string, args ...string) {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if printed, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s %q: %v\n%s", program, args, err, printed)
	}
}

func TestAnArchiveRunsTheDemo(t *testing.T) {
	slow(t)
	p := example(t, "demo")
	p.withGo(lab.Root(), nil, "go", "run", "./internal/dev/dist", "-version=v9.8.7", "-out="+p.path("dist"), "-platforms="+runtime.GOOS+"/"+runtime.GOARCH)
	p.run(0, "sh", "-ec", "cd dist; sha256sum -c SHA256SUMS || shasum -a 256 -c SHA256SUMS; tar -xzf *.tar.gz")
	p.says(p.run(0, p.path("dist/tfstage"), "version"), "tfstage v9.8.7")
	p.says(p.run(0, p.path("dist/tfstage"), "apply", "-auto-approve"), "Stage 3 (last)", "6 added")
	p.says(p.read("dist/THIRD-PARTY-NOTICES.txt"), "github.com/hashicorp/hcl/v2", "Mozilla Public License", "Go standard library")
	p.says(p.read("dist/completions/tfstage.fish"), "allow-early-destroy")
}

func TestGoInstallFromACloneRunsTheDemo(t *testing.T) {
	slow(t)
	if _, err := os.Stat(filepath.Join(lab.Root(), ".git")); err != nil {
		t.Skip("not a git checkout")
	}
	p := example(t, "demo")
	p.withGo(p.dir, nil, "git", "clone", "-q", "file://"+lab.Root(), "clone")
	p.withGo(p.path("clone"), []string{"GOBIN=" + p.path("bin")}, "go", "install", "-trimpath", ".")
	p.check(os.RemoveAll(p.path("clone")))
	p.says(p.run(0, p.path("bin/tfstage"), "apply", "-auto-approve"), "Stage 3 (last)", "6 added")
}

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

func TestTheActionsStepsRun(t *testing.T) {
	slow(t)
	p := example(t, "ci-bootstrap")
	steps := decodeYAML[struct {
		Runs struct{ Steps []struct{ Run string } }
	}](p, "action.yml").Runs.Steps
	runner := []string{
		"GITHUB_ACTION_PATH=" + lab.Root(), "RUNNER_TEMP=" + p.tmp, "GITHUB_PATH=" + p.path("path"),
		"GITHUB_OUTPUT=" + p.path("outputs"), "GITHUB_STEP_SUMMARY=" + p.path("summary.md"),
	}
	p.withGo(p.dir, runner, "bash", "-eo", "pipefail", "-c", steps[1].Run)
	p.env = append(append(p.env, runner...), "PATH="+strings.TrimSpace(p.read("path"))+":"+os.Getenv("PATH"), "INIT=true")
	p.env = append(p.env, "COMMAND=plan", "ARGS=")
	p.run(3, "bash", "-eo", "pipefail", "-c", steps[2].Run)
	p.env = append(p.env, "COMMAND=apply", "ARGS=-auto-approve -target='terraform_data.network'")
	p.run(0, "bash", "-eo", "pipefail", "-c", steps[2].Run)
	p.holds(bootstrapped...)
	p.says(p.read("outputs"), "outcome=incomplete\n", "outcome=converged\n")
	p.says(p.read("summary.md"), "tfstage apply: converged")

	need(t, "actionlint", "git")
	p.write(".github/workflows/bootstrap.yml", p.read("github-workflow.yml"))
	p.write("tools/tfstage/action.yml", p.fromCheckout("action.yml"))
	p.run(0, "git", "init", "-q")
	p.run(0, "actionlint")
}

func TestTheGitLabJobsRun(t *testing.T) {
	t.Parallel()
	p := example(t, "ci-bootstrap")
	type job struct{ Script []string }
	jobs := decodeYAML[struct {
		Plan  job `json:"tfstage-plan"`
		Apply job `json:"tfstage-apply"`
	}](p, "examples/ci-bootstrap/gitlab-ci.yml")
	for _, want := range []int{3, 0} {
		p.run(0, "sh", "-ec", strings.Join(jobs.Plan.Script, "\n"))
		p.check(os.RemoveAll(p.path(".terraform")))
		p.run(want, "sh", "-ec", strings.Join(jobs.Apply.Script, "\n"))
	}
	p.holds(bootstrapped...)
}
