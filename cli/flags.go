package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
)

// flag is one of tfstage's own.
type flag struct {
	name      string
	kind      kind
	initial   string   // the default, which an empty value stands for too
	choices   []string // if set, the value has to be one of these
	kept      bool     // a saved plan keeps it for the stages after it
	repeated  bool     // the command that applies a saved plan needs it again
	scope     scope
	notInFile string // why the settings file may not set it
	heading   string
	usage     string // a word in backquotes names the value
}

// kind is what a flag's value is.
type kind uint8

const (
	anyText kind = iota
	toggle
	number
	filePath
	addresses    // lists of them, which add up
	checkCommand // shell commands, which add up
	oneCommand
)

// scope is the commands that take a flag.
type scope uint8

const (
	planningCommands scope = iota
	explainOnly
	planOnly
	allCommands
)

// Help lists the flags under these headings. It sorts them, so their first letters give the order.
const (
	approval = "Approval and policy:"
	choosing = "Choosing the stages:"
	running  = "Driving Terraform or OpenTofu:"
	output   = "Output:"
)

// ownFlags is the table of tfstage's flags. Parsing, variables, the settings file, help, completion
// and saved plans all go by it. A saved plan lists them in this order.
var ownFlags = []flag{
	{name: "strategy", initial: "minimal", choices: []string{"minimal", "eager", "fastest"},
		kept: true, heading: choosing,
		usage: "what else an early stage creates, by `NAME`: minimal adds nothing, " +
			"eager all that can be planned, fastest what shortens the run"},
	{name: "max-stages", kind: number, initial: "25", kept: true, heading: choosing,
		usage: "stop after `N` stages"},
	{name: "allow-early-destroy", kind: toggle, initial: "false", kept: true, heading: approval,
		notInFile: "a pull request must not grant it",
		usage:     "let an early stage delete or replace when nobody is at a terminal to approve it"},
	{name: "until-empty", kind: toggle, initial: "false", kept: true, heading: choosing,
		usage: "plan again after the last stage, and go on while the plan holds something new"},
	{name: "check", kind: checkCommand, kept: true, repeated: true, heading: approval,
		usage: "run `COMMAND` for each stage before approval, with the plan's JSON (secrets in clear) on stdin; " +
			"a non-zero exit refuses the stage"},
	{name: "check-preview", kind: checkCommand, kept: true, heading: approval,
		usage: "like -check, but give `COMMAND` the whole preview: " +
			"before the first stage, and before any with a change that it has not seen"},
	{name: "between", kind: oneCommand, kept: true, repeated: true, heading: choosing,
		usage: "run `COMMAND` after each early stage; a non-zero exit stops the run"},
	{name: "first", kind: addresses, kept: true, heading: choosing,
		usage: "apply or destroy `ADDR` before the rest, where no reference shows that order; repeatable"},
	{name: "continue", kind: toggle, heading: approval,
		usage: "let one approval, or a saved plan, stand for every stage that stays inside the preview"},
	{name: "trial-plan", kind: toggle, kept: true, heading: approval,
		usage: "plan a copy with the blocked keys filled in, to show the blocked changes; " +
			"on when the preview is read or an early stage deletes, off with =false"},
	{name: "settings", kept: true, repeated: true, heading: choosing, notInFile: "it names this file",
		usage: "read settings and declared stages from `FILE` in place of the root module's tfstage.hcl, " +
			"or with none from nowhere"},
	{name: "timings", kind: filePath, repeated: true, heading: choosing,
		usage: "take the durations of changes from `FILE`, an earlier -report, " +
			"and not from earlier runs in this folder"},
	{name: "engine", repeated: true, scope: allCommands, heading: running,
		notInFile: "a pull request must not choose the program",
		usage:     "terraform, tofu or a path to one, as `NAME|PATH`"},
	{name: "report", kind: filePath, heading: output, usage: "write the run to `FILE` as JSON"},
	{name: "summary", kind: filePath, heading: output, usage: "append the run to `FILE` as Markdown"},
	{name: "summary-details", kind: toggle, heading: output,
		usage: "add each stage's diff to the summary, with sensitive values hidden, and what a failed check printed"},
	{name: "verbose", kind: toggle, heading: output,
		usage: "show each terraform or tofu command, and the errors that tfstage handles"},
	{name: "format", initial: "text", choices: []string{"text", "json", "mermaid", "tftest"},
		scope: explainOnly, heading: output,
		usage: "print as `text|json|mermaid|tftest`; the last gives the early stages as run blocks for a test file"},
	{name: "fail-if-blocked", kind: toggle, scope: explainOnly, heading: approval,
		usage: "exit 3 if the configuration takes more than one stage"},
	{name: "from-scratch", kind: toggle, scope: explainOnly, heading: choosing,
		usage: "find the blockers of a first apply, whatever the state holds, and the edits that plans can prove"},
	{name: "fail-if-refused", kind: toggle, scope: planOnly, heading: approval,
		usage: "exit 1 if an unattended apply -continue with these flags is sure to be refused or to stop"},
}

