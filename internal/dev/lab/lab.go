// Package lab provides what tests, benchmarks and the demo run on: a real
// engine, a built tfstage, and the optional mock servers. It is not in the product.
package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"

	"tfstage/runner"
)

const (
	installedRelease = "1.15.5"
	// oldestUsable is the first release with terraform_data and a saved failed plan.
	oldestUsable = "1.5.0"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Engine returns the path of the engine named by TFSTAGE_TEST_ENGINE, else of
// one on PATH, else of one that it installs into .tools.
func Engine() (string, error) {
	if name := os.Getenv("TFSTAGE_TEST_ENGINE"); name != "" {
		return runner.Find(name, "", "")
	}
	prefix := filepath.Join(Root(), ".tools", "terraform")
	installed := filepath.Join(prefix, "bin", "terraform")
	for _, name := range []string{"terraform", "tofu", installed} {
		if path, err := runner.Find(name, "", ""); err == nil {
			if v, err := Version(path); err == nil && v.Number.GreaterThanOrEqual(version.Must(version.NewVersion(oldestUsable))) {
				return path, nil
			}
		}
	}
	fmt.Fprintf(os.Stderr, "No terraform or tofu %s or later is on PATH; installing Terraform %s into .tools\n", oldestUsable, installedRelease)
	if err := install(prefix); err != nil {
		return "", fmt.Errorf("cannot install an engine: %w; put terraform or tofu on PATH", err)
	}
	return installed, nil
}

func install(prefix string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		cmd := exec.Command("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "terraform="+installedRelease)
		cmd.Stderr = os.Stderr
		return cmd.Run()
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	release := releases.ExactVersion{Product: product.Terraform, Version: version.Must(version.NewVersion(installedRelease)), InstallDir: bin}
	_, err := release.Install(context.Background())
	return err
}

// Version asks an engine what it is.
func Version(path string) (runner.Version, error) {
	engine, err := runner.New(runner.Config{Path: path})
	if err != nil {
		return runner.Version{}, err
	}
	defer engine.Close()
	return engine.Version()
}

// Build compiles tfstage into dir, with the race detector if the caller has it.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "tfstage")
	cmd := exec.Command("go", "build", "-o", path)
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		cmd.Args = append(cmd.Args, "-race")
	}
	cmd.Dir, cmd.Stderr = Root(), os.Stderr
	return path, cmd.Run()
}

// ErrAbsent means that an optional part of the lab is not installed. See docs/development.md.
var ErrAbsent = errors.New("not installed")

// Installed returns a path in the folder of engines, providers and public modules, which TFSTAGE_LAB names.
func Installed(path string) (string, error) {
	folder := os.Getenv("TFSTAGE_LAB")
	full := filepath.Join(folder, path)
	if _, err := os.Stat(full); err != nil || folder == "" {
		return "", fmt.Errorf("%s in $TFSTAGE_LAB is %w", path, ErrAbsent)
	}
	return filepath.Abs(full)
}

var servers = map[string]string{"aws": "moto_server", "kube": "kube-apiserver"}

// StartService starts a local server, "aws" or "kube", and returns the environment that points at it.
func StartService(name, dir string) (env []string, stop func(), err error) {
	if _, err := exec.LookPath(servers[name]); err != nil {
		return nil, nil, fmt.Errorf("%s is %w", servers[name], ErrAbsent)
	}
	cmd := exec.Command(filepath.Join(Root(), "internal", "dev", "lab", "scripts", name), dir)
	printed, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	stop = func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }
	for lines := bufio.NewScanner(printed); lines.Scan(); env = append(env, lines.Text()) {
		if strings.TrimSpace(lines.Text()) == "ready" {
			return env, stop, nil
		}
	}
	stop()
	return nil, nil, fmt.Errorf("the %s service did not start", name)
}
