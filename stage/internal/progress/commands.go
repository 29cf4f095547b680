package progress

import (
	"slices"

	"tfstage/internal/model/record"
	"tfstage/stage/step"
	"tfstage/state"
)

// CommandsIn returns the commands that a record has as due, in the order in which they run.
func CommandsIn(kept state.Pending) []state.DueCommand {
	if kept.Command == nil {
		return kept.After
	}
	return append(slices.Clip(kept.After), *kept.Command)
}

func withCommands(kept state.Pending, commands []state.DueCommand) state.Pending {
	for _, command := range commands {
		if command.Name == "" {
			kept.Command = &command
		} else {
			kept.After = append(kept.After, command)
		}
	}
	return kept
}

// Commands returns the user's commands that are due in this kind of run.
func (p Progress) Commands() []state.DueCommand {
	if !p.rules.Converges() {
		return nil
	}
	return slices.Clone(p.commands)
}

func (p Progress) firstCommand(matches func(state.DueCommand) bool) *state.DueCommand {
	commands := p.Commands()
	if i := slices.IndexFunc(commands, matches); i >= 0 {
		return &commands[i]
	}
	return nil
}

// NextCommand returns a command that is due after a stage that was applied whole, or nil.
func (p Progress) NextCommand() *state.DueCommand {
	return p.firstCommand(func(due state.DueCommand) bool { return due.Applied })
}

// CommandBefore returns a command that has to run before a stage, or before a plan that failed is given up, or nil.
// Its own stage was cut short. If s is what is left of that, the command comes after s instead.
func (p Progress) CommandBefore(s step.Step) *state.DueCommand {
	return p.firstCommand(func(due state.DueCommand) bool { return !follows(due, s) })
}

// Inherited reports whether a command is due from an earlier run, and no stage of this one has shown it.
func (p Progress) Inherited(due state.DueCommand) bool {
	return !slices.ContainsFunc(p.steps, func(s step.Step) bool { return follows(due, s) })
}

func follows(due state.DueCommand, s step.Step) bool {
	named := func(after record.After) bool { return after.Name == due.Name }
	return due.Name == "" && s.Early || slices.ContainsFunc(s.Commands, named)
}

// Destroying returns the progress of a run whose saved plan turns out to be a destroy.
func (p Progress) Destroying() Progress {
	p.rules.Destroy = true
	return p
}

// AfterCommand returns the progress once a command has succeeded.
func (p Progress) AfterCommand(done state.DueCommand) Progress {
	p.commands = slices.DeleteFunc(slices.Clone(p.commands), func(due state.DueCommand) bool { return due.Name == done.Name })
	return p
}

// commandsAfter returns the commands that are due once a stage has changed something.
func (p Progress) commandsAfter(s step.Step) []state.DueCommand {
	var fresh []state.DueCommand
	for _, after := range s.Commands {
		fresh = append(fresh, state.DueCommand{Name: after.Name, Stage: s.Number, Applied: s.Worked() && after.Stage == s.Number})
	}
	if p.rules.HasCommand && s.Early && p.phase == staging && p.rules.Converges() {
		fresh = append(fresh, state.DueCommand{Stage: s.Number, Applied: s.Worked()})
	}
	for _, due := range fresh {
		p = p.AfterCommand(due)
	}
	return slices.Concat(p.commands, fresh)
}

// reopened returns commands as they stand after a part of a destroy: their stages may have work to do again first.
func reopened(commands []state.DueCommand) []state.DueCommand {
	commands = slices.Clone(commands)
	for i := range commands {
		commands[i].Applied = false
	}
	return commands
}
