package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/linked"
)

// Tried is what the engine made of a copy of the configuration. Its plan and the copy are gone.
type Tried struct {
	Rendering string
	Errors    []diag.Diagnostic
	JSON      json.RawMessage // nil if the engine saved no plan
}

var purposes = map[inputs.Start]string{
	inputs.AsTheRun: "the trial plan", inputs.FromScratch: "a plan from scratch", inputs.FromState: "a plan of the real state",
}

// Meanwhile is what the caller of Try does while the copy is planned and shown.
// errs waits for the end of the plan, and returns its errors.
type Meanwhile func(errs func() []diag.Diagnostic)

// Try plans a copy of the configuration. It does not lock the state, and writes only in the Engine's private folder.
// meanwhile may be nil. It runs on the caller's goroutine, and may use the Engine.
func (e *Engine) Try(ctx context.Context, changed inputs.Copy, replace []addr.Addr, meanwhile Meanwhile) (*Tried, error) {
	trial, remove, err := e.inCopy(ctx, changed)
	defer remove()
	if err != nil {
		return nil, fmt.Errorf("its copy cannot be made (%s)", linked.Original(err.Error()))
	}
	variables := map[string]string{}
	if changed.Unsaved {
		variables[inputs.UnsavedVariable] = "true"
	}
	maps.Copy(variables, changed.Variables)
	file, err := writeVariables(e.scratch, variables)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	trial.purpose = purposes[changed.Start]
	trial.Flags = trial.Flags.Without("json", "json-into", "generate-config-out", "compact-warnings", "lock")
	trial.Flags = append(trial.Flags, cmdline.NewFlag("lock", "false"), cmdline.NewFlag("var-file", file))
	tried, request := &Tried{}, PlanRequest{Within: changed.Within, Replace: replace, Speculative: changed.Unsaved}
	var p *Plan
	planned := bug.Go(func() {
		if p, _, err = trial.plan(ctx, request, func(printed.Line) {}); err == nil {
			tried.Rendering, tried.Errors = p.Rendering, list.Map(diag.Errors(p.Diagnostics), inOriginal)
		}
	})
	shown := bug.Go(func() {
		defer remove() // a plan with an overlay waits for that
		if <-planned; err == nil && p.File != "" {
			defer os.Remove(p.File)
			tried.JSON, err = trial.Show(ctx, p)
		}
		if changed.Start != inputs.AsTheRun && tried.JSON != nil {
			tried.JSON = []byte(linked.Original(string(tried.JSON))) // it is compared with the plans of other copies
		}
	})
	if runtime.GOMAXPROCS(0) == 1 {
		<-shown
	}
	if meanwhile != nil {
		meanwhile(func() []diag.Diagnostic {
			<-planned
			return tried.Errors
		})
	}
	<-shown
	return tried, err
}

func inOriginal(d diag.Diagnostic) diag.Diagnostic {
	d.Summary, d.Detail, d.File = linked.Original(d.Summary), linked.Original(d.Detail), linked.Original(d.File)
	return d
}

// inCopy returns an Engine whose calls run in a copy. No run adds files to the real folder until that is removed.
func (e *Engine) inCopy(ctx context.Context, changed inputs.Copy) (_ *Engine, remove func(), err error) {
	unlock, err := e.lockFolder(ctx, false)
	top := e.scratch.File(inputs.CopySuffix[1:])
	remove = sync.OnceFunc(func() {
		os.RemoveAll(top)
		unlock()
	})
	if err != nil {
		return nil, remove, err
	}
	other, err := e.copiedTo(ctx, top, changed)
	return other, remove, err
}

// copiedTo builds a copy in top. -chdir keeps path.cwd as it is.
func (e *Engine) copiedTo(ctx context.Context, top string, changed inputs.Copy) (*Engine, error) {
	root, err := inputs.RealPath(e.Dir())
	if err != nil {
		return nil, err
	}
	other, files, outside := new(*e), map[string][]byte{}, false
	for name, content := range changed.Files {
		files[Resolve(root, name)], outside = content, outside || filepath.IsAbs(name)
	}
	data, noData := inputs.RealPath(DataDir(e.Chdir))
	// With an absolute TF_DATA_DIR, init records absolute paths for the modules that it downloads.
	if outside {
		files[inputs.Manifest(data)], err = inputs.Redirected(data, func(m inputs.Module) string {
			if filepath.IsAbs(m.Dir) {
				return linked.Inside(top, m.Dir)
			}
			return m.Dir
		})
		if err = cmp.Or(noData, err); err != nil {
			return nil, err
		}
	}
	state, err := e.privateState(ctx, changed.Start)
	if err != nil {
		return nil, err
	}
	if changed.Start == inputs.FromState {
		other.Flags = e.Flags.Lacking(cmdline.InPlan)
	}
	if changed.Start != inputs.AsTheRun {
		files[filepath.Join(root, inputs.OverlayOverrides)] = []byte("{}") // so that the root is a folder of its own
	}
	if state != "" {
		// A folder that needs no init has no data folder.
		data = cmp.Or(data, filepath.Join(root, ".terraform"))
		workspaces := filepath.ToSlash(e.scratch.File("workspaces"))
		files[filepath.Join(root, inputs.OverlayOverrides)] = fmt.Appendf(nil, localBackend, workspaces)
		files[filepath.Join(data, "terraform.tfstate")] = fmt.Appendf(nil, localRecord, workspaces)
		other.Flags = append(other.Flags.Without("state", "state-out", "backup"), cmdline.NewFlag("state", state))
	}
	if outside || state != "" {
		other.env = append(slices.Clip(e.env), "TF_DATA_DIR="+linked.Inside(top, data))
	}
	other.copyFolder = linked.Inside(top, root)
	return other, linked.Build(top, files)
}

// planInCopy adds the root's files of an overlay to a copy of the folder. It is for a plan of none of the user's objects.
func (e *Engine) planInCopy(ctx context.Context, request PlanRequest, emit func(printed.Line)) (*Plan, error) {
	other, remove, err := e.inCopy(ctx, inputs.Copy{Files: request.Overlay[""]})
	defer remove()
	if err != nil {
		return nil, err
	}
	p, _, err := other.plan(ctx, request, emit)
	if err == nil {
		err = other.readPrior(ctx, p, request.Overlay[""][inputs.OverlayMarkers] == nil)
	}
	return p, err
}
