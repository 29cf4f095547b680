package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// streams is where a command's input comes from and its output goes. A nil stdin is empty.
type streams struct {
	stdin          *os.File
	stdout, stderr io.Writer
}

// run runs a command to its end and returns its exit code. When ctx ends, the
// engine is interrupted once and waited for.
func (e *Engine) run(ctx context.Context, c command, to streams) (int, error) {
	cmd, err := e.process(ctx, c)
	if err != nil {
		return 0, err
	}
	// Pipes, unlike files, lose nothing when a disk is full.
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer stdout.Close()
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer stderr.Close()
	defer stderrEnd.Close()
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	if to.stdin != nil {
		cmd.Stdin = to.stdin
	}
	release, err := start(cmd, stdout, stderr)
	if errors.Is(err, syscall.E2BIG) {
		return 0, &tooLongError{c}
	}
	if err != nil {
		return 0, fmt.Errorf("cannot start the engine: %w", err)
	}
	defer release()
	if err := errors.Join(stdoutEnd.Close(), stderrEnd.Close()); err != nil {
		return 0, err
	}
	err = e.wait(ctx, cmd, collect(map[*os.File]io.Writer{stdout: to.stdout, stderr: to.stderr}))
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return 0, fmt.Errorf("waiting for the engine: %w", err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// chunk is some of the engine's output, with where it goes.
type chunk struct {
	to   io.Writer
	data []byte
}

const (
	// queuedChunks lets the engine work on while tfstage's own reader, such as a pager, has stopped.
	queuedChunks = 4096
	// stragglerPatience is how long output is waited for once the engine has
	// ended. A process that it left behind can keep a pipe open for good.
	stragglerPatience = 2 * time.Second
)

// collect reads pipes to their ends, and then closes the channel.
func collect(pipes map[*os.File]io.Writer) <-chan chunk {
	chunks := make(chan chunk, queuedChunks)
	var readers sync.WaitGroup
	for pipe, to := range pipes {
		readers.Go(func() {
			buffer := make([]byte, 32<<10)
			for {
				n, err := pipe.Read(buffer)
				chunks <- chunk{to, bytes.Clone(buffer[:n])}
				if err != nil {
					return
				}
			}
		})
	}
	go func() {
		readers.Wait()
		close(chunks)
	}()
	return chunks
}

// wait passes on the engine's output and tfstage's interrupts until the engine has ended.
func (e *Engine) wait(ctx context.Context, cmd *exec.Cmd, chunks <-chan chunk) error {
	ended := make(chan struct{})
	var err error
	go func() {
		err = cmd.Wait()
		close(ended)
	}()
	// Interrupts have their own goroutine, since passing output on can block.
	go func() {
		for _, cause := range []<-chan struct{}{ctx.Done(), e.Force} {
			select {
			case <-cause:
				interrupt(cmd.Process)
			case <-ended:
				return
			}
		}
	}()
	var overdue <-chan time.Time
	running := ended
	for chunks != nil {
		select {
		case c, open := <-chunks:
			if !open {
				chunks = nil
				break
			}
			_, _ = c.to.Write(c.data) // a reader that has gone away must not stop the engine
		case <-running:
			running, overdue = nil, time.After(stragglerPatience)
		case <-overdue:
			overdue = time.After(stragglerPatience)
			if len(chunks) == 0 {
				chunks = nil
			}
		}
	}
	<-ended
	return err
}

// lineWriter calls line for each whole line, of any length, with its line end.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	for piece := range bytes.Lines(chunk) {
		w.partial = append(w.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			w.line(string(w.partial))
			w.partial = w.partial[:0]
		}
	}
	return len(chunk), nil
}

// flush passes on a last line that has no line end.
func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.line(string(w.partial) + "\n")
	}
}
