// Package remote knows the runs that a service such as HCP Terraform makes. Their saved plan is only a bookmark.
package remote

import (
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/runner/internal/output"
)

// Runs is what an engine's commands have shown of a service's runs and its workspace.
type Runs struct {
	Waiting      []string // the addresses of those that were started and not seen to end
	Last         string   // the address of the latest plan's run
	TakesApplies bool     // the workspace has shown that no repository drives it
}

// Note records whether a run still waits. A local command has no address.
func (r *Runs) Note(address string, waiting bool) {
	r.Waiting = slices.DeleteFunc(r.Waiting, func(other string) bool { return other == address })
	if waiting && address != "" {
		r.Waiting = append(r.Waiting, address)
	}
}

// Bookmark returns the saved plan that points at a run. With it the engine shows a speculative run as it would a saved one.
func Bookmark(address string) ([]byte, error) {
	run, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Format   int    `json:"remote_plan_format"`
		Run      string `json:"run_id"`
		Hostname string `json:"hostname"`
	}{1, path.Base(run.Path), run.Host})
}

// IsBookmark reports whether a saved plan only points at a run of a service.
func IsBookmark(planFile string) bool {
	start, err := inputs.ReadAtMost(planFile, 64)
	return err == nil && strings.HasPrefix(string(start), `{"remote_plan_format"`)
}

var runFooter = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)*(Run status: |Workspace is (un)?locked).*\n`)

// WithoutFooter takes the status of a run out of what show prints for it.
func WithoutFooter(shown string) string { return runFooter.ReplaceAllString(shown, "") }

// IsEmptyRun reports whether the engine would not apply a saved run because it has no changes.
func IsEmptyRun(t output.Transcript) bool {
	errs := diag.Errors(t.Diagnostics)
	return t.RunAddress == "" && len(errs) == 1 && errs[0].Summary == "Saved plan has no changes"
}
