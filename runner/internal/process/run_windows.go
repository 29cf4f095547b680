package process

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// start keeps the console's Ctrl-C from the engine, so that it gets only tfstage's.
// If tfstage is killed, the engine's writes fail and it works on.
func start(cmd *exec.Cmd, _, _ *os.File) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return func() {}, cmd.Start()
}

func interrupt(p *os.Process) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(p.Pid))
}
