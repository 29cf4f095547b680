package process

import (
	"os"
	"os/exec"
	"syscall"
)

func shellCommand(line string, _ *os.File) *exec.Cmd {
	cmd := exec.Command("cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: CmdLine(line)}
	return cmd
}

// signalShell has nothing to pass on, since the console sends Ctrl-C to the command itself.
func signalShell(cmd *exec.Cmd, _ os.Signal) (kill func()) {
	return func() { _ = cmd.Process.Kill() } // it may just have ended
}
