//go:build unix

package runner

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// shellCommand gives the command a process group of its own, which one signal reaches all of.
// At a terminal it stays in tfstage's, since only that one can prompt.
func shellCommand(line string, inherited *os.File) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{inherited}, &syscall.SysProcAttr{Setpgid: !inForeground()}
	return cmd
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

// signalShell passes a signal on to a command and all that it has started, and returns what kills them.
func signalShell(cmd *exec.Cmd, received os.Signal) (kill func()) {
	targets := []int{-cmd.Process.Pid}
	if !cmd.SysProcAttr.Setpgid {
		targets = withDescendants(cmd.Process.Pid)
	}
	send := func(s syscall.Signal) {
		for _, target := range targets {
			_ = syscall.Kill(target, s) // it may just have ended
		}
	}
	// A terminal sends Ctrl-C to them itself.
	if s, is := received.(syscall.Signal); is && (cmd.SysProcAttr.Setpgid || s != syscall.SIGINT) {
		send(s)
	}
	return func() { send(syscall.SIGKILL) }
}

func withDescendants(root int) []int {
	table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output() // without ps, the others are only waited for
	children := map[int][]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// HandOver runs the engine in tfstage's place, and returns only if it cannot.
func HandOver(path string, args []string) (int, error) {
	return 0, fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, append([]string{path}, args...), os.Environ()))
}
