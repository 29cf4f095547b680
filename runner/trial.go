package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/linked"
)

// Tried is what the engine made of a copy of the configuration. Its plan and the copy are gone.
type Tried struct {
	Rendering string
	Errors    []diag.Diagnostic
	JSON      json.RawMessage // nil if the engine saved no plan
}

// Try plans a copy of the configuration. It takes no lock, and writes only in the Engine's private folder.
func (e *Engine) Try(ctx context.Context, changed inputs.Copy, replace []addr.Addr) (*Tried, error) {
	trial, remove, err := e.inCopy(changed)
	defer remove()
	if err != nil {
		return nil, err
	}
	variables := map[string]string{inputs.UnsavedVariable: strconv.FormatBool(changed.Unsaved)}
	maps.Copy(variables, changed.Variables)
	file, err := writeVariables(e.scratch, variables)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	trial.Flags = e.Flags.Without("json", "json-into", "generate-config-out", "compact-warnings", "lock")
	trial.Flags = append(trial.Flags, cmdline.NewFlag("lock", "false"), cmdline.NewFlag("var-file", file))
	p, _, err := trial.plan(ctx, PlanRequest{Replace: replace, Speculative: changed.Unsaved}, func(printed.Line) {})
	if err != nil {
		return nil, err
	}
	tried := &Tried{Rendering: p.Rendering, Errors: diag.Errors(p.Diagnostics)}
	original := func(text string) string { return copyPath.ReplaceAllString(text, "") }
	for i, d := range tried.Errors {
		d.Summary, d.Detail, d.File = original(d.Summary), original(d.Detail), original(d.File)
		tried.Errors[i] = d
	}
	if p.File != "" {
		defer os.Remove(p.File)
		tried.JSON, err = trial.Show(ctx, p)
	}
	return tried, err
}

var (
	copyPath       = regexp.MustCompile(`[^\s"]*` + regexp.QuoteMeta(inputs.CopySuffix))
	absoluteModule = regexp.MustCompile(`("Dir":\s*")/`)
)

// inCopy returns an Engine whose calls run in a copy of the configuration. It shares e's private folder.
func (e *Engine) inCopy(changed inputs.Copy) (other *Engine, remove func(), err error) {
	other, top := new(*e), e.scratch.File(inputs.CopySuffix[1:])
	if err = other.buildCopy(top, changed); err != nil {
		err = fmt.Errorf("its copy cannot be made (%s)", strings.ReplaceAll(err.Error(), top, ""))
	}
	return other, func() { os.RemoveAll(top) }, err
}

// buildCopy builds a copy in top, and points the calls at it. -chdir keeps path.cwd as it is.
func (e *Engine) buildCopy(top string, changed inputs.Copy) error {
	root, err := filepath.Abs(e.Dir())
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	files, outside := map[string][]byte{}, false
	for name, content := range changed.Files {
		files[Resolve(root, name)], outside = content, outside || filepath.IsAbs(name)
	}
	// With an absolute TF_DATA_DIR, init records absolute paths for the modules that it downloads.
	if outside {
		data, err := filepath.Abs(DataDir(e.Chdir))
		if err != nil {
			return err
		}
		manifest := filepath.Join(data, "modules", "modules.json")
		recorded, err := os.ReadFile(manifest)
		if err != nil {
			return err
		}
		files[manifest] = absoluteModule.ReplaceAll(recorded, []byte("${1}"+strings.ReplaceAll(top, "$", "$$")+"/"))
		e.env = append(slices.Clip(e.env), "TF_DATA_DIR="+filepath.Join(top, data))
	}
	e.copyFolder = filepath.Join(top, root)
	return linked.Build(top, files)
}
