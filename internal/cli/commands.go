package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"tfstage/internal/cli/ui"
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

// relay runs an engine command that only prints, so that tfstage can add to it.
func (inv *invocation) relay(path string, args ...string) error {
	code, err := runner.Relay(path, args, nil, inv.console.Out, inv.console.Err)
	if code != exitOK {
		return fmt.Errorf("the engine exited with status %d", code)
	}
	return err
}

// runVersion prints the engine's own lines first, since Terragrunt and others read the first one.
func (inv *invocation) runVersion(*urfave.Context) error {
	path, err := inv.findEngine()
	if err == nil {
		args := slices.Concat([]string{"version"}, inv.flags.Only("json").Words())
		if inv.chdir != "" {
			args = slices.Insert(args, 0, "-chdir="+inv.chdir)
		}
		err = inv.relay(path, args...)
	}
	if !inv.flags.Bool("json", false) {
		_, _ = fmt.Fprintln(inv.console.Out, "tfstage", ownVersion())
	}
	return err
}

func (inv *invocation) help(app *urfave.App, command string) error {
	app.Setup()
	context := urfave.NewContext(app, nil, nil)
	if command == "" {
		return urfave.ShowAppHelp(context)
	}
	if err := urfave.ShowCommandHelp(context, command); err != nil {
		return err
	}
	// Without an engine, tfstage's own help is all there is.
	if path, err := inv.findEngine(); err == nil && slices.Contains([]string{"apply", "destroy", "plan"}, command) {
		_, _ = fmt.Fprint(inv.console.Out, "\nTHE ENGINE'S OWN HELP:\n\n")
		_ = inv.relay(path, command, "-help") // old engines exit 1 after printing it
	}
	return nil
}

func (inv *invocation) store() *state.Store {
	return state.Open(runner.DataDir(inv.chdir), runner.Workspace(inv.chdir), inv.flags.Value("state"))
}

func (inv *invocation) runHistory(*urfave.Context) error {
	if extra := runner.ParseFlags(inv.words, ownFlags()).Without("json", "state", "no-color", "engine"); len(extra) > 0 {
		return fmt.Errorf("history does not take %s; see \"tfstage history -help\"", extra)
	}
	journal, err := inv.store().History()
	if err != nil {
		return fmt.Errorf("%w; the engine's state is not affected, and the file can be removed", err)
	}
	return ui.WriteHistory(inv.console.Out, journal, inv.flags.Bool("json", false))
}
