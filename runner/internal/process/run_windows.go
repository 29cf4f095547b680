package process

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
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

// HandOver runs the engine with tfstage's streams and returns its exit code.
func HandOver(path string, args []string) (int, error) {
	// The console sends Ctrl-C to the engine itself; tfstage only has to outlive it.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, fmt.Errorf("cannot run %s: %w", path, err)
	}
	return cmd.ProcessState.ExitCode(), nil
}
