// Package process starts, signals and waits for the engine, and keeps its private folder.
//
// It uses os/exec because terraform-exec drops TF_WORKSPACE and the log variables,
// reorders variable flags, and kills the engine when its parent dies.
package process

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

	"tfstage/internal/model/bug"
)

// Program is an engine's executable. It has no state, so calls can run side by side.
type Program struct {
	Path     string
	HasChdir func() (bool, error)                       // asked only for a call with a folder
	Force    <-chan struct{}                            // closed to abort an engine that is already stopping
	Trace    func(purpose, command string) (end func()) // may be nil
}

// Captured is all that a call printed, with its exit code.
type Captured struct {
	Code   int
	Stdout []byte
	Stderr string
}

// Capture is Run for a call whose output is read once it has ended.
func (p Program) Capture(ctx context.Context, c Call) (Captured, error) {
	var stdout, stderr bytes.Buffer
	code, err := p.Run(ctx, c, Streams{Stdout: &stdout, Stderr: &stderr})
	return Captured{code, stdout.Bytes(), stderr.String()}, err
}

// Streams is where a call's input comes from and its output goes. A nil Stdin is empty.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs a call to its end and returns its exit code. When ctx ends, the
// engine is interrupted once and waited for.
func (p Program) Run(ctx context.Context, c Call, to Streams) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	cmd, shown, err := p.command(c)
	if err != nil {
		return 0, err
	}
	if p.Trace != nil {
		defer p.Trace(c.purpose(), shown)()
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
	cmd.Stdin, cmd.Stdout, cmd.Stderr = to.Stdin, stdoutEnd, stderrEnd
	release, err := start(cmd, stdout, stderr)
	if errors.Is(err, syscall.E2BIG) {
		return 0, tooLong(c)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", cmd.Path, err)
	}
	defer release()
	if err := errors.Join(stdoutEnd.Close(), stderrEnd.Close()); err != nil {
		return 0, err
	}
	err = p.wait(ctx, cmd, collect(map[*os.File]io.Writer{stdout: to.Stdout, stderr: to.Stderr}))
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return 0, fmt.Errorf("waiting for %s: %w", cmd.Path, err)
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
			defer bug.Exit()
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
	bug.Go(func() {
		readers.Wait()
		close(chunks)
	})
	return chunks
}

// wait passes on the engine's output and tfstage's interrupts until the engine has ended.
func (p Program) wait(ctx context.Context, cmd *exec.Cmd, chunks <-chan chunk) error {
	var err error
	ended := bug.Go(func() { err = cmd.Wait() })
	// Interrupts have their own goroutine, since passing output on can block.
	bug.Go(func() {
		for _, cause := range []<-chan struct{}{ctx.Done(), p.Force} {
			select {
			case <-cause:
				interrupt(cmd.Process)
			case <-ended:
				return
			}
		}
	})
	var overdue <-chan time.Time
	running := ended
	for {
		select {
		case c, open := <-chunks:
			if !open {
				<-ended
				return err
			}
			_, _ = c.to.Write(c.data) // a reader that has gone away must not stop the engine
		case <-running:
			running, overdue = nil, time.Tick(stragglerPatience)
		case <-overdue:
			if len(chunks) == 0 {
				return err
			}
		}
	}
}
