package cli

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"runtime"
	"time"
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
