package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tfstage/internal/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/runner"
	"tfstage/stage"
)

// runImport runs the engine's import. If a blocker stops it, it adds the block that does the same in a staged apply.
func (inv *invocation) runImport(path string, words []string) error {
	var printed strings.Builder
	var err error
	inv.exit, err = runner.Relay(path, slices.Concat(inv.global, words), inv.console.In, inv.console.Out, io.MultiWriter(&printed, inv.console.Err))
	if err != nil || inv.exit == exitOK {
		return err
	}
	if len(words) < 3 {
		return nil
	}
	to, err := addr.Parse(words[len(words)-2])
	if err == nil && inv.isBlocked(path, printed.String()) {
		inv.console.Tell(fmt.Sprintf("\ntfstage: the import failed because another block cannot be planned yet. Add this to the configuration, and run\n"+
			"\"%s\", which stages it:\n\nimport {\n  to = %s\n  id = %s\n}\n",
			inv.commandLine("apply", nil), to, hclwrite.TokensForValue(cty.StringVal(words[len(words)-1])).Bytes()))
	}
	return nil
}

// isBlocked reports whether an engine that has import blocks printed only errors that stages cure.
// Where that cannot be told, the engine's own words have to do.
func (inv *invocation) isBlocked(path, printed string) bool {
	engine, err := runner.New(runner.Config{Path: path, Chdir: inv.chdir})
	if err != nil {
		return false
	}
	defer engine.Close()
	if version, err := engine.Version(); err != nil || !version.Has(runner.ImportBlocks) {
		return false
	}
	found, _ := diag.ParseText(printed)
	display := &ui.Text{Console: inv.console, Quiet: true}
	options := stage.Options{Engine: engine, Store: inv.store(), Events: display.Event}
	return stage.ExplainErrors(context.Background(), options, diag.Errors(found)).Outlook != nil
}
