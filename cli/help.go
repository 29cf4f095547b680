package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	urfave "github.com/urfave/cli/v2"

	"tfstage/cli/ui"
	"tfstage/internal/model/list"
	"tfstage/runner"
)

const exitCodes = "Exit codes: 0 done; 1 failed, refused, declined or interrupted; " +
	"2 only for plan -detailed-exitcode; 3 more stages remain."

// manual describes the commands and flags, for help and completion. It parses nothing.
func manual() *urfave.App {
	command := func(name, arguments, usage, description string) *urfave.Command {
		return &urfave.Command{
			Name: name, Usage: usage, Flags: manualFlags(name), HideHelp: true,
			UsageText:   strings.TrimSpace("tfstage [-chdir=DIR] " + name + " [flags] " + arguments),
			Description: wordwrap.WrapString(description+"\n\nEvery other flag goes to terraform or tofu: -var, -var-file, -target, -replace and so on.", helpWidth),
		}
	}
	return &urfave.App{
		Name:      "tfstage",
		Usage:     "terraform apply, in as many stages as it takes",
		UsageText: "tfstage [-chdir=DIR] [-engine=NAME|PATH] COMMAND [flags]",
		Description: wordwrap.WrapString("When a count or for_each depends on something that does not exist yet, tfstage finds the few resources "+
			"that have to come first, shows them, asks, applies them, and plans again until the whole configuration is applied.\n\n"+
			"Any command not listed below, such as init or output, goes to terraform or tofu. \"tfstage COMMAND -help\" shows a command's flags.\n\n"+
			"validate also checks tfstage.hcl, or the file that -settings names.\n\n"+
			exitCodes, helpWidth),
		HideVersion: true, HideHelp: true,
		Commands: []*urfave.Command{
			command("apply", "[SAVED-PLAN]", "apply the configuration, in stages if it is blocked",
				"Each stage is a saved plan that is shown, and applied after \"yes\" or with -auto-approve.\n"+
					"With SAVED-PLAN, from \"tfstage plan -out\", it applies exactly that one stage; with -continue too, it goes on inside the preview.\n"+
					"If that fails or is interrupted, run it again with -continue, in any checkout.\n\n"+exitCodes),
			command("destroy", "", "destroy everything, even a half-built stack",
				"A blocked destroy is planned without refresh. Nothing is ever created in order to destroy."),
			command("plan", "", "show the plan; when blocked, a preview of all stages",
				"A preview exits 0, as a plan that has worked, or 2 with -detailed-exitcode.\n"+
					"-out=FILE saves the first stage, with the preview inside."),
			command("explain", "", "say why the plan is blocked, and how to stop needing stages",
				"Plans once and applies nothing. For each blocker it gives the path back to the resource that it waits for, and the lasting fix."),
			command("fix", "", "remove blockers for good, with edits that plans have proved",
				"Finds the blockers of a first apply, shows a diff, asks, and writes it with its moved blocks. It changes no state.\n"+
					"With -auto-approve it does not ask. It takes no -target or -replace.\n"+
					"It exits 0 if no blocker is left, 3 if some are, and 1 if it has failed or was declined."),
			{
				Name: "history", Usage: "list earlier runs in this folder and workspace", UsageText: "tfstage [-chdir=DIR] history [-json]",
				Description: "With -json it prints the journal as it is stored.", HideHelp: true,
			},
			{
				Name: "completion", Usage: "print a shell's completion script", UsageText: "tfstage completion bash|zsh|fish",
				Description: "For example: source <(tfstage completion bash)", HideHelp: true,
			},
			{Name: "version", Usage: "print the version of terraform or tofu, then tfstage's", UsageText: "tfstage version [-json]", HideHelp: true},
			{Name: "help", Usage: "show this, or a command's flags", UsageText: "tfstage help [COMMAND]", HideHelp: true},
		},
	}
}

func isOwnCommand(name string) bool { return manual().Command(name) != nil }

