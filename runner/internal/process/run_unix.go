//go:build unix

package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"tfstage/internal/model/bug"
)

// start starts the engine in a session of its own. A signal to tfstage's process
// group then reaches it only through tfstage, and so exactly once. The price is
// that it has no terminal: only the foreground group can read one, and there every
// Ctrl-C and hang-up would reach the engine directly. stdout and stderr
// are tfstage's ends of its pipes. release is called once it has ended.
func start(cmd *exec.Cmd, stdout, stderr *os.File) (release func(), err error) {
	keeper := exec.Command("/bin/sh", "-c", keeperScript)
	keeper.ExtraFiles = []*os.File{stdout, stderr}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := keeper.StdinPipe()
	if err == nil {
		err = keeper.Start()
	}
	// A system with no shell does without a keeper.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	dismissKeeper := func() {
		if keeper.Process != nil {
			_, _ = keeper.Process.Kill(), keeper.Wait() // it has no result
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		dismissKeeper()
		return nil, err
	}
	_, _ = fmt.Fprintln(lifeline, cmd.Process.Pid) // it fails only where there is no keeper
	stopPausing := pauseAlong(cmd.Process)
	return func() {
		stopPausing()
		dismissKeeper()
	}, nil
}

// keeperScript lets the engine finish if tfstage is killed. It holds the pipes
// open, since a write to a closed one would kill the engine in the middle of its
// work. When its input ends, it wakes the engine and throws its output away.
const keeperScript = `read engine; read end; kill -s CONT -- "-$engine"; cat <&3 & exec cat <&4`

func signalGroup(p *os.Process, s syscall.Signal) {
	_ = syscall.Kill(-p.Pid, s) // it may just have ended
}

// interrupt does what Ctrl-C does, so it reaches an engine behind a wrapper script too.
func interrupt(p *os.Process) { signalGroup(p, syscall.SIGINT) }

// running is the engines that Ctrl-Z has to pause. Once a Go program has caught
// SIGTSTP it cannot give the signal back, so one handler serves the whole process.
var running struct {
	sync.Mutex
	engines map[*os.Process]bool
}

// pauseAlong makes Ctrl-Z pause the engine along with tfstage, until stop is called.
func pauseAlong(engine *os.Process) (stop func()) {
	running.Lock()
	defer running.Unlock()
	if running.engines == nil {
		running.engines = map[*os.Process]bool{}
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
		bug.Go(func() { controlJob(signals) })
	}
	running.engines[engine] = true
	return func() {
		running.Lock()
		defer running.Unlock()
		delete(running.engines, engine)
	}
}

func controlJob(signals <-chan os.Signal) {
	for received := range signals {
		switch {
		case received == syscall.SIGCONT:
			signalEngines(syscall.SIGCONT)
		case canBeResumed():
			// A group in a session of its own takes no notice of SIGTSTP.
			signalEngines(syscall.SIGSTOP)
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
		}
	}
}

// canBeResumed reports whether tfstage is a job of a shell. In the session's own group, as in a container, it is not.
func canBeResumed() bool {
	session, err := unix.Getsid(0)
	return err == nil && session != syscall.Getpgrp()
}

func signalEngines(s syscall.Signal) {
	running.Lock()
	defer running.Unlock()
	for engine := range running.engines {
		signalGroup(engine, s)
	}
}
