//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// service stands in for one workspace of HCP Terraform, on loopback. A real engine makes its runs.
// It follows what the engines ask for, and has not been compared with the real service.
type service struct {
	sync.Mutex
	t      *testing.T
	server *httptest.Server
	dir    string

	localExecution, noAdmin, vcs bool
	noFailedPlans                bool // it keeps no JSON of a run that failed
	queued                       bool // runs wait behind another one

	archive     []byte
	speculative bool
	runs        []*remoteRun
}

type remoteRun struct {
	*project
	id, status string
	asked      runRequest
	planCode   int
	logs       map[string]string
}

type runRequest struct {
	Targets   []string `json:"target-addrs"`
	Replace   []string `json:"replace-addrs"`
	Destroy   bool     `json:"is-destroy"`
	Refresh   bool
	Variables []struct{ Key, Value string }
}

// hosted returns a project whose cloud block points at s.
func hosted(t *testing.T, s *service, files string) *project {
	if !engineVersion.Tofu && engineVersion.Number.Segments()[1] < 6 {
		t.Skip("this engine saves no remote plans")
	}
	t.Parallel()
	s.t, s.dir = t, t.TempDir()
	s.server = httptest.NewTLSServer(s.routes())
	t.Cleanup(s.server.Close)
	p := newProject(t, files)
	certificate := filepath.Join(s.dir, "certificate.pem")
	p.check(os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw}), 0o600))
	p.env = append(p.env, "SSL_CERT_FILE="+certificate)
	p.write("cloud.tf", fmt.Sprintf("terraform {\n  cloud {\n    hostname = %q\n    organization = \"team\"\n    token = \"test\"\n    workspaces { name = \"app\" }\n  }\n}\n",
		s.server.Listener.Addr()))
	p.run(0, "engine", "init")
	return p
}

// waiting returns the runs that could still be confirmed.
func (s *service) waiting() (ids []string) {
	s.Lock()
	defer s.Unlock()
	for _, run := range s.runs {
		if run.status == "planned_and_saved" {
			ids = append(ids, run.id)
		}
	}
	return ids
}

func (s *service) stateFile() string { return filepath.Join(s.dir, "state.json") }

// resource returns a JSON:API object. related is pairs of a name and an object.
func resource(kind, id, attributes string, related ...string) string {
	var links []string
	for i := 0; i < len(related); i += 2 {
		links = append(links, fmt.Sprintf(`%q:{"data":%s}`, related[i], related[i+1]))
	}
	return fmt.Sprintf(`{"type":%q,"id":%q,"attributes":{%s},"relationships":{%s}}`, kind, id, attributes, strings.Join(links, ","))
}

func one(object string) string { return `{"data":` + object + `}` }

func page(objects ...string) string {
	return `{"data":[` + strings.Join(objects, ",") + `],"meta":{"pagination":{"current-page":1,"total-pages":1}}}`
}

func (s *service) workspace() string {
	attributes := `"name":"app","terraform-version":"latest","structured-run-output-enabled":true,` +
		`"permissions":{"can-queue-run":true,"can-queue-apply":true,"can-queue-destroy":true},"execution-mode":"remote"`
	if s.localExecution {
		attributes = strings.Replace(attributes, `"remote"`, `"local"`, 1)
	}
	if s.vcs {
		attributes += `,"vcs-repo":{"identifier":"team/app"}`
	}
	return resource("workspaces", "ws-1", attributes, "organization", resource("organizations", "team", ""))
}

func (s *service) planOf(run *remoteRun) string {
	status := map[bool]string{true: "errored", false: "finished"}[run.planCode == 1]
	return resource("plans", run.id, fmt.Sprintf(`"status":%q,"has-changes":%t,"log-read-url":"%s/logs/%s/plan"`, status, run.planCode == 2, s.server.URL, run.id))
}

func (s *service) describe(run *remoteRun) string {
	status := run.status
	if s.queued {
		status = "pending"
	}
	attributes := fmt.Sprintf(`"status":%q,"has-changes":%t,"is-destroy":%t,"actions":{"is-confirmable":%t},"permissions":{"can-apply":true}`,
		status, run.planCode == 2, run.asked.Destroy, status == "planned_and_saved")
	return resource("runs", run.id, attributes, "plan", s.planOf(run), "apply", resource("applies", run.id, ""), "workspace", s.workspace())
}

