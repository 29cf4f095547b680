package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"tfstage/cli/ui"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/inputs"
	"tfstage/runner"
)

// engineForExplain gives the engine an empty local state if the format is a test, since a test starts from nothing.
func engineForExplain(config runner.Config, format ui.Format) (_ *runner.Engine, closeEngine func(), err error) {
	config.Flags = config.Flags.Without("json")
	var folder string
	if format == ui.AsTest && hasLocalState(config.Chdir) {
		if folder, err = os.MkdirTemp("", "tfstage-empty-"); err != nil {
			return nil, nil, err
		}
		var file string
		file, err = filepath.Abs(filepath.Join(folder, "terraform.tfstate"))
		config.Flags = append(config.Flags.Without("state"), cmdline.NewFlag("state", file))
	}
	var engine *runner.Engine
	if err == nil {
		engine, err = runner.New(config)
	}
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(folder))
	}
	return engine, func() {
		engine.Close()
		os.RemoveAll(folder)
	}, nil
}

// checkTestState refuses to write a test from a backend's state that has objects, which no flag can set aside.
func checkTestState(ctx context.Context, inv Invocation, engine *runner.Engine) error {
	if inv.format() != ui.AsTest || hasLocalState(inv.Chdir) {
		return nil
	}
	empty, err := engine.StateIsEmpty(ctx)
	if err == nil && !empty {
		return errors.New("a test starts from nothing, but this backend's state has objects; select an empty workspace, then run again")
	}
	return err
}

func hasLocalState(chdir string) bool { return inputs.BackendType(runner.DataDir(chdir)) == "local" }
