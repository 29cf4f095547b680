package runner

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// Interrupted is the cause of a context that a signal has ended. A Shell passes that signal on.
type Interrupted struct{ Signal os.Signal }

func (Interrupted) Error() string { return "interrupted by a signal" }

// Shell is a command line of the user's own. A plan reaches it only as Input, so no shell sees configuration text.
type Shell struct {
	Command string
	Env     []string // added to tfstage's own
	Input   []byte
	Output  io.Writer
	// Force is closed to kill a command that is already stopping.
	Force <-chan struct{}
}

// Run runs the command to its end. When ctx ends, the command and all that it has started are signalled and waited for.
func (s Shell) Run(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Each of its processes inherits this pipe, so that its end shows them all to have ended.
	alive, inherited, err := os.Pipe()
	if err != nil {
		return err
	}
	defer alive.Close()
	cmd := shellCommand(s.Command, inherited)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = bytes.NewReader(s.Input), s.Output, s.Output, append(os.Environ(), s.Env...)
	cmd.WaitDelay = time.Second // a child that it leaves behind must not hold the run up
	if err := errors.Join(cmd.Start(), inherited.Close()); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		err = cmd.Wait()
		close(ended)
	}()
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
	cause := Interrupted{os.Interrupt}
	errors.As(context.Cause(ctx), &cause)
	kill, allEnded := signalShell(cmd, cause.Signal), make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, alive) // an error ends the wait too
		<-ended
		close(allEnded)
	}()
	select {
	case <-allEnded:
	case <-s.Force:
		kill()
	}
	return context.Cause(ctx)
}
