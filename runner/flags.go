package runner

import (
	"os"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Addresses returns what the user gave with -name and -name-file. What does
// not parse is left out, for the engine to reject in its own words.
func (e *Engine) Addresses(name string) []addr.Addr {
	var found []addr.Addr
	for _, flag := range e.Flags.Only(name, name+"-file") {
		lines := []string{flag.Value}
		if flag.Name != name {
			content, _ := os.ReadFile(e.Resolve(flag.Value))
			lines = strings.Split(string(content), "\n")
		}
		for _, line := range lines {
			if a, _, ok := addr.Cut(strings.Trim(line, " \t\r\ufeff")); ok {
				found = append(found, a)
			}
		}
	}
	return found
}

// Mode returns what the user's flags ask of the run.
func (e *Engine) Mode() plan.Mode {
	mode := plan.Mode{
		Destroy:     e.Flags.Bool("destroy", false),
		RefreshOnly: e.Flags.Bool("refresh-only", false),
		NoRefresh:   !e.Flags.Bool("refresh", true),
		Targets:     e.Addresses("target"),
		Excludes:    e.Addresses("exclude"),
		Replace:     e.Addresses("replace"),
		Generates:   e.Flags.Value("generate-config-out"),
		Parallelism: defaultParallelism,
	}
	// The engine reports a bad one.
	if given, err := strconv.Atoi(e.Flags.Value("parallelism")); err == nil {
		mode.Parallelism = given
	}
	return mode
}

const defaultParallelism = 10
