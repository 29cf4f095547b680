//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// background is a tfstage in a process group of its own.
type background struct {
	*project
	cmd     *exec.Cmd
	printed transcript
	alive   *os.File // reaches its end once tfstage and all that it started have ended
}

func (p *project) start(stdout *os.File, args ...string) *background {
	b := &background{project: p, cmd: p.command("tfstage", args...)}
	alive, inherited, err := os.Pipe()
	p.check(err)
	b.alive, b.cmd.ExtraFiles, b.cmd.SysProcAttr = alive, []*os.File{inherited}, &syscall.SysProcAttr{Setpgid: true}
	if b.cmd.Stdout, b.cmd.Stderr = &b.printed, &b.printed; stdout != nil {
		b.cmd.Stdout = stdout
	}
	p.check(b.cmd.Start())
	p.check(inherited.Close())
	return b
}

func (b *background) signal(signal syscall.Signal, toGroup bool) {
	pid := b.cmd.Process.Pid
	if toGroup {
		pid = -pid
	}
	_ = syscall.Kill(pid, signal) // it may have ended by itself
}

func (b *background) wait() (code int) {
	_ = b.cmd.Wait()
	_, err := io.Copy(io.Discard, b.alive)
	b.check(err)
	b.check(b.alive.Close())
	b.check(silentFault(b.printed.String(), b.mayFallBack))
	return b.cmd.ProcessState.ExitCode()
}

func (p *project) leftovers() []string {
	left, err := filepath.Glob(filepath.Join(p.tmp, "tfstage-*"))
	p.check(err)
	return left
}

func TestOneSignalReachesTheEngineOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		signal  syscall.Signal
		toGroup bool
	}{
		"SIGINT": {syscall.SIGINT, false}, "SIGINT to the group": {syscall.SIGINT, true},
		"SIGTERM": {syscall.SIGTERM, false}, "SIGTERM to the group": {syscall.SIGTERM, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, slowChain)
			b := p.start(nil, "apply", "-auto-approve", "-report=report.json")
			p.await(&b.printed, waiting, 1)
			b.signal(tc.signal, tc.toGroup)
			code, printed := b.wait(), b.printed.String()
			if code != 1 || strings.Count(printed, "Interrupt received") != 1 || strings.Contains(printed, "Two interrupts") || strings.Contains(printed, "Stage 2 of 2: ") {
				t.Errorf("exit code %d, want 1 after one interrupt and no second stage:\n%s", code, printed)
			}
			if outcome := p.report().Outcome; outcome != "interrupted" || p.leftovers() != nil {
				t.Errorf("outcome %q, leftovers %q", outcome, p.leftovers())
			}
			p.says(printed, "twice more", "create terraform_data.quick")
			p.holds(firstStage...)
		})
	}
}

// A real engine stops too quickly for a repeat to find it running, so a script
// counts the interrupts instead.
const countingEngine = `#!/bin/sh
test "$1" = apply || exec engine "$@"
trap 'echo got an interrupt; count=$((count + 1))' INT
count=0; ticks=$(seq 1200) # an interrupt would end seq, so it runs first
echo applying
for i in $ticks; do test $count -lt 2 || exit 1; sleep 0.1; done
`

func TestALateRepeatIsNotPassedOnButTwoQuickOnesAre(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	p.write("counting", countingEngine)
	b := p.start(nil, "apply", "-auto-approve", "-engine=./counting")
	p.await(&b.printed, "applying", 1)
	for notices := 1; notices <= 3; notices++ {
		b.signal(syscall.SIGINT, true)
		p.await(&b.printed, "twice more", notices)
		if notices < 3 {
			time.Sleep(2500 * time.Millisecond)
		}
	}
	if got := strings.Count(b.printed.String(), "got an interrupt"); got != 1 {
		t.Errorf("the engine got %d interrupts before it was forced, want 1", got)
	}
	b.signal(syscall.SIGINT, true)
	if code := b.wait(); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	p.says(b.printed.String(), "tfstage: aborting")
	p.await(&b.printed, "got an interrupt", 2)
}

