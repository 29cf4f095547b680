package runner

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/plan"
)

type (
	// Flag is one flag of a command line, or a positional argument.
	Flag = cmdline.Flag
	// Flags is a command line in the user's order.
	Flags = cmdline.Flags
)

// NewFlag returns -name=value.
func NewFlag(name, value string) Flag { return cmdline.NewFlag(name, value) }

// ParseFlags splits a command's words. own maps tfstage's flags to whether they take a value.
func ParseFlags(words []string, own map[string]bool) Flags { return cmdline.Parse(words, own) }

// AddressFlags returns -name=ADDRESS for each address.
func AddressFlags(name string, addrs []addr.Addr) Flags { return cmdline.AddressFlags(name, addrs) }

// Positional returns words as positional arguments.
func Positional(words ...string) Flags { return cmdline.Positional(words...) }

// EnvironmentWords returns what TF_CLI_ARGS_command and TF_CLI_ARGS put in front of a command's own words.
func EnvironmentWords(command string) ([]string, error) {
	return cmdline.EnvironmentWords(command, os.Getenv)
}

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

// Agree returns the mode of a run. Whatever either asked or the engine's flags say
// holds for both afterwards, so that the caller and the engine cannot disagree.
func (e *Engine) Agree(asked plan.Mode) plan.Mode {
	agree := func(wanted bool, flag string, value bool) bool {
		given := e.Flags.Bool(flag, !value) == value
		if wanted && !given {
			e.Flags = append(e.Flags.Without(flag), NewFlag(flag, strconv.FormatBool(value)))
		}
		return wanted || given
	}
	join := func(wanted []addr.Addr, flag string) []addr.Addr {
		given := e.Addresses(flag)
		missing := slices.DeleteFunc(slices.Clone(wanted), func(a addr.Addr) bool { return slices.Contains(given, a) })
		e.Flags = append(e.Flags, AddressFlags(flag, missing)...)
		return append(given, missing...)
	}
	mode := plan.Mode{
		Destroy:     agree(asked.Destroy, "destroy", true),
		RefreshOnly: agree(asked.RefreshOnly, "refresh-only", true),
		NoRefresh:   agree(asked.NoRefresh, "refresh", false),
		Targets:     join(asked.Targets, "target"),
		Excludes:    join(asked.Excludes, "exclude"),
		Replace:     join(asked.Replace, "replace"),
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
