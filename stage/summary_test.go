package stage_test

import (
	"strings"

	"tfstage/cli/ui"
	"tfstage/stage"
)

// The user interface imports this package, so the property test reaches it from outside.
func init() {
	stage.Summarize = func(result *stage.Result, command string, destroy bool) (string, error) {
		var text strings.Builder
		err := ui.WriteSummary(&text, result, ui.Invocation{Command: command, Applies: command == "apply", Destroy: destroy})
		return text.String(), err
	}
}
