package cli

import (
	"strings"

	"tfstage/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/stage"
)

// Settings is what tfstage's own flags, their variables and the settings file come to.
type Settings struct {
	Engine, File             string
	Strategy                 stage.Strategy
	Format                   ui.Format
	MaxStages                int
	First                    []addr.Addr
	Checks, PreviewChecks    []string
	Between                  []string // at most one
	Timings, Report, Summary string

	AllowEarlyDestroy, Continue, UntilEmpty, FailIfBlocked, Verbose bool
	TrialPlan                                                       *bool // nil leaves it to the loop
}

// flag is one of tfstage's own.
type flag struct {
	name      string
	field     field                 // where its value goes, and its default
	merge     func(layers) []string // which of its values count; if nil, the last
	keep      keeping
	repeated  bool // the command that applies a saved plan needs it again
	scope     scope
	notInFile string // why the settings file may not set it
	heading   string
	usage     string // a word in backquotes names the value
}

// keeping is when a saved plan keeps a flag for the stages after it.
type keeping uint8

const (
	never keeping = iota
	ifSet
	ifTyped // for a shell command: one from the environment may hold a secret
)

// scope is the commands that take a flag.
type scope uint8

const (
	planningCommands scope = iota
	explainOnly
	allCommands
)

// Help lists the flags under these headings. It sorts them, so their first letters give the order.
const (
	approval = "Approval and policy:"
	choosing = "Choosing the stages:"
	running  = "Driving Terraform or OpenTofu:"
	output   = "Output:"
)

// flagsOf is the table of tfstage's flags, bound to the fields of s. Parsing, variables, the settings
// file, help, completion and saved plans all go by it. A saved plan lists them in this order.
func flagsOf(s *Settings) []flag {
	return []flag{
		{name: "strategy", field: oneOf(&s.Strategy, stage.Minimal, stage.Eager, stage.Fastest), keep: ifSet, heading: choosing,
			usage: "what else an early stage creates, by `NAME`: minimal adds nothing, eager all that can be planned, fastest what shortens the run"},
		{name: "max-stages", field: positive(&s.MaxStages, 25), keep: ifSet, heading: choosing,
			usage: "stop after `N` stages"},
		{name: "allow-early-destroy", field: toggle(&s.AllowEarlyDestroy), keep: ifSet, heading: approval, notInFile: "a pull request must not grant it",
			usage: "let an early stage delete or replace when nobody is at a terminal to approve it"},
		{name: "until-empty", field: toggle(&s.UntilEmpty), keep: ifSet, heading: choosing,
			usage: "plan again after the last stage, and go on while the plan holds something new"},
		{name: "check", field: shellCommands(&s.Checks), merge: layers.addedUp, keep: ifTyped, repeated: true,
			heading: approval,
			usage: "run `COMMAND` for each stage before approval, with the plan's JSON (secrets in clear) on stdin; " +
				"a non-zero exit refuses the stage"},
		{name: "check-preview", field: shellCommands(&s.PreviewChecks), merge: layers.addedUp, keep: ifTyped, heading: approval,
			usage: "like -check, but give `COMMAND` the whole preview: before the first stage, and before any with a change that it has not seen"},
		{name: "between", field: shellCommands(&s.Between), keep: ifTyped, repeated: true, heading: choosing,
			usage: "run `COMMAND` after each early stage; a non-zero exit stops the run"},
		{name: "first", field: addresses(&s.First), merge: layers.everyFlag, keep: ifSet, heading: choosing,
			usage: "apply or destroy `ADDR` before the rest, where no reference shows that order; repeatable"},
		{name: "continue", field: toggle(&s.Continue), heading: approval,
			usage: "let one approval, or a saved plan, stand for every stage that stays inside the preview"},
		{name: "trial-plan", field: optionalToggle(&s.TrialPlan), keep: ifSet, heading: approval,
			usage: "plan a copy with the blocked keys filled in, to show the blocked changes; on when the preview is read or an early stage deletes, off with =false"},
		{name: "settings", field: text(&s.File), keep: ifSet, heading: choosing, notInFile: "it names this file",
			usage: "read settings and declared stages from `FILE` in place of the root module's tfstage.hcl, or with none from nowhere"},
		{name: "timings", field: filePath(&s.Timings), repeated: true, heading: choosing,
			usage: "take the durations of changes from `FILE`, an earlier -report, and not from earlier runs in this folder"},
		{name: "engine", field: text(&s.Engine), merge: layers.lastUnlessEmpty, repeated: true, scope: allCommands,
			heading: running, notInFile: "a pull request must not choose the program",
			usage: "terraform, tofu or a path to one, as `NAME|PATH`"},
		{name: "report", field: filePath(&s.Report), heading: output,
			usage: "write the run to `FILE` as JSON"},
		{name: "summary", field: filePath(&s.Summary), heading: output,
			usage: "append the run to `FILE` as Markdown"},
		{name: "verbose", field: toggle(&s.Verbose), heading: output,
			usage: "show each terraform or tofu command, and the errors that tfstage handles"},
		{name: "format", field: oneOf(&s.Format, ui.AsText, ui.AsJSON, ui.AsMermaid, ui.AsTest), scope: explainOnly, heading: output,
			usage: "print as `text|json|mermaid|tftest`; the last gives the early stages as run blocks for a test file"},
		{name: "fail-if-blocked", field: toggle(&s.FailIfBlocked), scope: explainOnly, heading: approval,
			usage: "exit 3 if the configuration takes more than one stage"},
	}
}

// variable returns the name of the flag's twin in the environment.
func (f flag) variable() string {
	return "TFSTAGE_" + strings.ToUpper(f.setting())
}

// setting returns the name of its twin in the settings file.
func (f flag) setting() string { return strings.ReplaceAll(f.name, "-", "_") }

// flagNamed returns a row of the table, or the zero value for a flag of the engine's.
func flagNamed(name string) flag {
	for _, f := range flagsOf(new(Settings)) {
		if f.name == name {
			return f
		}
	}
	return flag{}
}

func (f flag) takenBy(command string) bool {
	switch f.scope {
	case planningCommands:
		return plans(command)
	case explainOnly:
		return command == "explain"
	}
	return true
}

// takesValue has an entry for each of tfstage's flags.
var takesValue = func() map[string]bool {
	own := map[string]bool{}
	for _, f := range flagsOf(new(Settings)) {
		own[f.name] = f.field.syntax != boolSyntax
	}
	return own
}()
