package cli

import (
	"slices"
	"strings"

	"tfstage/internal/model/cmdline"
)

// takesNoColor has the engine's commands that take -no-color, each with its own subcommands.
// Any other is left as it is, since it may reject the flag.
var takesNoColor = map[string]string{
	"apply": "", "console": "", "destroy": "", "fmt": "", "force-unlock": "", "get": "", "graph": "", "import": "",
	"init": "", "modules": "", "output": "", "plan": "", "query": "", "refresh": "", "show": "", "taint": "",
	"test": "", "untaint": "", "validate": "",
	"env":       "delete list new select",
	"providers": "lock mirror schema",
	"state":     "identities list ls move mv pull push remove replace-provider rm show",
	"workspace": "delete list new select show",
}

// heedingNoColor returns a command for the engine with -no-color if NO_COLOR is set, which the engine ignores.
func heedingNoColor(words []string, env Environment) []string {
	if env.get("NO_COLOR") == "" || len(words) == 0 {
		return words
	}
	subcommands, takes := takesNoColor[words[0]]
	length := 1
	if len(words) > 1 && slices.Contains(strings.Fields(subcommands), words[1]) {
		length = 2
	} else if subcommands != "" && (words[0] != "providers" || len(words) > 1) {
		return words
	}
	// Terraform 0.11 and 0.12 reject the flag if it is given twice.
	name := strings.ReplaceAll(strings.Join(words[:length], "_"), "-", "_")
	added, err := cmdline.EnvironmentWords(name, env.get) // the engine reports an error
	if !takes || err != nil || slices.Contains(slices.Concat(added, words), "-no-color") {
		return words
	}
	return slices.Concat(words[:length], []string{"-no-color"}, words[length:])
}
