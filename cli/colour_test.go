package cli

import (
	"strings"
	"testing"
)

func TestNoColorReachesTheEnginesCommands(t *testing.T) {
	env := environment{"NO_COLOR": "1", "TF_CLI_ARGS_state_replace_provider": "-no-color"}
	for line, want := range map[string]string{
		"show p":                     "show -no-color p",
		"-chdir=a init -upgrade":     "-chdir=a init -no-color -upgrade",
		"import a.b id":              "import -no-color a.b id",
		"state show a.b":             "state show -no-color a.b",
		"providers":                  "providers -no-color",
		"providers lock":             "providers lock -no-color",
		"state":                      "state",
		"state newer":                "state newer",
		"stacks list":                "stacks list",
		"validate -no-color":         "validate -no-color",
		"state replace-provider a b": "state replace-provider a b",
	} {
		same(t, want, strings.Join(parsed(t, line, env).EngineArgs, " "))
	}
}
