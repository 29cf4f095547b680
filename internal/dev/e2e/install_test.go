//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"tfstage/internal/dev/lab"
)

// withGo runs a command with the developer's own Go settings and caches.
func (p *project) withGo(dir string, env []string, program string, args ...string) {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if printed, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s %q: %v\n%s", program, args, err, printed)
	}
}

func TestAnArchiveRunsTheDemo(t *testing.T) {
	slow(t)
	p := example(t, "demo")
	p.withGo(lab.Root(), nil, "go", "run", "./internal/dev/dist", "-version=v9.8.7", "-out="+p.path("dist"), "-platforms="+runtime.GOOS+"/"+runtime.GOARCH)
	p.run(0, "sh", "-ec", "cd dist; sha256sum -c SHA256SUMS || shasum -a 256 -c SHA256SUMS; tar -xzf *.tar.gz")
	p.says(p.run(0, p.path("dist/tfstage"), "version"), "tfstage v9.8.7")
	p.says(p.run(0, p.path("dist/tfstage"), "apply", "-auto-approve"), "Stage 3 of 3: ", "6 added")
	p.says(p.read("dist/THIRD-PARTY-NOTICES.txt"), "github.com/hashicorp/hcl/v2", "Mozilla Public License", "Go standard library")
	p.says(p.read("dist/completions/tfstage.fish"), "allow-early-destroy")
}

func TestGoInstallFromACloneRunsTheDemo(t *testing.T) {
	slow(t)
	if _, err := os.Stat(filepath.Join(lab.Root(), ".git")); err != nil {
		t.Skip("not a git checkout")
	}
	p := example(t, "demo")
	p.withGo(p.dir, nil, "git", "clone", "-q", "file://"+lab.Root(), "clone")
	p.withGo(p.path("clone"), []string{"GOBIN=" + p.path("bin")}, "go", "install", "-trimpath", ".")
	p.check(os.RemoveAll(p.path("clone")))
	p.says(p.run(0, p.path("bin/tfstage"), "apply", "-auto-approve"), "Stage 3 of 3: ", "6 added")
}
