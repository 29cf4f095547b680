//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tfstage/internal/dev/lab"
)

// fakeGH keeps the recipe's comments and the runs' artifacts in folders, and lists the file "runs" for commit abc.
// The first page of comments has a stranger's with the marker, and another workflow's.
const fakeGH = `#!/bin/sh
set -e
repo=repos/team/infra
case "$1 $2 $3 $4" in
  "api $repo/issues/7/comments?per_page=100 --paginate --jq")
    echo '[{"id": 8, "user": {"login": "stranger"}, "body": "<!-- tfstage Infrastructure -->"},
      {"id": 9, "user": {"login": "github-actions[bot]"}, "body": "<!-- tfstage Other -->"}]' | jq -r "$5"
    for id in $(ls comments); do
      jq -Rs "[{id: $id, user: {login: \"github-actions[bot]\"}, body: .}]" "comments/$id" | jq -r "$5"
    done ;;
  "api $repo/issues/7/comments -X POST") cp "${6#body=@}" "comments/1$(ls comments | wc -l)" ;;
  "api $repo/issues/comments/10 -X PATCH") cp "${6#body=@}" comments/10 ;;
  "api $repo/pulls/7 "*) jq -R '{labels: [{name: "other"}, {name: .}]}' label | jq -r "$4" ;;
  "api $repo/actions/runs/99 "*) echo '{"workflow_id": 5}' | jq -r "$4" ;;
  "api $repo/actions/workflows/5/runs?head_sha=abc&"*) jq -s '{workflow_runs: .}' runs | jq -r "$4" ;;
  "run download "*) cp "artifacts/$3/$5"/* . ;;
  *) exit 1 ;;
esac
`

func workflowRun(id int, event, conclusion, branch, owner string) string {
	return fmt.Sprintf(`{"id": %d, "event": %q, "conclusion": %q, "head_branch": %q, `+
		`"head_repository": {"full_name": "%s/infra"}}`, id, event, conclusion, branch, owner)
}

type githubStep struct {
	ID, Name, Run, Uses, If string
	Env                     map[string]string
	With                    struct{ Command, Args, Name, Path, Key string }
}

// github stands in for the runner.
type github struct {
	*project
	values map[string]string // of the expressions that the recipe and the Action use
	search string            // the PATH that a job starts with
	runID  int
}

const hasLabel = "contains(github.event.pull_request.labels.*.name, 'allow-early-destroy')"

func newGitHub(p *project) *github {
	p.env = append(p.env, "GITHUB_ACTION_PATH="+lab.Root(), "RUNNER_TEMP="+p.tmp, "GITHUB_PATH="+p.path("path"),
		"GITHUB_OUTPUT="+p.path("outputs"), "GITHUB_STEP_SUMMARY="+p.path("summary.md"), "INIT=true",
		"GITHUB_REPOSITORY=team/infra", "GITHUB_RUN_ID=99", "RUNNER_OS=Linux", "RUNNER_ARCH=X64")
	return &github{project: p, search: p.path("bin") + ":" + bin + ":" + os.Getenv("PATH"), values: map[string]string{
		"vars.RELEASES_URL": "file://" + p.path("releases"), "github.token": "none", "runner.temp": p.tmp,
		"github.workflow": "Infrastructure", "github.event.repository.private": "true",
		"github.event.pull_request.number": "7", "github.event.pull_request.head.sha": "abc",
		"github.event.pull_request.head.ref": "topic",
	}}
}

func (g *github) expand(text string) string {
	return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		expression = strings.Trim(expression, "${} ")
		if _, output, is := strings.Cut(expression, ".outputs."); is {
			return g.output(output)
		}
		value, known := g.values[expression]
		if !known {
			g.t.Fatalf("the stand-in has no value for %s", expression)
		}
		return value
	})
}

func (g *github) set(env map[string]string) {
	for name, value := range env {
		g.values["env."+name] = g.expand(value)
		g.env = append(g.env, name+"="+g.expand(value))
	}
}

