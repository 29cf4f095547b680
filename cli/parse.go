package cli

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/cmdline"
	"tfstage/state"
)

// Invocation is a parsed command line. Nothing changes one: it is passed by value, and a variant is a new value.
type Invocation struct {
	CalledAs string
	Chdir    string
	Command  string
	Help     bool // the command's help is asked for
	// Settings is what tfstage's own flags, their variables, the settings file and the defaults come to.
	Settings cmdline.Flags
	Flags    cmdline.Flags // the engine's, with those of TF_CLI_ARGS
	// EngineArgs is the engine's command line, for when it runs the command itself.
	EngineArgs []string

	env   Environment
	own   cmdline.Flags // tfstage's flags, from anywhere on the line and from TF_CLI_ARGS
	words cmdline.Flags // as typed after the command
	// typed adds tfstage's flags from before the command. What is in the environment will apply again by itself.
	typed cmdline.Flags
	// invalid is the settings that are well formed but cannot be used. They fail the run, so that -report tells of them.
	invalid error

	file       settingsFile
	unreadable error // why that file cannot be used

	review     *state.Review // of the saved plan, if it has one
	kept       cmdline.Flags // from that review
	unreviewed string        // a flag that does not fit its review
}

// Environment looks a variable up, as os.LookupEnv does.
type Environment func(name string) (value string, set bool)

func (env Environment) get(name string) string {
	value, _ := env(name)
	return value
}

// Parse reads the process's arguments and environment. With an error, it still tells the command and its flags.
func Parse(args []string, env Environment) (Invocation, error) {
	global, leading, rest := splitGlobal(args[1:])
	inv := Invocation{CalledAs: args[0], Chdir: global.Value("chdir"), env: env, own: leading}
	var words []string
	inv.Command, words, inv.Help = commandIn(global.Without("chdir"), rest)
	if inv.Help {
		return inv.withSettings(), nil
	}
	if inv.Command == "validate" {
		return inv.withValidateWords(global, words)
	}
	if !isOwnCommand(inv.Command) {
		engine, others := cutEngine(words)
		if inv.Command != "" {
			others = slices.Concat([]string{inv.Command}, others)
		}
		inv.own = slices.Concat(leading, engine)
		inv.EngineArgs = slices.Concat(global.Words(), heedingNoColor(others, env))
		return inv.withSettings(), nil
	}

	fromEnvironment, err := environmentWords(inv.Command, env)
	inv.words = cmdline.Parse(words, takesValue)
	inv.typed = slices.Concat(leading, inv.words)
	forEngine := slices.Concat([]string{inv.Command}, inv.words.Without(ownNames...).Words())
	inv.EngineArgs = slices.Concat(global.Words(), heedingNoColor(forEngine, env))

	// The engine takes flags from before the command as if they came right after it.
	before := cmdline.Parse(global.Without("chdir", "v", "version").Words(), nil)
	given := cmdline.Parse(slices.Concat(fromEnvironment, words), takesValue)
	inv.own = slices.Concat(leading, given.Only(ownNames...))
	inv.Flags = slices.Concat(before, given.Without(ownNames...))
	inv.Help = len(inv.Flags.Only("h", "help")) > 0
	if err != nil {
		return inv, err
	}
	if plans(inv.Command) && !inv.Help {
		if err := inv.checkSyntax(); err != nil {
			return inv, fmt.Errorf("%w; see \"tfstage %s -help\"", err, inv.Command)
		}
		inv.Flags = slices.Concat(inv.impliedFlags(), inv.Flags)
	}
	return inv.withSettings(), nil
}

// withValidateWords takes -engine and -settings out of the engine's validate, and reads the flags that remain.
func (inv Invocation) withValidateWords(global cmdline.Flags, words []string) (Invocation, error) {
	own := []string{"engine", "settings"}
	valued := map[string]bool{"engine": true, "settings": true, "test-directory": true, "no-tests": false}
	typed := cmdline.Parse(words, valued)
	forEngine := typed.Without(own...).Words()
	inv.own = slices.Concat(inv.own, typed.Only(own...))
	inv.EngineArgs = slices.Concat(global.Words(), heedingNoColor(append([]string{inv.Command}, forEngine...), inv.env))
	added, err := environmentWords(inv.Command, inv.env)
	inv.Flags = cmdline.Parse(slices.Concat(global.Without("chdir").Words(), added, forEngine), valued)
	return inv.withSettings(), err
}

// splitGlobal sorts the flags before the command into the engine's and tfstage's.
func splitGlobal(words []string) (global, own cmdline.Flags, rest []string) {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		var next cmdline.Flag
		if parsed := cmdline.Parse(words, takesValue); words[0] != "--" {
			next = parsed[0]
		}
		switch _, isOwn := takesValue[next.Name]; {
		case next.Name == "chdir":
			global = append(global, cmdline.NewFlag("chdir", next.Value))
		case isOwn:
			own = append(own, next)
		default:
			next.Words = words[:1] // the word after it may be the command
			global = append(global, next)
		}
		words = words[len(next.Words):]
	}
	return global, own, words
}

// commandIn returns the command that is meant, and its words.
func commandIn(global cmdline.Flags, rest []string) (command string, words []string, help bool) {
	if len(rest) > 0 {
		command, words = rest[0], rest[1:]
	}
	switch {
	case len(global.Only("v", "version")) > 0:
		return "version", words, false
	case command == "" && len(global.Without("h", "help")) == 0, command == "help" && len(words) == 0:
		return "", nil, true
	case command == "help" && isOwnCommand(words[0]):
		return words[0], nil, true
	case command == "help":
		return words[0], []string{"-help"}, false
	}
	return command, words, false
}

// cutEngine takes -engine, and nothing else, out of a command of the engine's.
func cutEngine(words []string) (engine cmdline.Flags, others []string) {
	for i, word := range words {
		if strings.HasPrefix(word, "-engine=") || strings.HasPrefix(word, "--engine=") {
			return cmdline.Parse(words[i:i+1], takesValue), slices.Concat(words[:i], words[i+1:])
		}
	}
	return nil, words
}

// environmentWords returns the flags that TF_CLI_ARGS variables give a command.
// explain and fix take those of the apply, or else those of a plan.
func environmentWords(command string, env Environment) ([]string, error) {
	if !advises(command) || env.get("TF_CLI_ARGS_"+command) != "" {
		return cmdline.EnvironmentWords(command, env.get)
	}
	isFix := command == "fix"
	command = "apply"
	if env.get("TF_CLI_ARGS_apply") == "" {
		command = "plan"
	}
	words, err := cmdline.EnvironmentWords(command, env.get)
	if isFix {
		// An apply's approval is none for an edit.
		flags := cmdline.Parse(words, takesValue)
		return slices.Concat(flags.Having(cmdline.Variables), flags.Only("state", "no-color", "input")).Words(), err
	}
	// These say what to do with the outcome, which explain does not have.
	return cmdline.Parse(words, takesValue).Without("", "out", "generate-config-out", "json", "report", "summary").Words(), err
}

// impliedFlags returns the engine's flags that the command or the environment stands for.
func (inv Invocation) impliedFlags() cmdline.Flags {
	var words []string
	if inv.env.get("NO_COLOR") != "" && !inv.Flags.Bool("no-color", false) {
		words = append(words, "-no-color")
	}
	if inv.Command == "destroy" {
		words = append(words, "-destroy")
	}
	return cmdline.Parse(words, nil)
}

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
