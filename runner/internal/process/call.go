package process

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/mattn/go-shellwords"

	"tfstage/internal/model/cmdline"
)

// Call is one call of the engine, built but not started.
type Call struct {
	Folder  string // the value of -chdir, if any
	Name    string // the subcommand
	Flags   cmdline.Flags
	Env     []string
	Purpose string // in words, if the subcommand says too little
}

// With returns another subcommand in the same folder, with env added to the environment.
func (c Call) With(name string, flags cmdline.Flags, env ...string) Call {
	return Call{Folder: c.Folder, Name: name, Flags: flags, Env: slices.Concat(c.Env, env)}
}

// For returns the call with a purpose.
func (c Call) For(purpose string) Call {
	c.Purpose = purpose
	return c
}

func (c Call) purpose() string {
	name := c.Name
	if words, _ := c.Arguments(); c.hasSubcommand() {
		name += " " + words[1]
	}
	return cmp.Or(c.Purpose, "the engine's "+name)
}

func (c Call) hasSubcommand() bool { return c.Name == "state" || c.Name == "providers" }

// Arguments returns the words of the command line and the environment.
// A flag that came from TF_CLI_ARGS goes back there, since anyone can read a command line.
func (c Call) Arguments() (words, env []string) {
	words = []string{c.Name}
	var hidden []string
	for _, flag := range c.Flags {
		if flag.FromEnvironment {
			hidden = append(hidden, flag.Words...)
		} else {
			words = append(words, flag.Words...)
		}
	}
	own := "TF_CLI_ARGS_" + c.Name
	if c.hasSubcommand() {
		own += "_" + words[1]
	}
	// The engine would add these two to the call's flags. Those of other commands stay, for its provisioners.
	env = slices.DeleteFunc(slices.Clone(c.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_CLI_ARGS=") || strings.HasPrefix(entry, own+"=")
	})
	if len(hidden) > 0 {
		env = append(env, own+"="+cmdline.Positional(hidden...).String())
	}
	return words, env
}

// MarkEnvironment returns flags with those from a TF_CLI_ARGS variable in env marked.
func MarkEnvironment(flags cmdline.Flags, env []string) cmdline.Flags {
	flags = slices.Clone(flags)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "TF_CLI_ARGS") {
			continue
		}
		words, _ := shellwords.Parse(value) // one that does not parse has given no flag
		for _, given := range cmdline.Parse(words, nil) {
			if i := slices.IndexFunc(flags, func(flag cmdline.Flag) bool {
				return !flag.FromEnvironment && slices.Equal(flag.Words, given.Words)
			}); i >= 0 {
				flags[i].FromEnvironment = true
			}
		}
	}
	// The engine reads the marked ones first, and variable flags have to keep their order.
	last := -1
	for i, flag := range flags {
		if flag.FromEnvironment && flag.Is(cmdline.Variables) {
			last = i
		}
	}
	for i, flag := range flags[:last+1] {
		flags[i].FromEnvironment = flag.FromEnvironment || flag.Is(cmdline.Variables)
	}
	return flags
}

// command returns the process for a call, and its command line as it may be shown.
func (p Program) command(c Call) (*exec.Cmd, string, error) {
	cmd := &exec.Cmd{Path: p.Path}
	leading := cmdline.Positional(p.Path)
	if c.Folder != "" {
		hasChdir, err := p.HasChdir()
		if err != nil {
			return nil, "", err
		}
		// The flag keeps path.cwd as it would be.
		if hasChdir {
			leading = append(leading, cmdline.NewFlag("chdir", c.Folder))
		} else {
			cmd.Dir = c.Folder
		}
	}
	words, env := c.Arguments()
	cmd.Args, cmd.Env = slices.Concat(leading.Words(), words), env
	if !FitsCommandLine(runtime.GOOS, cmd.Args) {
		return nil, "", tooLong(c)
	}
	return cmd, slices.Concat(leading, cmdline.Positional(c.Name), c.Flags).String(), nil
}

// windowsCommandLine is the most that Windows takes, in UTF-16 units.
const windowsCommandLine = 32_766

// FitsCommandLine checks the limit of Windows. Other systems tell theirs when a process is started.
func FitsCommandLine(system string, words []string) bool {
	length := 0
	for _, word := range words {
		const quotesAndSpace = 3
		length += len(utf16.Encode([]rune(word))) + strings.Count(word, `"`) + strings.Count(word, `\`) + quotesAndSpace
	}
	return system != "windows" || length <= windowsCommandLine
}

// tooLong is the error for a call that the system would not start.
func tooLong(c Call) error {
	return fmt.Errorf("the %s has %d -target and -replace addresses, which makes its command line longer than this system allows; "+
		"build a part at a time with your own -target, and with -strategy=minimal", c.Name, len(c.Flags.Only("target", "replace")))
}

// CmdLine returns the command line with which cmd.exe runs a line as it was typed. Go's own quoting puts a backslash
// before each quote, which cmd.exe does not read. With /S it takes off only the outer pair; see "cmd /?".
func CmdLine(line string) string { return `cmd /S /C "` + line + `"` }
