package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"tfstage/internal/cli/ui"
	"tfstage/internal/model/inputs"
	"tfstage/runner"
	"tfstage/stage"
)

func (inv *invocation) runExplain(c *urfave.Context) error {
	return inv.runPlanning(c, planning{rejects: []string{"", "out", "generate-config-out"}, explains: true, work: explain, exitCode: explainExitCode})
}

func explain(ctx context.Context, s *session) (*stage.Result, error) {
	if s.format == "tftest" {
		cleanUp, err := s.startFromNothing(ctx)
		if err != nil {
			return nil, err
		}
		defer cleanUp()
	}
	result, err := s.orRemotely(ctx, stage.Explain(ctx, s.options))
	if err == nil && result.Stop == nil {
		s.console.StopProgress()
		err = ui.WriteExplanation(s.console.Out, explanationOf(result), ui.Format(s.format))
	}
	return result, err
}

// startFromNothing points the engine at an empty state, which is what a test starts from.
func (s *session) startFromNothing(ctx context.Context) (cleanUp func(), err error) {
	if !inputs.KeepsStateLocally(runner.DataDir(s.chdir)) {
		empty, err := s.engine.StateIsEmpty(ctx)
		if err == nil && !empty {
			err = errors.New("a test starts from nothing, but this backend's state has objects; select an empty workspace, then run again")
		}
		return func() {}, err
	}
	folder, err := os.MkdirTemp("", "tfstage-empty-")
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
	s.engine.Flags = append(s.engine.Flags.Without("state"), runner.NewFlag("state", filepath.Join(folder, "terraform.tfstate")))
	return func() { os.RemoveAll(folder) }, err
}

func explainExitCode(s *session, r *stage.Result) int {
	if r.Outcome == stage.Incomplete && s.settings.Bool("fail-if-blocked") {
		return exitMoreStages
	}
	return exitOK
}
