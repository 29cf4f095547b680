package process

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"tfstage/internal/model/bug"
)

// Relay is HandOver for a command that tfstage adds to: it returns the engine's exit code.
func Relay(path string, args []string, to Streams) (int, error) {
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = to.Stdin, to.Stdout, to.Stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", path, err)
	}
	go func() {
		defer bug.Exit()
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
