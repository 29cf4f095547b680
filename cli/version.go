package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"tfstage/cli/ui"
	"tfstage/runner"
)

// release is set by the linker in release builds.
var release string

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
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