// variable returns the name of the flag's twin in the environment.
func (f flag) variable() string {
	return "TFSTAGE_" + strings.ToUpper(f.setting())
}

// setting returns the name of its twin in the settings file.
func (f flag) setting() string { return strings.ReplaceAll(f.name, "-", "_") }

// flagNamed returns a row of the table, or the zero value for a flag of the engine's.
func flagNamed(name string) flag {
	for _, f := range ownFlags {
		if f.name == name {
			return f
		}
	}
	return flag{}
}

func (f flag) takenBy(command string) bool {
	switch f.scope {
	case explainOnly:
		return command == "explain"
	case planOnly:
		return command == "plan"
	}
	if command == "fix" {
		return slices.Contains([]string{"engine", "settings", "verbose"}, f.name)
	}
	return f.scope == allCommands || plans(command)
}

// addsUp reports whether every value of the flag counts, and not only the last.
func (f flag) addsUp() bool { return f.kind == addresses || f.kind == checkCommand }

func (f flag) isCommand() bool { return f.kind == oneCommand || f.kind == checkCommand }

// takesValue has an entry for each of tfstage's flags.
var takesValue = func() map[string]bool {
	own := map[string]bool{}
	for _, f := range ownFlags {
		own[f.name] = f.kind != toggle
	}
	return own
}()

// ownNames is the names of tfstage's flags, in order.
var ownNames = slices.Sorted(maps.Keys(takesValue))

// parse returns what one value stands for, in a standard form. Its error goes on from the flag's name.
func (f flag) parse(value string) ([]string, error) {
	switch value = cmp.Or(value, f.initial); {
	case f.kind == addresses:
		found, err := parseAddresses(value)
		return addr.Strings(found), err
	case f.isCommand() && value == "":
		return nil, nil
	case f.kind == toggle && value != "":
		on, err := strconv.ParseBool(value)
		return []string{strconv.FormatBool(on)}, err
	case f.kind == number:
		n, err := strconv.ParseInt(value, 0, 0)
		if err != nil || n < 1 {
			return nil, errors.New("must be 1 or more")
		}
		value = strconv.FormatInt(n, 10)
	case f.choices != nil && !slices.Contains(f.choices, value):
		return nil, fmt.Errorf("is %q; choose from %s", value, strings.Join(f.choices, ", "))
	}
	return []string{value}, nil
}

// parseAddresses reads a list of addresses, which commas or spaces keep apart.
func parseAddresses(text string) (found []addr.Addr, err error) {
	const separators = ", \t\r\n"
	for rest := strings.Trim(text, separators); rest != ""; rest = strings.TrimLeft(rest, separators) {
		a, after, ok := addr.Cut(rest)
		if !ok {
			return nil, fmt.Errorf("is %q; give the address of a resource or a module, as for -target", text)
		}
		found, rest = append(found, a), after
	}
	return found, nil
}
