package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// followInterval is how often the engine's output is looked at while it runs.
const followInterval = 40 * time.Millisecond

// streams is where a command's input comes from and its output goes. A nil stdin is empty.
type streams struct {
	stdin          *os.File
	stdout, stderr io.Writer
}

func (e *Engine) command(name string, flags Flags) (*exec.Cmd, error) {
	flags = slices.Concat(Positional(name), flags)
	cmd := &exec.Cmd{Path: e.Path, Env: e.env, SysProcAttr: detached()}
	if e.Chdir != "" {
		// The flag keeps path.cwd as it would be.
		if v, err := e.Version(); err != nil {
			return nil, err
		} else if v.Has(chdirFlag) {
			flags = slices.Insert(flags, 0, NewFlag("chdir", e.Chdir))
		} else {
			cmd.Dir = e.Chdir
		}
	}
	cmd.Args = append([]string{e.Path}, flags.Words()...)
	if e.Trace != nil {
		e.Trace(slices.Concat(Positional(e.Path), flags).String())
	}
	return cmd, nil
}

// run runs a command to its end and returns its exit code. When ctx ends, the
// engine is interrupted once and waited for.
//
// The engine writes to files that tfstage follows. With a pipe, tfstage's death
// would kill the engine in the middle of its work.
func (e *Engine) run(ctx context.Context, name string, flags Flags, to streams) (int, error) {
	cmd, err := e.command(name, flags)
	if err != nil {
		return 0, err
	}
	stdout, err := e.scratch.newLog(to.stdout)
	if err != nil {
		return 0, err
	}
	defer stdout.close()
	stderr, err := e.scratch.newLog(to.stderr)
	if err != nil {
		return 0, err
	}
	defer stderr.close()
	if cmd.Stdout, cmd.Stderr = stdout.writer, stderr.writer; to.stdin != nil {
		cmd.Stdin = to.stdin
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot start the engine: %w", err)
	}
	err = e.wait(ctx, cmd, func() { stdout.follow(); stderr.follow() })
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return 0, fmt.Errorf("waiting for the engine: %w", err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

func (e *Engine) wait(ctx context.Context, cmd *exec.Cmd, follow func()) error {
	ended, signalsDone := make(chan struct{}), make(chan struct{})
	// Signals have their own goroutine, since following can block on a full pipe.
	go func() {
		defer close(signalsDone)
		for _, cause := range []<-chan struct{}{ctx.Done(), e.Force} {
			select {
			case <-cause:
				interrupt(cmd.Process)
			case <-ended:
				return
			}
		}
	}()
	var err error
	go func() {
		err = cmd.Wait()
		close(ended)
	}()
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			follow()
		case <-ended:
			follow()
			<-signalsDone
			return err
		}
	}
}

// log is a file that the engine writes and tfstage reads behind it.
type log struct {
	writer, reader *os.File
	to             io.Writer
}

func (s *scratch) newLog(to io.Writer) (*log, error) {
	writer, err := os.OpenFile(s.file("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, scratchError(err)
	}
	reader, err := os.Open(writer.Name())
	if err != nil {
		_ = writer.Close()
		return nil, scratchError(err)
	}
	return &log{writer, reader, to}, nil
}

// follow passes on what is new. A reader that has gone away must not stop the engine.
func (l *log) follow() { _, _ = io.Copy(l.to, l.reader) }

func (l *log) close() {
	if lines, ok := l.to.(*lineWriter); ok && len(lines.partial) > 0 {
		lines.line(string(lines.partial) + "\n")
	}
	_, _, _ = l.writer.Close(), l.reader.Close(), os.Remove(l.writer.Name())
}

// lineWriter calls line for each whole line, of any length, with its line end.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	for piece := range bytes.Lines(chunk) {
		if w.partial = append(w.partial, piece...); piece[len(piece)-1] == '\n' {
			w.line(string(w.partial))
			w.partial = w.partial[:0]
		}
	}
	return len(chunk), nil
}