// routes answers each request with the text that its function returns. No text means not found.
func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(r *http.Request, body []byte, run *remoteRun) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			s.Lock()
			defer s.Unlock()
			var run *remoteRun
			if number, _ := strconv.Atoi(strings.TrimPrefix(r.PathValue("run"), "run-")); number > 0 {
				run = s.runs[number-1]
			}
			text := answer(r, body, run)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("TFP-API-Version", "2.6")
			w.Header().Set("TFP-AppName", "HCP Terraform")
			if text == "" && r.PathValue("phase") == "" || err != nil {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = io.WriteString(w, text) // an engine that was interrupted has gone
		})
	}
	fixed := func(pattern string, answer func() string) {
		route(pattern, func(*http.Request, []byte, *remoteRun) string { return answer() })
	}
	fixed("/.well-known/terraform.json", func() string { return `{"tfe.v2":"/api/","tfe.v2.1":"/api/","state.v2":"/api/"}` })
	fixed("/api/ping", func() string { return "{}" })
	fixed("/api/organizations/team/entitlement-set", func() string { return one(resource("entitlement-sets", "team", `"operations":true`)) })
	fixed("/api/organizations/team/workspaces", func() string { return page(s.workspace()) })
	for _, pattern := range []string{"/api/organizations/team/workspaces/app", "/api/workspaces/ws-1", "/api/workspaces/ws-1/actions/{lock}"} {
		fixed(pattern, func() string { return one(s.workspace()) })
	}
	s.stateRoutes(route)
	s.runRoutes(route)
	return mux
}

type router func(pattern string, answer func(r *http.Request, body []byte, run *remoteRun) string)

func (s *service) stateRoutes(route router) {
	version := func() string {
		return one(resource("state-versions", "sv-1", fmt.Sprintf(`"hosted-state-download-url":"%[1]s/state","hosted-state-upload-url":"%[1]s/state",`+
			`"hosted-json-state-upload-url":"%[1]s/api/ping"`, s.server.URL)))
	}
	route("/api/workspaces/ws-1/current-state-version", func(*http.Request, []byte, *remoteRun) string {
		if _, err := os.Stat(s.stateFile()); err != nil {
			return ""
		}
		return version()
	})
	route("/api/workspaces/ws-1/state-versions", func(_ *http.Request, body []byte, _ *remoteRun) string {
		var request struct {
			Data struct{ Attributes struct{ State []byte } }
		}
		if s.check(json.Unmarshal(body, &request)); request.Data.Attributes.State != nil {
			s.check(os.WriteFile(s.stateFile(), request.Data.Attributes.State, 0o600))
		}
		return version()
	})
	route("/api/state-versions/sv-1", func(*http.Request, []byte, *remoteRun) string { return version() })
	route("/state", func(r *http.Request, body []byte, _ *remoteRun) string {
		if r.Method == http.MethodPut {
			s.check(os.WriteFile(s.stateFile(), body, 0o600))
		}
		content, err := os.ReadFile(s.stateFile())
		s.check(err)
		return string(content)
	})
}

