package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"tfstage/cli/ui"
	"tfstage/runner"
)

// release is set by the linker, in builds by make and GoReleaser.
var release string

// unnamedBuild is what a plain "go build" leaves in a worktree or a submodule, where Go takes .git for no repository.
const unnamedBuild = "dev"

func ownVersion() string {
	// Go's vcs.revision is left alone: in a submodule it is the commit of the repository around it.
	var byGo string
	if info, ok := debug.ReadBuildInfo(); ok {
		byGo = info.Main.Version
	}
	return firstName(release, archivedTag, archivedCommit, byGo)
}

// firstName passes over a placeholder that git has not filled in, and Go's "(devel)".
func firstName(names ...string) string {
	for _, name := range names {
		if name != "" && !strings.ContainsAny(name, "%(") {
			return name
		}
	}
	return unnamedBuild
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
