package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
)

// A copy can be planned apart from the user's backend. It is given a local one, with the record that init would write.

const (
	localBackend = `{"terraform": {"backend": {"local": {"workspace_dir": %q}}}}`
	localRecord  = `{"version": 3, "backend": {"type": "local", "config": {"path": null, "workspace_dir": %q}}}`
)

// privateState returns the file that a copy's plan starts from, or nothing if that is the user's own state.
func (e *Engine) privateState(ctx context.Context, start inputs.Start) (string, error) {
	// A service would be sent the copy's links, and not the files.
	hosted := slices.Contains([]string{"cloud", "remote"}, inputs.BackendType(DataDir(e.Chdir)))
	switch {
	case start == inputs.FromScratch:
		return e.scratch.File("tfstate"), nil
	case start != inputs.FromState || !hosted:
		return "", nil
	}
	pulled, err := e.pull(ctx)
	if err != nil {
		return "", err
	}
	return e.scratch.Write("tfstate", pulled)
}

// Workspaces returns the names of the backend's other workspaces.
func (e *Engine) Workspaces(ctx context.Context) ([]string, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	flags := cmdline.Positional("list")
	if version.Tofu && version.Has(varsAtShow) {
		flags = append(flags, e.Flags.Having(cmdline.Variables)...)
	}
	got, err := e.capture(ctx, "workspace", flags)
	switch {
	case err != nil || strings.Contains(got.Stderr, "workspaces not supported"):
		return nil, err
	case got.Code != 0:
		return nil, fmt.Errorf(`"workspace list" failed: %s; fix that and run again`, strings.TrimSpace(diag.Plain(got.Stderr)))
	}
	listed, _, _ := strings.Cut(diag.Plain(string(got.Stdout)), "\n\n") // a note may follow
	return list.Filter(strings.Fields(listed), func(name string) bool { return name != "*" && name != e.workspace }), nil
}