func (g *github) shell(step githubStep) (int, string) {
	g.set(step.Env)
	g.env = append(g.env, "PATH="+strings.ReplaceAll(g.read("path"), "\n", ":")+g.search)
	return g.try("bash", "-e", "-c", step.Run)
}

func (g *github) label(on bool) {
	g.values[hasLabel] = strconv.FormatBool(on)
	g.write("label", map[bool]string{true: "allow-early-destroy"}[on]+"\n")
}

func (g *github) comment() string {
	if ids := g.run(0, "ls", "comments"); ids != "10\n" {
		g.t.Fatalf("the comments are %q, want one", ids)
	}
	return g.read("comments/10")
}

func (g *github) job(name string, succeeds bool) (log string) {
	g.t.Helper()
	workflow := decodeYAML[struct {
		Env  map[string]string
		Jobs map[string]struct {
			Env   map[string]string
			Steps []githubStep
		}
	}](g.project, "examples/ci-bootstrap/github-workflow.yml")
	g.freshCheckout()
	g.write("outputs", "")
	g.write("path", "")
	outer := g.env
	defer func() { g.env = outer }()
	g.env = append(g.env, "GITHUB_JOB="+name)
	g.set(workflow.Env)
	g.set(workflow.Jobs[name].Env)
	g.runID++
	g.values["job.status"] = "success"
	for _, step := range workflow.Jobs[name].Steps {
		if g.values["job.status"] != "success" && step.If != "always()" {
			continue
		}
		code, printed := g.step(step)
		if log += printed; code != 0 {
			g.values["job.status"] = "failure"
		}
	}
	status := g.values["job.status"]
	if (status == "success") != succeeds {
		g.t.Fatalf("the job %s ended in %s:\n%s", name, status, log)
	}
	if name == "plan" {
		g.write("runs", g.read("runs")+workflowRun(g.runID, "pull_request", status, "topic", "team"))
	}
	return log
}

func (g *github) step(step githubStep) (code int, printed string) {
	switch step.Uses {
	case "actions/upload-artifact@v4":
		folder := fmt.Sprintf("artifacts/%d/%s/", g.runID, g.expand(step.With.Name))
		g.write(folder+step.With.Path, g.read(step.With.Path))
	case "./.github/actions/tfstage":
		g.env = append(g.env, "COMMAND="+cmp.Or(step.With.Command, "apply"), "ARGS="+step.With.Args)
		g.provide()
		code, printed = g.shell(githubStep{Run: g.actionStep("run").Run})
		g.finishAction()
		if strings.Contains(g.read("outputs"), "Initializing") {
			g.t.Fatalf("the wrapper has written to the step's outputs:\n%s", g.read("outputs"))
		}
	default:
		return g.shell(step)
	}
	return code, printed
}

// provide runs the steps of the Action that come before tfstage does, with a cache in a folder.
func (g *github) provide() {
	g.write("outputs", "")
	hit := false
	for _, step := range g.action() {
		const lacking = "steps.source.outputs.key"
		runs, known := map[string]bool{
			"": true, lacking: g.output("key") != "",
			lacking + " && steps.cache.outputs.cache-hit != 'true'": g.output("key") != "" && !hit,
		}[step.If]
		cached, built := "cache/"+g.expand(step.With.Key), g.expand(step.With.Path)
		switch {
		case step.ID == "run":
			return
		case !known:
			g.t.Fatalf("the stand-in has no value for %s", step.If)
		case !runs:
		case step.Uses == "actions/cache/restore@v4":
			hit = os.CopyFS(built, os.DirFS(g.path(cached))) == nil
		case step.Uses == "actions/cache/save@v4":
			g.check(os.CopyFS(g.path(cached), os.DirFS(built)))
		default:
			if code, printed := g.shell(step); code != 0 {
				g.t.Fatalf("%s failed:\n%s", step.Name, printed)
			}
		}
	}
}

