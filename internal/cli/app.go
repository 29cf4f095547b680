package cli

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

const engineVariable = "TFSTAGE_ENGINE"

func twin(name string) []string {
	return []string{"TFSTAGE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
}

// Help lists the flags under these headings. It sorts them, so their first letters give the order.
const (
	approval = "Approval and policy:"
	choice   = "Choosing the stages:"
	running  = "Engine:"
	output   = "Output:"
)

func textFlag(purpose, name, fallback, usage string) urfave.Flag {
	return &urfave.StringFlag{Category: purpose, Name: name, Value: fallback, Usage: usage, EnvVars: twin(name)}
}

func switchFlag(purpose, name, usage string) urfave.Flag {
	return &urfave.BoolFlag{Category: purpose, Name: name, Usage: usage, EnvVars: twin(name), DisableDefaultText: true}
}

// stagingFlags are those of every command that plans.
func stagingFlags() []urfave.Flag {
	return []urfave.Flag{
		switchFlag(approval, "allow-early-destroy", "let an early stage delete or replace when nobody is at a terminal to approve it"),
		switchFlag(approval, "continue", "let one approval, or a saved plan, stand for every stage that stays inside the preview"),
		textFlag(approval, "check", "", "run `COMMAND` for each stage before approval, with the plan's JSON (secrets in clear) on stdin; a non-zero exit refuses the stage"),
		textFlag(approval, "check-preview", "", "like -check, but give `COMMAND` the whole preview: before the first stage, and before any with a change that it has not seen"),

		textFlag(choice, "strategy", "minimal", "apply as little as possible early, create whatever can be planned, or create what shortens the run: `minimal|eager|fastest`"),
		textFlag(choice, "timings", "", "take the durations of changes from `FILE`, an earlier -report, and not from the journal"),
		textFlag(choice, "first", "", "apply the pending changes of `ADDR` in the first stage, though no reference shows that they have to be; repeatable"),
		textFlag(choice, "between", "", "run `COMMAND` after each early stage; a non-zero exit stops the run"),
		switchFlag(choice, "until-empty", "plan again after the last stage, and go on while the plan holds something new"),
		&urfave.IntFlag{Category: choice, Name: "max-stages", Value: 25, Usage: "stop after `N` stages", EnvVars: twin("max-stages")},

		textFlag(running, "engine", "", "terraform, tofu or a path to one, as `NAME|PATH`"),

		textFlag(output, "report", "", "write the run to `FILE` as JSON"),
		textFlag(output, "summary", "", "append the run to `FILE` as Markdown"),
		switchFlag(output, "verbose", "show each engine command, and the errors that tfstage handles"),
	}
}

func explainFlags() []urfave.Flag {
	return append([]urfave.Flag{
		textFlag(output, "format", "text", "print as `text|json|mermaid|tftest`; the last gives the early stages as run blocks for a test file"),
		switchFlag(approval, "fail-if-blocked", "exit 3 if the configuration takes more than one stage"),
	}, stagingFlags()...)
}

// ownFlags maps the name of each of tfstage's flags to whether it takes a value.
func ownFlags() map[string]bool {
	own := map[string]bool{}
	for _, flag := range explainFlags() {
		own[flag.Names()[0]] = flag.(urfave.DocGenerationFlag).TakesValue()
	}
	return own
}

const exitCodes = `Exit codes: 0 converged; 1 failed, refused, declined or interrupted; 2 only for
plan -detailed-exitcode; 3 more stages remain.`

func newApp(inv *invocation) *urfave.App {
	command := func(name, arguments, usage, description string, flags []urfave.Flag, action urfave.ActionFunc) *urfave.Command {
		return &urfave.Command{
			Name: name, Usage: usage, Flags: flags, Action: action,
			UsageText:   strings.TrimSpace("tfstage [-chdir=DIR] " + name + " [flags] " + arguments),
			Description: description + "\n\nEvery other flag goes to the engine: -var, -var-file, -target, -replace and so on.",
		}
	}
	app := &urfave.App{
		Name:      "tfstage",
		Usage:     "terraform apply, in as many stages as it takes",
		UsageText: "tfstage [-chdir=DIR] [-engine=NAME|PATH] COMMAND [flags]",
		Description: `When a count or for_each depends on something that does not exist yet, tfstage
finds the smallest set of resources to apply first, shows it, asks, applies it,
and plans again until the whole configuration is applied.

Any command not listed below, such as init or output, goes to the engine untouched.
"tfstage COMMAND -help" shows a command's flags.

` + exitCodes,
		Writer: inv.console.Out, ErrWriter: inv.console.Err,
		HideVersion: true, HideHelp: true,
		ExitErrHandler: func(*urfave.Context, error) {},
		Commands: []*urfave.Command{
			command("apply", "[SAVED-PLAN]", "apply the configuration, in stages if it is blocked",
				"Each stage is a saved plan that is shown, and applied after \"yes\" or with -auto-approve.\n"+
					"With SAVED-PLAN, from \"tfstage plan -out\", it applies exactly that one stage;\nwith -continue too, it goes on inside the preview.\n\n"+exitCodes, stagingFlags(), inv.runApply),
			command("destroy", "", "destroy everything, also from a half-built or half-destroyed state",
				"A blocked destroy is planned without refresh. Nothing is ever created in order to destroy.", stagingFlags(), inv.runDestroy),
			command("plan", "", "show the plan; when blocked, a preview of all stages",
				"When blocked it exits 3, or 0 with -out, or 2 with -detailed-exitcode.\n"+
					"For an early stage, -out=FILE also writes FILE.tfstage; keep the two together.", stagingFlags(), inv.runPlan),
			command("explain", "", "say why the plan is blocked, and how to stop needing stages",
				"Plans once and applies nothing. For each blocker it gives the path back to the\nresource that it waits for, and the lasting fix.", explainFlags(), inv.runExplain),
			{
				Name: "history", Usage: "list earlier runs in this folder and workspace", UsageText: "tfstage [-chdir=DIR] history [-json]",
				Description: "With -json it prints the journal as it is stored.", Action: inv.runHistory,
			},
			{
				Name: "completion", Usage: "print a shell's completion script", UsageText: "tfstage completion bash|zsh|fish",
				Description: "For example: source <(tfstage completion bash)", Action: inv.runCompletion,
			},
			{Name: "version", Usage: "print the engine's version, then tfstage's", UsageText: "tfstage version [-json]", Action: inv.runVersion},
			{Name: "help", Usage: "show this, or a command's flags", UsageText: "tfstage help [COMMAND]"},
		},
	}
	for _, command := range app.Commands {
		command.HideHelp = true
		command.OnUsageError = func(_ *urfave.Context, err error, _ bool) error {
			return fmt.Errorf("%w; see \"tfstage %s -help\"", err, command.Name)
		}
	}
	return app
}

// oneOf returns a flag's value, which has to be one of choices. The first is the default.
func oneOf(c *urfave.Context, name string, choices ...string) (string, error) {
	switch chosen := c.String(name); {
	case chosen == "":
		return choices[0], nil
	case slices.Contains(choices, chosen):
		return chosen, nil
	default:
		return "", fmt.Errorf("-%s (or %s) is %q; choose from %s", name, twin(name)[0], chosen, strings.Join(choices, ", "))
	}
}