func (s *service) runRoutes(route router) {
	upload := func() string {
		return one(resource("configuration-versions", "cv-1", fmt.Sprintf(`"status":"uploaded","upload-url":"%s/upload"`, s.server.URL)))
	}
	route("/api/workspaces/ws-1/configuration-versions", func(_ *http.Request, body []byte, _ *remoteRun) string {
		s.speculative = bytes.Contains(body, []byte(`"speculative":true`))
		return upload()
	})
	route("/api/configuration-versions/cv-1", func(*http.Request, []byte, *remoteRun) string { return upload() })
	route("/upload", func(_ *http.Request, body []byte, _ *remoteRun) string {
		s.archive = body
		return "{}"
	})
	route("POST /api/runs", func(_ *http.Request, body []byte, _ *remoteRun) string { return one(s.describe(s.plan(body))) })
	route("/api/workspaces/ws-1/runs", func(*http.Request, []byte, *remoteRun) string {
		return page(s.describe(s.runs[len(s.runs)-1]), resource("runs", "run-other", `"status":"applying"`))
	})
	route("/api/runs/{run}", func(_ *http.Request, _ []byte, run *remoteRun) string {
		if run == nil {
			return ""
		}
		return fmt.Sprintf(`{"data":%s,"included":[%s,%s]}`, s.describe(run), s.planOf(run), s.workspace())
	})
	route("/api/runs/{run}/run-events", func(*http.Request, []byte, *remoteRun) string { return page() })
	route("/api/runs/{run}/actions/apply", func(_ *http.Request, _ []byte, run *remoteRun) string {
		code, log := run.try("engine", "apply", "-json", "plan")
		run.status, run.logs["apply"] = map[bool]string{true: "applied", false: "errored"}[code == 0], log
		return "{}"
	})
	route("/api/plans/{run}", func(_ *http.Request, _ []byte, run *remoteRun) string { return one(s.planOf(run)) })
	route("/api/plans/{run}/json-output", func(_ *http.Request, _ []byte, run *remoteRun) string {
		if s.noAdmin || s.noFailedPlans && run.planCode == 1 {
			return ""
		}
		_, shown := run.try("engine", "show", "-json", "plan")
		return shown
	})
	route("/api/plans/{run}/json-output-redacted", func(_ *http.Request, _ []byte, run *remoteRun) string {
		_, shown := run.try("engine", "show", "-json", "plan")
		_, schemas := run.try("engine", "providers", "schema", "-json")
		return strings.TrimSuffix(strings.TrimSpace(strings.Replace(shown, `"format_version"`, `"plan_format_version"`, 1)), "}") +
			strings.Replace(schemas, `{"format_version"`, `,"provider_format_version"`, 1)
	})
	route("/api/applies/{run}", func(_ *http.Request, _ []byte, run *remoteRun) string {
		return one(resource("applies", run.id, fmt.Sprintf(`"status":"finished","log-read-url":"%s/logs/%s/apply"`, s.server.URL, run.id)))
	})
	route("/logs/{run}/{phase}", func(r *http.Request, _ []byte, run *remoteRun) string {
		log := "\x02Terraform v1\non linux_amd64\nInitializing plugins and modules...\n" + run.logs[r.PathValue("phase")] + "\x03"
		start, _ := strconv.Atoi(r.FormValue("offset"))
		length, _ := strconv.Atoi(r.FormValue("limit"))
		return log[min(start, len(log)):min(start+length, len(log))]
	})
}

func (s *service) check(err error) {
	if err != nil {
		s.t.Error(err)
	}
}

func (s *service) plan(body []byte) *remoteRun {
	var request struct {
		Data struct{ Attributes runRequest }
	}
	s.check(json.Unmarshal(body, &request))
	run := &remoteRun{id: fmt.Sprint("run-", len(s.runs)+1), asked: request.Data.Attributes, logs: map[string]string{}}
	run.project = projectIn(s.t, filepath.Join(s.dir, run.id), "")
	s.runs = append(s.runs, run)
	run.write("../upload.tgz", string(s.archive))
	run.run(0, "tar", "-xzf", "../upload.tgz")
	run.write("cloud.tf", fmt.Sprintf("terraform {\n  backend \"local\" { path = %q }\n}\n", s.stateFile()))
	run.env = append(run.env, "TF_VAR_workspace_secret=hunter2")
	run.run(0, "engine", "init")

	args := []string{"plan", "-json", "-detailed-exitcode", "-out=plan", "-var-file=run.tfvars",
		fmt.Sprint("-destroy=", run.asked.Destroy), fmt.Sprint("-refresh=", run.asked.Refresh)}
	for _, a := range run.asked.Targets {
		args = append(args, "-target="+a)
	}
	for _, a := range run.asked.Replace {
		args = append(args, "-replace="+a)
	}
	var variables strings.Builder
	for _, variable := range run.asked.Variables {
		fmt.Fprintf(&variables, "%s = %s\n", variable.Key, variable.Value)
	}
	run.write("run.tfvars", variables.String())
	run.planCode, run.logs["plan"] = run.try("engine", args...)
	run.status = map[int]string{0: "planned_and_finished", 1: "errored", 2: "planned_and_saved"}[run.planCode]
	if s.speculative && run.planCode == 2 {
		run.status = "planned_and_finished"
	}
	return run
}
