package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
func (inv Invocation) hook(name string, shell runner.Shell) func(context.Context, record.Stage, []byte) error {
	if inv.Settings.Value(name) == "" {
		return nil
	}
	return func(ctx context.Context, about record.Stage, plan []byte) error {
		for _, command := range inv.Settings.Values(name) {
			if name == "check-preview" && inv.sawPreview(about, command) {
				continue
			}
			for _, dir := range inv.foldersOf(name, command) {
				shell.Dir, shell.Command, shell.Input, shell.Env = dir, command, plan, stageVariables(about)
				if err := shell.Run(ctx, "the -"+name+" command"); err != nil {
					return err
				}
			}
		}
		return nil
	}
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
