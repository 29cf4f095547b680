package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"tfstage/cli/ui"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
)

// foldersOf returns the folders in which a command of a flag runs. One of the settings file starts from its folder.
func (inv Invocation) foldersOf(name, command string) (dirs []string) {
	fromFile, others := inv.valuesOf(flagNamed(name))
	if slices.Contains(fromFile, command) {
		dirs = append(dirs, inv.file.dir())
	}
	if slices.Contains(others, command) {
		dirs = append(dirs, ".")
	}
	return slices.Compact(dirs)
}

// hook returns the function that runs the commands of a flag, or nil if there are none.
// details, if not nil, gets what a failed one printed.
func (inv Invocation) hook(
	name string, shell runner.Shell, details *ui.Details,
) func(context.Context, record.Stage, []byte) error {
	if inv.Settings.Value(name) == "" {
		return nil
	}
	return func(ctx context.Context, about record.Stage, input []byte) error {
		for _, command := range inv.Settings.Values(name) {
			if name == "check-preview" && inv.sawPreview(about, command) {
				continue
			}
			for _, dir := range inv.foldersOf(name, command) {
				shell.Dir, shell.Command, shell.Input, shell.Env = dir, command, input, stageVariables(about)
				if err := runNoting(ctx, shell, "the -"+name+" command", details); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// notedBytes is how much of the end of a failed check's output a summary has.
const notedBytes = 4_000

func runNoting(ctx context.Context, shell runner.Shell, what string, details *ui.Details) error {
	if details == nil {
		return shell.Run(ctx, what)
	}
	// A secret that reaches into the noted part has to be there whole to be found. Escapes can make it longer.
	end := &tail{least: notedBytes + 2*len(shell.Input)}
	shell.Output = io.MultiWriter(end, shell.Output)
	err := shell.Run(ctx, what)
	// After an interrupt it may still be printing.
	if err != nil && ctx.Err() == nil {
		details.CheckOutput = plan.SecretsIn(shell.Input).HiddenInTail(diag.Plain(string(end.text)), notedBytes)
	}
	return err
}

// tail keeps at least so many of the last bytes that were written to it.
type tail struct {
	least int
	text  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*t.least {
		t.text = slices.Clone(t.text[len(t.text)-t.least:])
	}
	return len(p), nil
}

func stageVariables(s record.Stage) []string {
	return []string{
		fmt.Sprint("TFSTAGE_STAGE_NUMBER=", s.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !s.Early),
		"TFSTAGE_STAGE_NAME=" + cmp.Or(s.Declared, &record.Declaration{}).Name,
	}
}

// sawPreview reports whether a -check-preview ran when this stage was saved. It saw the same preview then, with more of its values.
// The review binds the settings file, so that file's checks ran too.
func (inv Invocation) sawPreview(about record.Stage, command string) bool {
	replanned := about.Approves != record.ThisStage
	if inv.review == nil || inv.review.Binding == nil || about.Number != inv.review.Stage.Number || replanned {
		return false
	}
	return (has(inv.kept, "check-preview", command) || slices.Contains(inv.file.values["check-preview"], command))
}
