//go:build unix

package runner

import (
	"fmt"
	"os"
	"syscall"
)

// detached gives the engine a session of its own. A signal to tfstage's process
// group then reaches it only through tfstage, and so exactly once.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// interrupt does what Ctrl-C does, so it reaches an engine behind a wrapper script too.
func interrupt(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGINT) }

// HandOver runs the engine in tfstage's place, and returns only if it cannot.
func HandOver(path string, args []string) (int, error) {
	return 0, fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, append([]string{path}, args...), os.Environ()))
}
