package runner

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// Relay is HandOver for a command that tfstage adds to: it returns the engine's exit code. stdin may be nil.
func Relay(path string, args []string, stdin *os.File, stdout, stderr io.Writer) (int, error) {
	cmd := exec.Command(path, args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if stdin != nil {
		cmd.Stdin = stdin
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", path, err)
	}
	go func() {
		for received := range signals {
			// A terminal sends Ctrl-C to the engine itself, and a second one would abort it.
			if received != os.Interrupt || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = cmd.Process.Signal(received) // it may just have ended
			}
		}
	}()
	if cmd.Wait() != nil {
		return max(cmd.ProcessState.ExitCode(), 1), nil
	}
	return 0, nil
}
