package preview

import (
	"slices"

	"tfstage/internal/model/record"
	"tfstage/stage/internal/declared"
)

// withCommands gives each early stage the commands that are due once it is applied.
// A declared stage's command becomes due when one of its targets changes, and runs when that stage has no more to do.
func (p Preview) withCommands() Preview {
	due := map[string]bool{}
	for _, command := range p.progress.Commands() {
		due[command.Name] = true
	}
	for i, s := range p.Early {
		if s.RefreshOnly {
			continue
		}
		for position := max(p.selections[i].Position, 0); position < p.Order.Rest(); position++ {
			stage := p.Order.At(position)
			due[stage.Name] = due[stage.Name] || slices.ContainsFunc(s.Changes, func(c record.Change) bool { return p.Order.Holding(c.Addr) == position })
			if due[stage.Name] && stage.After != "" {
				p.Early[i].Commands = append(p.Early[i].Commands, record.After{Name: stage.Name, Command: stage.After, Stage: p.lastStageUpTo(position)})
			}
		}
	}
	return p
}

// lastStageUpTo returns the number of the last early stage that is not past a position.
func (p Preview) lastStageUpTo(position declared.Position) (number int) {
	for i, s := range p.selections {
		if s.Position <= position {
			number = p.Early[i].Number
		}
	}
	return number
}

// commandsOf lists the commands of some stages, each once.
func commandsOf(stages []record.Stage) (commands []record.After) {
	for _, s := range stages {
		for _, after := range s.Commands {
			if after.Stage == s.Number {
				commands = append(commands, after)
			}
		}
	}
	return commands
}
