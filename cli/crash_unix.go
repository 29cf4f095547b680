//go:build unix

package cli

import (
	"runtime/debug"
	"syscall"
)

// abortOnCrash makes a crash that nothing can recover from, such as a stack overflow, end with SIGABRT.
// Go's own exit code is 2, which means "changes".
func abortOnCrash() error {
	var core syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &core); err != nil {
		return err
	}
	core.Cur = 0 // a core file would hold secrets
	debug.SetTraceback("crash")
	return syscall.Setrlimit(syscall.RLIMIT_CORE, &core)
}
