package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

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
	c := e.caller()
	remove, err := c.enterCopy(e.Folder(), changed)
	defer remove()
	if err != nil {
		return nil, err
	}
	c.user.Flags = append(c.user.Flags.Without("json", "json-into", "generate-config-out", "compact-warnings", "lock"), cmdline.NewFlag("lock", "false"))
	c.style.Flags = c.user.Flags
	variables := map[string]string{inputs.UnsavedVariable: strconv.FormatBool(changed.Unsaved)}
	maps.Copy(variables, changed.Variables)
	file, err := writeVariables(e.scratch, variables)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	c.user.Flags = append(c.user.Flags, cmdline.NewFlag("var-file", file))
	p, _, err := c.plan(ctx, PlanRequest{Replace: replace, Speculative: changed.Unsaved}, new(sync.Once), func(printed.Line) {})
	if err != nil {
		return nil, err
	}
	tried := &Tried{Rendering: p.Rendering, Errors: diag.Errors(p.Diagnostics)}
	for i, d := range tried.Errors {
		d.Summary, d.Detail, d.File = copyPath.ReplaceAllString(d.Summary, ""), copyPath.ReplaceAllString(d.Detail, ""), copyPath.ReplaceAllString(d.File, "")
		tried.Errors[i] = d
	}
	if p.File != "" {
		defer os.Remove(p.File)
		tried.JSON, err = c.planJSON(ctx, p)
	}
	return tried, err
}

var (
	copyPath       = regexp.MustCompile(`[^\s"]*` + regexp.QuoteMeta(inputs.CopySuffix))
	absoluteModule = regexp.MustCompile(`("Dir":\s*")/`)
)

// enterCopy builds a copy in the private folder, and points the calls at it. -chdir keeps path.cwd as it is.
func (c *caller) enterCopy(folder inputs.Folder, changed inputs.Copy) (remove func(), err error) {
	top := c.scratch.File(inputs.CopySuffix[1:])
	if err = c.buildCopy(top, folder, changed); err != nil {
		err = fmt.Errorf("its copy cannot be made (%s)", strings.ReplaceAll(err.Error(), top, ""))
	}
	return func() { os.RemoveAll(top) }, err
}

func (c *caller) buildCopy(top string, folder inputs.Folder, changed inputs.Copy) error {
	root, err := filepath.Abs(folder.Root)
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
		data, err := filepath.Abs(folder.Data)
		if err != nil {
			return err
		}
		manifest := filepath.Join(data, "modules", "modules.json")
		recorded, err := os.ReadFile(manifest)
		if err != nil {
			return err
		}
		files[manifest] = absoluteModule.ReplaceAll(recorded, []byte("${1}"+strings.ReplaceAll(top, "$", "$$")+"/"))
		c.user.Env = append(c.user.Env, "TF_DATA_DIR="+filepath.Join(top, data))
	}
	c.user.Folder = filepath.Join(top, root)
	return linked.Build(top, files)
}
