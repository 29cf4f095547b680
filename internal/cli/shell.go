package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	urfave "github.com/urfave/cli/v2"
)

// runShell runs the user's own command line. The plan reaches it only on stdin,
// so no shell sees configuration text. It prints to the error stream, which keeps -json valid.
func (s *session) runShell(ctx context.Context, command string, plan []byte) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", command)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(plan), s.console.Err, s.console.Err
	cmd.Env = append(os.Environ(), fmt.Sprint("TFSTAGE_STAGE_NUMBER=", s.stage.Number), fmt.Sprint("TFSTAGE_STAGE_LAST=", !s.stage.Early()))
	cmd.WaitDelay = time.Second // a child that it leaves behind must not hold the run up
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// check returns the function that runs the command of a flag, or nil.
func (s *session) check(flag string) func(context.Context, []byte) error {
	command := s.settings.String(flag)
	if command == "" {
		return nil
	}
	return func(ctx context.Context, plan []byte) error { return s.runShell(ctx, command, plan) }
}

// between returns the function that runs the command of -between, or nil.
func (s *session) between() func(context.Context) error {
	run := s.check("between")
	if run == nil {
		return nil
	}
	return func(ctx context.Context) error { return run(ctx, nil) }
}

// hasCheck reports whether the user wants plans checked, which rules out leaving the run to the engine.
func hasCheck(c *urfave.Context) bool { return c.String("check")+c.String("check-preview") != "" }