func TestTheGitHubWorkflowRuns(t *testing.T) {
	slow(t)
	t.Parallel()
	p := recipeProject(t)
	g := newGitHub(p)
	p.write("bin/wrapper", wrapper)
	p.write("bin/gh", fakeGH)
	p.env = append(p.env, "TFSTAGE_ENGINE=wrapper")
	p.check(os.Mkdir(p.path("comments"), 0o755))
	// These are newer than the reviewed run, and each differs from it in one way. Run 99 is the merge job's own.
	p.write("runs", workflowRun(100, "pull_request", "skipped", "topic", "team")+
		workflowRun(99, "pull_request", "success", "topic", "team")+
		workflowRun(46, "push", "success", "topic", "team")+
		workflowRun(44, "pull_request", "success", "other", "team")+
		workflowRun(43, "pull_request", "success", "topic", "fork"))
	g.label(false)
	recipe{p, g.job, g.label, g.comment}.runsAWeekOfRequests()
	p.says(p.read("summary.md"), "tfstage apply: converged")

	p.write("runs", p.read("runs")+workflowRun(50, "pull_request", "failure", "topic", "team"))
	p.says(g.job("apply", false), "has made no plan for commit abc")
}

// fakeGo notes each build.
const fakeGo = `#!/bin/sh
echo built >>builds
mkdir -p "$7" && cp "$0" "$7/tfstage"
`

func TestTheActionBuildsOnlyWhatItLacks(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	g := newGitHub(p)
	p.write("bin/go", fakeGo)
	p.write("source/go.mod", "")
	p.env = append(p.env, "GITHUB_ACTION_PATH="+p.path("source"))
	// The developer's own PATH may have a tfstage.
	p.run(0, "sh", "-c", `for t in find sort mkdir cp sha256sum shasum; do ln -s "$(command -v $t)" bin/$t; done; true`)
	g.search = p.path("bin")
	for _, use := range []struct {
		name, writes string
		sameJob      bool
		builds       int
	}{
		{name: "at first", builds: 1},
		{name: "in the same job", writes: "source/main.go", sameJob: true, builds: 1},
		{name: "with other source", builds: 2},
		{name: "in the next job", writes: "source/README.md", builds: 2},
		{name: "with other modules", writes: "source/go.sum", builds: 3},
		{name: "with one on PATH", writes: "bin/tfstage", builds: 3},
	} {
		if use.writes != "" {
			p.write(use.writes, "new")
		}
		if !use.sameJob {
			p.write("path", "")
			p.check(os.RemoveAll(p.tmp + "/tfstage-bin"))
		}
		g.provide()
		code, _ := g.shell(githubStep{Run: "command -v tfstage"})
		if got := strings.Count(p.read("builds"), "built"); got != use.builds || code != 0 {
			t.Fatalf("%s: %d builds, want %d; the search for tfstage exited %d", use.name, got, use.builds, code)
		}
	}
	if p.read("path") != "" {
		t.Error("the Action hides the tfstage on PATH")
	}
}

func TestTheActionBuildsTfstage(t *testing.T) {
	slow(t)
	p := newProject(t, "")
	for _, step := range p.action() {
		if step.Name == "Build tfstage" {
			runner := []string{"GITHUB_ACTION_PATH=" + lab.Root(), "RUNNER_TEMP=" + p.tmp}
			p.withGo(p.dir, runner, "bash", "-ec", step.Run)
		}
	}
	p.says(p.run(0, p.tmp+"/tfstage-bin/tfstage", "version"), "tfstage")
}

func TestTheGitHubRecipePassesItsLinters(t *testing.T) {
	slow(t)
	need(t, "actionlint", "shellcheck", "git")
	p := example(t, "ci-bootstrap")
	p.write(".github/workflows/bootstrap.yml", p.read("github-workflow.yml"))
	p.write(".github/actions/tfstage/action.yml", p.fromCheckout("action.yml"))
	p.run(0, "git", "init", "-q")
	p.run(0, "actionlint")
	for _, step := range p.action() {
		p.write("step.sh", step.Run)
		p.run(0, "shellcheck", "-s", "bash", "-e", "SC2164", "step.sh") // the runner sets -e
	}
}
