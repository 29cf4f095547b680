package stage

import (
	"context"
	"slices"

	"tfstage/internal/model/record"
	"tfstage/stage/internal/wording"
	"tfstage/state"
)

// commandFor returns the function that runs a command which is due, and its text if that may be shown.
// It is nil if this run was not given the command.
func (o Options) commandFor(due state.DueCommand) (run func(context.Context) error, text string) {
	if due.Name == "" {
		return o.Between, ""
	}
	i := slices.IndexFunc(o.Stages, func(s record.DeclaredStage) bool { return s.Name == due.Name })
	if i < 0 || o.Stages[i].After == "" || o.After == nil {
		return nil, ""
	}
	return func(ctx context.Context) error { return o.After(ctx, o.Stages[i].After) }, o.Stages[i].After
}

// hasCommands refuses a run that lacks a command which is due.
func (l loop) hasCommands(at position) error {
	for _, due := range at.progress.Commands() {
		if run, _ := l.options.commandFor(due); run == nil {
			return wording.CommandDue(due)
		}
	}
	return nil
}

// runReadyCommands runs those whose stage has been applied whole.
func (l loop) runReadyCommands(ctx context.Context, at position) (_ position, err error) {
	for err == nil && at.progress.NextCommand() != nil {
		at, err = l.runCommand(ctx, at, *at.progress.NextCommand())
	}
	return at, err
}

// runCommand runs a command that is due. It stays due until it succeeds.
func (l loop) runCommand(ctx context.Context, at position, due state.DueCommand) (position, error) {
	if err := context.Cause(ctx); err != nil {
		return at, err
	}
	run, text := l.options.commandFor(due)
	switch {
	case run == nil:
		return at, wording.CommandDue(due)
	case at.progress.Inherited(due):
		// It may have been edited since, so no earlier approval stands for it.
		l.listener.Note(wording.StillDue(due, text))
		if !at.approval.CoversCommands() {
			if err := l.options.Approver.ApproveCommand(ctx); err != nil {
				return at, err
			}
		}
	case !due.Applied:
		l.listener.Note(wording.StillDue(due, text))
	case text != "":
		l.listener.Note(wording.RunsCommand(due, text))
	}
	about := record.Stage{Number: due.Stage, Early: true, Declared: &record.Declaration{Name: due.Name}}
	if err := run(record.WithStage(ctx, about)); err != nil {
		return at, wording.CommandFailed(due, err)
	}
	at.progress = at.progress.AfterCommand(due)
	l.records.keep(at.progress)
	return at, nil
}
