//go:build unix

package cli

import (
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"

	"tfstage/internal/model/bug"
)

func overflow(depth int) int {
	if depth < 0 {
		return 0
	}
	return overflow(depth+1) + 1
}

func TestNoCrashEndsLikeASuccess(t *testing.T) {
	const bySignal = -1
	crashes := map[string]struct {
		crash func()
		code  int
	}{
		"a command":             {func() { Main(nil) }, exitFailed},
		"a goroutine":           {func() { defer bug.Exit(); panic("hunter2") }, exitFailed},
		"a library's goroutine": {func() { panic("fault") }, bySignal},
		"a stack overflow":      {func() { debug.SetMaxStack(1 << 20); os.Exit(overflow(0)) }, bySignal},
	}
	if name := os.Getenv("CRASH"); name != "" {
		Main([]string{"tfstage", "completion", "bash"})
		go crashes[name].crash()
		select {}
	}
	for name, tc := range crashes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CRASH="+name)
		said, err := child.CombinedOutput()
		if child.ProcessState.ExitCode() != tc.code || strings.Contains(string(said), "hunter2") {
			t.Errorf("%s: %v, want exit code %d and no value in:\n%s", name, err, tc.code, said)
		}
	}
}
