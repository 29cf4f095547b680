package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"tfstage/internal/model/bug"
)

// RunShell runs a command line to its end. When ctx ends, it and all that it has started get
// the signal that received returns, and are waited for. When force is closed they are killed.
func RunShell(ctx context.Context, line, dir string, env []string, to Streams, received func() os.Signal, force <-chan struct{}) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Each of its processes inherits this pipe, so that its end shows them all to have ended.
	alive, inherited, err := os.Pipe()
	if err != nil {
		return err
	}
	defer alive.Close()
	cmd := shellCommand(line, inherited)
	cmd.Dir = dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = to.Stdin, to.Stdout, to.Stderr, append(cmd.Environ(), env...)
	cmd.WaitDelay = time.Second // a child that it leaves behind must not hold the run up
	if err := errors.Join(cmd.Start(), inherited.Close()); err != nil {
		return err
	}
	ended := bug.Go(func() { err = cmd.Wait() })
	select {
	case <-ended:
		if err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	kill := signalShell(cmd, received())
	allEnded := bug.Go(func() {
		_, _ = io.Copy(io.Discard, alive) // an error ends the wait too
		<-ended
	})
	select {
	case <-allEnded:
	case <-force:
		kill()
	}
	return context.Cause(ctx)
}

// CmdLine returns the command line with which cmd.exe runs a line as it was typed. Go's own quoting puts a backslash
// before each quote, which cmd.exe does not read. With /S it takes off only the outer pair; see "cmd /?".
func CmdLine(line string) string { return `cmd /S /C "` + line + `"` }
