// Package cli is the command line. It tells tfstage's words from the engine's,
// connects the loop to the console, and turns a result into an exit code.
package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"tfstage/internal/cli/ui"
	"tfstage/runner"
)

// The exit codes.
const (
	exitOK         = 0
	exitFailed     = 1
	exitChanges    = 2 // only for plan -detailed-exitcode
	exitMoreStages = 3
)

// invocation is one command line, sorted.
type invocation struct {
	console  *ui.Console
	calledAs string
	global   []string // the engine's words before the command
	chdir    string
	command  string
	words    []string     // after the command
	leading  runner.Flags // tfstage's flags before the command
	own      runner.Flags // tfstage's flags, from anywhere
	flags    runner.Flags // the engine's flags, for commands that tfstage runs itself
	exit     int

	kept       runner.Flags // from the note of a saved stage
	savedStage int          // its number
	unreviewed string       // a flag that does not fit its review
}

// Main runs tfstage with the process's arguments and returns its exit code.
func Main(args []string) int {
	inv := &invocation{console: &ui.Console{Streams: ui.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}}, calledAs: args[0]}
	inv.splitGlobal(args[1:])
	if err := inv.dispatch(); err != nil {
		inv.console.Tell(fmt.Sprintf("tfstage: %s\n", err))
		return exitFailed
	}
	return inv.exit
}

// splitGlobal reads the words up to and including the command.
func (inv *invocation) splitGlobal(words []string) {
	own := ownFlags()
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		flag := runner.Flag{Words: words[:1]}
		if parsed := runner.ParseFlags(words, own); len(parsed) > 0 {
			flag = parsed[0]
		}
		switch _, isOwn := own[flag.Name]; {
		case flag.Name == "chdir":
			inv.chdir, inv.global = flag.Value, append(inv.global, "-chdir="+flag.Value)
		case isOwn:
			inv.own, inv.leading = append(inv.own, flag), append(inv.leading, flag)
		default:
			flag.Words = words[:1]
			inv.global = append(inv.global, words[0])
		}
		words = words[len(flag.Words):]
	}
	if len(words) > 0 {
		inv.command, inv.words = words[0], words[1:]
	}
}

func (inv *invocation) dispatch() error {
	app := newApp(inv)
	global := runner.ParseFlags(inv.global, map[string]bool{"v": false, "version": false}).Without("chdir")
	switch {
	case len(global.Only("v", "version")) > 0:
		inv.command = "version"
	case inv.command == "" && len(global.Without("h", "help")) == 0:
		inv.command = "help"
	case inv.command == "help" && len(inv.words) > 0 && app.Command(inv.words[0]) == nil:
		inv.command, inv.words = inv.words[0], []string{"-help"}
	case inv.command == "help" && len(inv.words) > 0:
		return inv.help(app, inv.words[0])
	}
	if inv.command == "help" {
		return inv.help(app, "")
	}
	if app.Command(inv.command) == nil {
		return inv.handOver()
	}
	fromEnvironment, err := environmentWords(inv.command)
	if err != nil {
		return err
	}
	// The engine takes flags from before the command as if they came right after it.
	own := ownFlags()
	given := slices.Concat(global.Without("v", "version"), runner.ParseFlags(slices.Concat(fromEnvironment, inv.words), own))
	// What is given now comes last, and so wins over what a saved stage has kept.
	inv.readKept(given)
	all := slices.Concat(inv.kept.Without(commandFlags...), inv.own, given)
	inv.own = nil
	for _, flag := range all {
		if _, isOwn := own[flag.Name]; isOwn {
			inv.own = append(inv.own, flag)
		} else {
			inv.flags = append(inv.flags, flag)
		}
	}
	if len(inv.flags.Only("h", "help")) > 0 {
		return inv.help(app, inv.command)
	}
	args := []string{"tfstage", inv.command}
	for _, flag := range inv.own {
		// A command with no flags of its own still takes -engine.
		if len(app.Command(inv.command).Flags) > 0 {
			args = append(args, "-"+flag.Name+"="+flag.Value)
		}
	}
	return app.Run(args)
}

// environmentWords returns the flags that TF_CLI_ARGS variables give a command.
// explain takes those of the apply that it explains, or else those of a plan.
func environmentWords(command string) ([]string, error) {
	if command != "explain" || os.Getenv("TF_CLI_ARGS_explain") != "" {
		return runner.EnvironmentWords(command)
	}
	command = "apply"
	if os.Getenv("TF_CLI_ARGS_apply") == "" {
		command = "plan"
	}
	words, err := runner.EnvironmentWords(command)
	// These say what to do with the outcome, which explain does not have.
	return runner.ParseFlags(words, ownFlags()).Without("", "out", "generate-config-out", "json", "report", "summary").Words(), err
}

func (inv *invocation) findEngine() (string, error) {
	return runner.Find(cmp.Or(inv.own.Value("engine"), os.Getenv(engineVariable)), inv.calledAs, inv.chdir)
}

// handOver gives the command to the engine, with nothing but -engine taken out.
func (inv *invocation) handOver() (err error) {
	words := inv.words
	if i := slices.IndexFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-engine=") || strings.HasPrefix(word, "--engine=")
	}); i >= 0 {
		inv.own = append(inv.own, runner.ParseFlags(words[i:i+1], ownFlags())...)
		words = slices.Delete(slices.Clone(words), i, i+1)
	}
	path, err := inv.findEngine()
	if err != nil {
		return err
	}
	if inv.command != "" {
		words = slices.Concat([]string{inv.command}, words)
	}
	if inv.command == "import" {
		return inv.runImport(path, words)
	}
	inv.exit, err = runner.HandOver(path, slices.Concat(inv.global, words))
	return err
}
