package runner

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"tfstage/runner/internal/process"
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
}

// Run runs the command to its end. When ctx ends, the command and all that it has started are signalled and waited for.
func (s Shell) Run(ctx context.Context) error {
	received := func() os.Signal {
		cause := Interrupted{os.Interrupt}
		errors.As(context.Cause(ctx), &cause)
		return cause.Signal
	}
	env := append(s.Engine.workspaceEnv(), s.Env...)
	to := process.Streams{Stdin: bytes.NewReader(s.Input), Stdout: s.Output, Stderr: s.Output}
	return process.RunShell(ctx, s.Command, s.Dir, env, to, received, s.Engine.Force)
}

// HandOver runs the engine in tfstage's place. It returns an exit code only on Windows, which cannot replace a process.
func HandOver(path string, args []string) (int, error) { return process.HandOver(path, args) }

// Relay is HandOver for a command that tfstage adds to: it returns the engine's exit code. stdin may be nil.
func Relay(path string, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	return process.Relay(path, args, process.Streams{Stdin: stdin, Stdout: stdout, Stderr: stderr})
}
