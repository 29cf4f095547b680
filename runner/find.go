package runner

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
)

// Find returns the path of the engine. That is the one asked for, else the one
// that tfstage was called as, else the one whose registry the lock file names,
// else terraform, else tofu. It is never tfstage itself.
func Find(asked, calledAs, chdir string) (string, error) {
	if name := strings.TrimSuffix(filepath.Base(calledAs), ".exe"); asked == "" && (name == "terraform" || name == "tofu") {
		asked = name
	}
	if asked != "" {
		if path, found := lookPath(asked); found {
			return path, nil
		}
		return "", fmt.Errorf("%q was not found, or is tfstage itself; install it, or name another with -engine or TFSTAGE_ENGINE", asked)
	}
	names := []string{"terraform", "tofu"}
	if lock, _ := os.ReadFile(Resolve(chdir, ".terraform.lock.hcl")); bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`)) {
		names = []string{"tofu", "terraform"}
	}
	for _, name := range names {
		if path, found := lookPath(name); found {
			return path, nil
		}
	}
	return "", errors.New("neither terraform nor tofu is on PATH; install one, or name it with -engine or TFSTAGE_ENGINE")
}

func lookPath(name string) (string, bool) {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && !isTfstage(path) {
			path, err = filepath.Abs(path)
			return path, err == nil
		}
	}
	return "", false
}

// isTfstage goes by the build information, so that it knows copies as well as links.
func isTfstage(path string) bool {
	own, known := debug.ReadBuildInfo()
	other, err := buildinfo.ReadFile(path)
	return known && err == nil && other.Path == own.Path
}
