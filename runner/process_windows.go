package runner

import (
	"os"
	"os/exec"
	"syscall"

	"tfstage/runner/internal/process"
)

func shellCommand(line string, _ *os.File) *exec.Cmd {
	cmd := exec.Command("cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: process.CmdLine(line)}
	return cmd
}

// signalShell has nothing to pass on, since the console sends Ctrl-C to the command itself.
func signalShell(cmd *exec.Cmd, _ os.Signal) (kill func()) {
	return func() { _ = cmd.Process.Kill() } // it may just have ended
}

// HandOver runs the engine with tfstage's streams and returns its exit code, since Windows cannot replace a process.
func HandOver(path string, args []string) (int, error) {
	return Relay(path, args, os.Stdin, os.Stdout, os.Stderr)
}
