package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"tfstage/internal/model/bug"
)

// Interrupted is the cause of a context that a signal has ended. A Shell passes that signal on.
type Interrupted struct{ Signal os.Signal }

func (Interrupted) Error() string { return "interrupted by a signal" }

// Shell is a command line of the user's own. A plan reaches it only as Input, so no shell sees configuration text.
type Shell struct {
	Command string
	Dir     string   // where it starts; if empty, in tfstage's own folder
	Env     []string // added to tfstage's own
	Engine  *Engine  // the command keeps to its workspace, and is killed by its Force
	Input   []byte
	Output  io.Writer
	Begin   func(what string) (end func())
}

// Run runs the command to its end. When ctx ends, the command and all that it has started are signalled and waited for.
func (s Shell) Run(ctx context.Context, what string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer s.Begin(what)()
	// Each of its processes inherits this pipe, so that its end shows them all to have ended.
	alive, inherited, err := os.Pipe()
	if err != nil {
		return err
	}
	defer alive.Close()
	cmd := shellCommand(s.Command, inherited)
	cmd.Dir = s.Dir
	cmd.Env = slices.Concat(cmd.Environ(), s.Engine.workspaceEnv(), s.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(s.Input), s.Output, s.Output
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
	cause := Interrupted{os.Interrupt}
	errors.As(context.Cause(ctx), &cause)
	kill := signalShell(cmd, cause.Signal)
	allEnded := bug.Go(func() {
		_, _ = io.Copy(io.Discard, alive) // an error ends the wait too
		<-ended
	})
	select {
	case <-allEnded:
	case <-s.Engine.Force:
		kill()
	}
	return context.Cause(ctx)
}

// Relay is HandOver for a command that tfstage adds to: it returns the engine's exit code. stdin may be nil.
func Relay(path string, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", path, err)
	}
	bug.Go(func() {
		for received := range signals {
			// A terminal sends Ctrl-C to the engine itself, and a second one would abort it.
			if received != os.Interrupt || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = cmd.Process.Signal(received) // it may just have ended
			}
		}
	})
	if cmd.Wait() != nil {
		return max(cmd.ProcessState.ExitCode(), 1), nil
	}
	return 0, nil
}
