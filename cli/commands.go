package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tfstage/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/state"
)

func findEngine(inv Invocation) (string, error) {
	return runner.Find(inv.Settings.Value("engine"), inv.CalledAs, inv.Chdir)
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

// runImport runs the engine's import. If a blocker stops it, it adds the block that does the same in a staged apply.
func runImport(inv Invocation, streams ui.Streams) (int, error) {
	path, err := findEngine(inv)
	if err != nil {
		return exitFailed, err
	}
	var printed strings.Builder
	args := inv.EngineArgs
	code, err := runner.Relay(path, args, streams.In, streams.Out, io.MultiWriter(&printed, streams.Err))
	if err != nil || code == exitOK || len(args) < 3 {
		return code, err
	}
	to, malformed := addr.Parse(args[len(args)-2])
	if malformed != nil || !isBlocked(inv, streams, path, printed.String()) {
		return code, nil
	}
	return code, ui.WriteText(streams.Err, fmt.Sprintf("\ntfstage: the import failed because another block cannot be planned yet. Add this to the configuration, and run\n"+
		"\"%s\", which stages it:\n\nimport {\n  to = %s\n  id = %s\n}\n",
		inv.commandLine("apply", nil), to, hclwrite.TokensForValue(cty.StringVal(args[len(args)-1])).Bytes()))
}

// isBlocked reports whether an engine that has import blocks printed only errors that stages cure.
// Where that cannot be told, the engine's own words have to do.
func isBlocked(inv Invocation, streams ui.Streams, path, printed string) bool {
	engine, err := runner.New(runner.Config{Path: path, Chdir: inv.Chdir})
	if err != nil {
		return false
	}
	defer engine.Close()
	if version, err := engine.Version(); err != nil || !version.Has(runner.ImportBlocks) {
		return false
	}
	found, _ := diag.ParseText(printed)
	display := &ui.Text{Console: &ui.Console{Streams: streams}, Quiet: true}
	store := openStore(inv, engine.Folder().Workspace)
	options := stage.Options{Engine: engine, Mode: engine.Mode(), Store: store, Events: display.Event}
	return stage.ExplainErrors(context.Background(), options, diag.Errors(found)).Preview != nil
}
