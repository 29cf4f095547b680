package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"tfstage/cli/ui"
	"tfstage/runner"
	"tfstage/state"
)

// release is set by the linker in release builds.
var release string

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

func findEngine(inv Invocation) (string, error) {
	return runner.Find(inv.Settings.Engine, inv.CalledAs, inv.Chdir)
}

func openStore(inv Invocation, workspace string) *state.Store {
	return state.Open(runner.DataDir(inv.Chdir), workspace, inv.Flags.Value("state"))
}

// handOver gives the command to the engine.
func handOver(inv Invocation) (int, error) {
	path, err := findEngine(inv)
	if err != nil {
		return exitFailed, err
	}
	return runner.HandOver(path, inv.EngineArgs)
}

// runVersion prints the engine's own lines first, since Terragrunt and others read the first one.
func runVersion(inv Invocation, streams ui.Streams) error {
	path, err := findEngine(inv)
	if err == nil {
		args := slices.Concat([]string{"version"}, inv.Flags.Only("json").Words())
		if inv.Chdir != "" {
			args = slices.Insert(args, 0, "-chdir="+inv.Chdir)
		}
		var code int
		if code, err = runner.Relay(path, args, nil, streams.Out, streams.Err); code != exitOK {
			err = fmt.Errorf("%s exited with status %d", path, code)
		}
	}
	if inv.Flags.Bool("json", false) {
		return err
	}
	return errors.Join(err, ui.WriteText(streams.Out, "tfstage "+ownVersion()+"\n"))
}

func runHistory(inv Invocation, streams ui.Streams) error {
	if extra := inv.words.Without("json", "state", "no-color", "engine"); len(extra) > 0 {
		return fmt.Errorf("history does not take %s; see \"tfstage history -help\"", extra)
	}
	journal, err := openStore(inv, runner.Workspace(inv.Chdir)).History()
	if err != nil {
		return fmt.Errorf("%w; the state is not affected, and the file can be removed", err)
	}
	return ui.WriteHistory(streams.Out, journal, inv.Flags.Bool("json", false))
}
