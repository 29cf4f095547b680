package runner

import (
	"archive/zip"
	"encoding/json"
	"io"
	"os"
	"strings"
)

// revision names one version of a state.
type revision struct {
	Lineage string
	Serial  uint64
}

// revisionOf returns the state that a saved plan starts from. It cannot be told
// for an encrypted or a remote plan, or for one of Terraform 0.11.
func revisionOf(planFile string) (r revision, known bool) {
	archive, err := zip.OpenReader(planFile)
	if err != nil {
		return revision{}, false
	}
	defer archive.Close()
	state, err := archive.Open("tfstate")
	if err != nil || json.NewDecoder(state).Decode(&r) != nil {
		return revision{}, false
	}
	if r.Serial == 0 {
		r.Lineage = "" // a state that was never written gets a new one each time
	}
	return r, true
}

// noteState remembers the state that a plan starts from, and reports whether it differs from the last plan's.
func (e *Engine) noteState(planFile string) (changed bool) {
	now, known := revisionOf(planFile)
	if !known {
		return false
	}
	changed = e.planned != nil && *e.planned != now
	e.planned = &now
	return changed
}

// isRemote reports whether a saved plan only points at a run of a service.
func isRemote(planFile string) bool {
	file, err := os.Open(planFile)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 64))
	return err == nil && strings.HasPrefix(string(start), `{"remote_plan_format"`)
}
