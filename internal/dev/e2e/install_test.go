//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	need(t, "goreleaser")
	p := example(t, "demo")
	// GoReleaser has no flag for one platform, or for another folder.
	platform := runtime.GOOS + "_" + runtime.GOARCH
	config := regexp.MustCompile(`targets: .*`).ReplaceAllString(p.fromCheckout(".goreleaser.yaml"), "targets: ["+platform+"]")
	p.write("release.yaml", config+"dist: "+p.path("dist")+"\n")
	p.withGo(lab.Root(), nil, "make", "dist", "VERSION=v9.8.7", "DISTFLAGS=--config="+p.path("release.yaml"))
	name := "tfstage_v9.8.7_" + platform
	if p.says(p.read("dist/SHA256SUMS"), name+".tar.gz"); runtime.GOOS == "linux" {
		p.says(p.read("dist/SHA256SUMS"), name+".deb", name+".rpm")
	}
	p.run(0, "sh", "-ec", "cd dist; sha256sum -c SHA256SUMS || shasum -a 256 -c SHA256SUMS; tar -xzf *.tar.gz")
	p.says(p.run(0, p.path("dist/tfstage"), "version"), "tfstage v9.8.7")
	p.says(p.run(0, p.path("dist/tfstage"), "apply", "-auto-approve"), "Stage 3 of 3: ", "6 added")
	p.says(p.read("dist/THIRD-PARTY-NOTICES.txt"), "github.com/hashicorp/hcl/v2", "Mozilla Public License", "Go standard library")
	p.says(p.read("dist/completions/tfstage.fish"), "allow-early-destroy")
	p.says(p.read("dist/README.md")+p.read("dist/docs/settings.md"), "(docs/settings.md)", "# tfstage.hcl")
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