func manualFlags(command string) (flags []urfave.Flag) {
	for _, f := range ownFlags {
		twin := []string{f.variable()}
		switch {
		case !f.takenBy(command):
		case f.kind == toggle:
			flags = append(flags, &urfave.BoolFlag{Category: f.heading, Name: f.name, Usage: f.usage,
				EnvVars: twin, DisableDefaultText: true})
		case f.kind == number:
			flags = append(flags, &urfave.IntFlag{Category: f.heading, Name: f.name, Usage: f.usage,
				EnvVars: twin, DefaultText: f.initial})
		default:
			flags = append(flags, &urfave.StringFlag{Category: f.heading, Name: f.name, Usage: f.usage,
				EnvVars: twin, Value: f.initial})
		}
	}
	return flags
}

// helpWidth leaves room for urfave's indent on a terminal of 80 columns.
const helpWidth = 72

// flagHelp puts what a flag does under its name, since urfave's two columns do not fit a terminal.
func flagHelp(f urfave.Flag) string {
	name, usage, _ := strings.Cut(inColumns(f), "\t")
	usage, variable, _ := strings.Cut(usage, " [$")
	return name + " [$" + variable + strings.ReplaceAll("\n"+wordwrap.WrapString(usage, helpWidth), "\n", "\n       ")
}

var inColumns = urfave.FlagStringer

func runHelp(inv Invocation, streams ui.Streams) error {
	urfave.FlagStringer = flagHelp
	app := manual()
	app.Writer, app.ErrWriter = streams.Out, streams.Err
	app.Setup()
	context := urfave.NewContext(app, nil, nil)
	if inv.Command == "" {
		return urfave.ShowAppHelp(context)
	}
	if err := urfave.ShowCommandHelp(context, inv.Command); err != nil {
		return err
	}
	path, missing := findEngine(inv)
	if missing != nil || !plans(inv.Command) || advises(inv.Command) {
		return nil // tfstage's own help is all there is
	}
	if err := ui.WriteText(streams.Out, "\nTHE HELP OF "+path+":\n\n"); err != nil {
		return err
	}
	_, err := runner.Relay(path, []string{inv.Command, "-help"}, nil, streams.Out, streams.Err) // old engines exit 1 after printing it
	return err
}

const (
	engineCommands = "console fmt force-unlock get graph import init login logout output providers refresh show state taint test untaint validate workspace"
	engineFlags    = "-auto-approve -destroy -detailed-exitcode -input=false -json -lock-timeout= -no-color -out= -parallelism= -refresh=false -refresh-only -replace= -target= -var -var-file="
)

// bashScript takes the commands and the flags. zsh runs it too, through bashcompinit.
const bashScript = `_tfstage() {
  local word=${COMP_WORDS[COMP_CWORD]} command= earlier
  for earlier in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    case " %[1]s " in *" $earlier "*) command=$earlier ;; esac
  done
  case $command:$word in
    :-*) COMPREPLY=($(compgen -W "-chdir= -engine= -help -version" -- "$word")) ;;
    :*) COMPREPLY=($(compgen -W "%[1]s" -- "$word")) ;;
    apply:-* | destroy:-* | plan:-* | explain:-*) COMPREPLY=($(compgen -W "%[2]s" -- "$word")) ;;
    completion:*) COMPREPLY=($(compgen -W "bash zsh fish" -- "$word")) ;;
    *) COMPREPLY=() ;;
  esac
  [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _tfstage tfstage
`

func runCompletion(inv Invocation, streams ui.Streams) (err error) {
	commands := list.Map(manual().Commands, func(command *urfave.Command) string { return command.Name })
	var flags []string
	for _, name := range ownNames {
		if takesValue[name] {
			name += "="
		}
		flags = append(flags, "-"+name)
	}
	script := fmt.Sprintf(bashScript, strings.Join(commands, " ")+" "+engineCommands, strings.Join(flags, " ")+" "+engineFlags)
	switch inv.Flags.Value("") {
	case "bash":
	case "zsh":
		script = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + script
	case "fish":
		script, err = manual().ToFishCompletion()
	default:
		err = errors.New("name a shell: tfstage completion bash, zsh or fish")
	}
	if err == nil {
		_, err = fmt.Fprint(streams.Out, script)
	}
	return err
}
