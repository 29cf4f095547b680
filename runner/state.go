package runner

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/runner/internal/process"
)

// State returns the objects in the current state. Terraform 0.11 cannot tell, and gives none.
func (e *Engine) State(ctx context.Context) (*plan.Plan, error) {
	version, err := e.Version()
	switch file := e.Flags.Value("state"); {
	case err != nil:
		return nil, err
	case !version.Has(PlanJSON):
		return plan.FromOutline(nil, &plan.NoJSON{OldEngine: version.String()}), nil
	case file != "" && !process.Exists(e.Resolve(file)):
		return plan.New(nil, nil), nil
	default:
		return decoded(e.show(ctx, file))
	}
}

// StateIsEmpty reports whether the state holds nothing at all.
func (e *Engine) StateIsEmpty(ctx context.Context) (bool, error) {
	if state, err := e.State(ctx); err != nil || state.NoJSON == nil {
		return err == nil && len(state.Objects)+len(state.Deposed) == 0, err
	}
	got, err := e.capture(ctx, "state", cmdline.Positional("list"), e.Flags.Only("state"))
	noFile := strings.Contains(got.Stderr, "No state file was found")
	return got.Code == 0 && diag.Blank(string(got.Stdout)) || noFile, err
}

// unsavedState is where the engine leaves a state that its backend would not take.
const unsavedState = "errored.tfstate"

// unsavedStateTime returns when that file was written, or the zero time.
func (e *Engine) unsavedStateTime() time.Time {
	info, err := os.Stat(e.Resolve(unsavedState))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// HasUnpushedState reports whether errored.tfstate was written after since, and
// may hold something that the backend's state lacks.
func (e *Engine) HasUnpushedState(ctx context.Context, since time.Time) bool {
	if !e.unsavedStateTime().After(since) {
		return false
	}
	// What cannot be read cannot be told to have been pushed.
	unsaved, err := decoded(e.show(ctx, unsavedState))
	if err != nil {
		return true
	}
	current, err := e.State(ctx)
	return err != nil || !slices.EqualFunc(unsaved.Objects, current.Objects, func(a, b *plan.Object) bool {
		return a.Addr == b.Addr && bytes.Equal(a.Values, b.Values)
	})
}

// revision names one version of a state.
type revision struct {
	Lineage string
	Serial  uint64
}

// revisionOf returns the state that a saved plan starts from. It is nil
// for an encrypted or a remote plan, or for one of Terraform 0.11.
func revisionOf(planFile string) (r *revision) {
	archive, err := zip.OpenReader(planFile)
	if err != nil {
		return nil
	}
	defer archive.Close()
	state, err := archive.Open("tfstate")
	if err != nil || json.NewDecoder(state).Decode(&r) != nil || r == nil {
		return nil
	}
	if r.Serial == 0 {
		r.Lineage = "" // a state that was never written gets a new one each time
	}
	return r
}

// stateChanged notes the state that a plan starts from, and reports whether someone has written it since the last plan.
func (e *Engine) stateChanged(planFile string) bool {
	before, now := e.revision, revisionOf(planFile)
	e.revision = cmp.Or(now, before)
	return before != nil && *before != *e.revision
}