func TestKillingTfstageLeavesTheEngineToFinish(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	b := p.start(nil, "apply", "-auto-approve")
	p.await(&b.printed, waiting, 1)
	if info, err := os.Stat(p.leftovers()[0]); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder of plans is not private: %v, %v", info.Mode(), err)
	}
	b.signal(syscall.SIGKILL, true)
	p.write("go", "")
	b.wait()
	p.holds(firstStage...)
	p.says(p.run(0, "tfstage", "history"), "unfinished")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve"), "2 added, 0 changed, 0 destroyed")
	if left := p.leftovers(); left != nil {
		t.Errorf("the next run left %q", left)
	}
}

func TestAClosedStdoutDoesNotCutTheApplyShort(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	reader, writer, err := os.Pipe()
	p.check(err)
	b := p.start(writer, "apply", "-auto-approve")
	p.check(writer.Close())
	for lines := bufio.NewScanner(reader); lines.Scan() && !strings.Contains(lines.Text(), waiting); {
		t.Log(lines.Text())
	}
	p.check(reader.Close())
	p.write("go", "")
	if code := b.wait(); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	p.says(b.printed.String(), "stage 2 could not be shown", "Stage 1: 2 added")
	p.holds(firstStage...)
}

// contend runs a second tfstage in other while one is applying in p.
func contend(p, other *project, phrases ...string) {
	b := p.start(nil, "apply", "-auto-approve")
	p.await(&b.printed, waiting, 1)
	code, printed := other.try("tfstage", "apply", "-auto-approve")
	p.write("go", "")
	if first := b.wait(); first != 0 || code != 1 {
		p.t.Fatalf("the runs exited %d and %d, want 0 and 1:\n%s\n%s", first, code, &b.printed, printed)
	}
	p.says(printed, append(phrases, "No stage was applied")...)
	p.holds(wholeChain...)
}

func TestTwoRunsInOneFolder(t *testing.T) {
	p := newProject(t, slowChain)
	contend(p, p, "another tfstage is applying")
}

func TestAHeldStateLockIsNeverForced(t *testing.T) {
	p := newProject(t, slowChain)
	other := *p
	other.env = append(slices.Clone(p.env), "TF_DATA_DIR=other")
	contend(p, &other, "Error acquiring the state lock", "-lock-timeout")
}

func TestAHeldLockOnS3(t *testing.T) {
	slow(t)
	need(t, "moto_server", "curl")
	config := slowChain + `
terraform {
  backend "s3" {
    bucket         = "states"
    key            = "test.tfstate"
    use_lockfile   = true
    use_path_style = true
    skip_metadata_api_check = true
  }
}`
	p, other := newProject(t, config), newProject(t, config)
	p.serve(t, "aws")
	other.env = p.env
	p.run(0, "sh", "-c", `curl -fsS --noproxy '*' -X PUT "$AWS_ENDPOINT_URL/states"`)
	if code, printed := p.try("tfstage", "init"); code != 0 && strings.Contains(printed, "use_lockfile") {
		t.Skip("this engine has no use_lockfile")
	}
	other.run(0, "tfstage", "init")
	contend(p, other, "Error acquiring the state lock", "-lock-timeout")
}

func TestAFullDiskAppliesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, slowChain)
	// The small file system exists only in a mount namespace of the test's own.
	onFullDisk := func(script string) (int, string) {
		return p.try("unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=32k none "$TMPDIR" && `+script)
	}
	if _, err := exec.LookPath("unshare"); err != nil {
		t.Skip(err)
	} else if code, printed := onFullDisk("true"); code != 0 {
		t.Skipf("cannot make a small file system: %s", printed)
	}
	for _, filled := range []string{"0", "24k", "28k", "32k"} {
		code, printed := onFullDisk(`head -c ` + filled + ` /dev/zero >"$TMPDIR/filler"; tfstage apply -auto-approve`)
		if code != 1 {
			t.Errorf("with %s filled: exit code %d, want 1", filled, code)
		}
		p.says(printed, "no space left on device", "TMPDIR", "No stage was applied")
	}
	p.holds()
}
