//go:build unix

package e2e

import (
	"archive/zip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// gitlab stands in for the runner and the API. It keeps what it knows in files, which both can reach.
type gitlab struct{ *project }

func newGitLab(t *testing.T, ref string) gitlab {
	need(t, "unzip")
	g := gitlab{recipeProject(t)}
	server := httptest.NewServer(g.api(t, ref))
	t.Cleanup(server.Close)
	g.env = append(g.env, "API="+server.URL, "CI_API_V4_URL="+server.URL, "API_TOKEN=none", "CI_DEFAULT_BRANCH=main",
		"CI_COMMIT_SHA=abc", "CI_PROJECT_VISIBILITY=private")
	return g
}

// api has request 7, whose reviewed pipeline ran on ref, between an older one and a merge train's.
func (g gitlab) api(t *testing.T, ref string) http.Handler {
	api := http.NewServeMux()
	for path, answer := range map[string]string{
		"/user": `{"id": 5}`,
		"/repository/commits/pushed/merge_requests": `[]`,
		"/repository/commits/abc/merge_requests": `[{"iid": 8, "state": "opened", "target_branch": "main"},
			{"iid": 7, "state": "merged", "target_branch": "main"}]`,
		"/merge_requests/7/pipelines": `[{"id": 22, "ref": "refs/merge-requests/7/train"},
			{"id": 21, "ref": "refs/merge-requests/7/` + ref + `"}, {"id": 20, "ref": "refs/merge-requests/7/head"}]`,
	} {
		api.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	api.HandleFunc("/merge_requests/7", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"labels": ["other", %q]}`, g.read("label"))
	})
	api.HandleFunc("/pipelines/21/jobs", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"id": 31, "name": "lint", "status": "success"},
			{"id": 30, "name": "tfstage-plan", "status": %q}]`, g.read("plan.status"))
	})
	api.HandleFunc("GET /merge_requests/7/notes", func(w http.ResponseWriter, r *http.Request) {
		switch page := r.FormValue("page"); {
		case page == "1":
			fmt.Fprint(w, `[{"id": 8, "author": {"id": 6}, "body": "<!-- tfstage -->"},
				{"id": 9, "author": {"id": 5}, "body": "another job's"}]`)
		case page == "2" && g.read("note") != "":
			first, _, _ := strings.Cut(g.read("note"), "\n")
			fmt.Fprintf(w, `[{"id": 10, "author": {"id": 5}, "body": %q}]`, first)
		default:
			fmt.Fprint(w, `[]`)
		}
	})
	keep := func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && g.read("note") != "" {
			t.Error("the recipe has posted a second comment")
		}
		if err := os.WriteFile(g.path("note"), []byte(r.FormValue("body")), 0o644); err != nil {
			t.Error(err)
		}
	}
	api.HandleFunc("POST /merge_requests/7/notes", keep)
	api.HandleFunc("PUT /merge_requests/7/notes/10", keep)
	api.HandleFunc("/jobs/30/artifacts", func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		if err := errors.Join(archive.AddFS(os.DirFS(g.path("artifact"))), archive.Close()); err != nil {
			t.Error(err)
		}
	})
	return api
}

type gitlabJob struct {
	Before    []string `json:"before_script"`
	Script    []string
	After     []string `json:"after_script"`
	Extends   string
	Artifacts struct{ Paths []string }
}

// gitlabScripts returns a job of the recipe, with what it extends.
func (p *project) gitlabScripts(name string) gitlabJob {
	jobs := decodeYAML[map[string]gitlabJob](p, "examples/ci-bootstrap/gitlab-ci.yml")
	job := jobs["tfstage-"+name]
	job.Before, job.After = jobs[job.Extends].Before, jobs[job.Extends].After
	return job
}

func (g gitlab) job(name string, succeeds bool) string {
	g.t.Helper()
	g.freshCheckout()
	shell := func(status string, lines []string) (int, string) {
		return g.try("env", "CI_JOB_NAME=tfstage-"+name, "CI_JOB_STATUS="+status,
			"CI_MERGE_REQUEST_IID="+map[string]string{"plan": "7"}[name], "sh", "-ec", strings.Join(lines, "\n"))
	}
	job := g.gitlabScripts(name)
	code, log := shell("running", append(job.Before, job.Script...))
	if (code == 0) != succeeds {
		g.t.Fatalf("the job %s exited %d:\n%s", name, code, log)
	}
	status := map[bool]string{true: "success", false: "failed"}[succeeds]
	g.write(name+".status", status)
	_, printed := shell(status, job.After) // GitLab takes no notice of its exit code
	if name == "plan" && succeeds {
		for _, path := range job.Artifacts.Paths {
			g.write("artifact/"+path, g.read(path))
		}
	}
	return log + printed
}

func (g gitlab) label(on bool) { g.write("label", map[bool]string{true: "allow-early-destroy"}[on]) }

func (g gitlab) comment() string { return g.read("note") }

func TestTheGitLabJobsRun(t *testing.T) {
	slow(t)
	t.Parallel()
	g := newGitLab(t, "head")
	recipe{g.project, g.job, g.label, g.comment}.runsAWeekOfRequests()
	g.env = append(g.env, "CI_COMMIT_SHA=pushed")
	g.says(g.job("apply", false), "no merged request has this commit")
}

func TestAPublicGitLabProjectAppliesTheMergedResultAndPostsNoDetails(t *testing.T) {
	t.Parallel()
	g := newGitLab(t, "merge")
	g.env = append(g.env, "CI_PROJECT_VISIBILITY=public")
	g.job("plan", true)
	reviewed := strings.TrimSpace(g.read("planned.md"))
	g.job("apply", true)
	g.holds(bootstrapped...)
	g.says(g.comment(), "is applied", reviewed)
	if strings.Contains(g.read("used"), "details=true") {
		t.Errorf("tfstage was run as:\n%s", g.read("used"))
	}
}

func TestTheGitLabRecipePassesShellcheck(t *testing.T) {
	slow(t)
	need(t, "shellcheck")
	p := newProject(t, "")
	for _, name := range []string{"plan", "apply"} {
		job := p.gitlabScripts(name)
		p.write("job.sh", strings.Join(append(job.Before, job.Script...), "\n"))
		p.write("after.sh", strings.Join(job.After, "\n"))
		p.run(0, "shellcheck", "-s", "sh", "job.sh", "after.sh")
	}
}
