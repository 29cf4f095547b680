package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tfstage/internal/model/plan"
)

// Workspace returns the name of the selected workspace.
func Workspace(chdir string) string {
	selected, _ := os.ReadFile(filepath.Join(DataDir(chdir), "environment")) // absent for the default one
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}

// pinned reports whether another workspace has been selected since New, which TF_WORKSPACE then has to overrule.
func (e *Engine) pinned() bool { return Workspace(e.Chdir) != e.workspace }

// workspaceEnv returns the environment that keeps a command in the workspace that New found.
// It is empty unless it is needed: programs inherit TF_WORKSPACE, and it misleads an engine in another folder.
func (e *Engine) workspaceEnv() []string {
	if !e.pinned() {
		return nil
	}
	return []string{"TF_WORKSPACE=" + e.workspace}
}

// checkStartsNoProgram refuses a plan that has to be kept in its workspace if a program would inherit that.
func (e *Engine) checkStartsNoProgram(ctx context.Context, p *Plan) error {
	values, err := e.Values(ctx, p)
	if err != nil {
		return err
	}
	if values.NoJSON == nil {
		var shown struct {
			Configuration struct {
				Root configuredModule `json:"root_module"`
			}
		}
		if err := json.Unmarshal(p.shown, &shown); err != nil {
			return err
		}
		if len(values.Invocations) == 0 && !shown.Configuration.Root.startsProgram(values.Pending()) {
			return nil
		}
	}
	return fmt.Errorf("another workspace was selected during the run, so nothing more is applied; "+
		"select %s again, or set TF_WORKSPACE, then run again", e.workspace)
}

// configuredModule is the part of a plan's configuration that tells of programs.
type configuredModule struct {
	Resources []struct {
		Address, Type string
		Provisioners  []struct{}
	}
	Calls map[string]struct{ Module configuredModule } `json:"module_calls"`
}

// startsProgram reports whether a module has an external program, or a provisioner that changes may run.
func (m configuredModule) startsProgram(changes []*plan.Change) bool {
	for _, r := range m.Resources {
		changed := slices.ContainsFunc(changes, func(c *plan.Change) bool { return c.Addr.Name == r.Address })
		if r.Type == "external" || changed && len(r.Provisioners) > 0 {
			return true
		}
	}
	for _, call := range m.Calls {
		if call.Module.startsProgram(changes) {
			return true
		}
	}
	return false
}
