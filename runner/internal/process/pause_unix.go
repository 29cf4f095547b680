//go:build unix

package process

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"tfstage/internal/model/bug"
)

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
