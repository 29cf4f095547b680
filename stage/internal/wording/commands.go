package wording

import (
	"fmt"

	"tfstage/internal/model/stop"
	"tfstage/state"
)

// These are about -between, and the after commands of declared stages.

func commandName(due state.DueCommand) string {
	if due.Name == "" {
		return "-between command"
	}
	return fmt.Sprintf("command of stage %q", due.Name)
}

func quoting(sentence, command string) string {
	if command == "" {
		return sentence + "."
	}
	return sentence + ": " + command
}

// CommandDue is a command that an earlier run left due, and that this one lacks.
func CommandDue(due state.DueCommand) error {
	if due.Name != "" {
		return stop.Refusef("the %s is still due from an earlier run, but the settings have no such command; "+
			"put it back, or give that stage after = \"true\" for one run if you have run it yourself", commandName(due))
	}
	return stop.Refusef("the -between command of an earlier run is still due after its stage %d; pass it again, or -between=true if you have run it yourself", due.Stage)
}

// CommandFailed is the user's own command after a stage.
func CommandFailed(due state.DueCommand, err error) error {
	return stop.Failf("the %s failed after stage %d (%s); that stage stays applied, and the next run in this folder starts with the command", commandName(due), due.Stage, err)
}

// RunsCommand is a command that starts right after its stage.
func RunsCommand(due state.DueCommand, text string) string {
	return quoting("Running the "+commandName(due), text)
}

// StillDue is a command that an earlier run did not finish. text may be empty.
func StillDue(due state.DueCommand, text string) string {
	return quoting(fmt.Sprintf("The %s is still due after stage %d, so it comes first", commandName(due), due.Stage), text)
}

// DueAtApply is the same, met by a run that applies nothing.
func DueAtApply(due state.DueCommand, text string) string {
	if text != "" {
		return quoting(fmt.Sprintf("the %s is still due from an earlier run, and the next apply in this folder runs it", commandName(due)), text)
	}
	return fmt.Sprintf("the %s is still due after stage %d of an earlier run; the next apply in this folder needs it", commandName(due), due.Stage)
}
