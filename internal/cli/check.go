package cli

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"runtime"
	"time"

	urfave "github.com/urfave/cli/v2"
)

// runCheck runs the user's own command line. The plan reaches it only on stdin,
// so no shell sees configuration text. It prints to the error stream, which keeps -json valid.
func runCheck(ctx context.Context, command string, plan []byte, output io.Writer) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", command)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(plan), output, output
	cmd.WaitDelay = time.Second // a child that it leaves behind must not hold the run up
	return cmd.Run()
}

// check returns the function that runs the command of a flag, or nil.
func (s *session) check(flag string) func(context.Context, []byte) error {
	command := s.settings.String(flag)
	if command == "" {
		return nil
	}
	return func(ctx context.Context, plan []byte) error { return runCheck(ctx, command, plan, s.console.Err) }
}

// hasCheck reports whether the user wants plans checked, which rules out leaving the run to the engine.
func hasCheck(c *urfave.Context) bool { return c.String("check")+c.String("check-preview") != "" }
