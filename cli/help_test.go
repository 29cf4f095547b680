package cli

import (
	"regexp"
	"strings"
	"testing"

	"tfstage/cli/ui"
)

func TestHelpFitsATerminalInPlainWords(t *testing.T) {
	private := regexp.MustCompile(`(?i)\b(riders?|shields?|forecasts?|owed|ledger|cautions?|attended|outlook|the engine)\b`)
	for _, command := range []string{"", "apply", "destroy", "plan", "explain", "history"} {
		var text strings.Builder
		if err := runHelp(parsed(t, "-engine=/no/engine help "+command, nil), ui.Streams{Out: &text, Err: &text}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(text.String(), "\n") {
			if len(line) > 80 || private.MatchString(line) {
				t.Errorf("help %s has %q", command, line)
			}
		}
	}
}
