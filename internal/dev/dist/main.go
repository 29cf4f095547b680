// Command dist builds the release archives and their checksums.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	version := flag.String("version", "dev", "the version to stamp in")
	out := flag.String("out", "dist", "the folder to write to")
	platforms := flag.String("platforms", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64", "what to build for")
	flag.Parse()
	if err := release(*version, *out, strings.Fields(*platforms)); err != nil {
		log.Fatal(err)
	}
}

func release(version, out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, err := archive(version, out, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		content, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Output()
}

func archive(version, out, platform string) (name string, err error) {
	dir, err := os.MkdirTemp("", "tfstage-dist-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	system, processor, _ := strings.Cut(platform, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor}
	// Given a folder, go build adds .exe where it belongs.
	if _, err := goTool(env, "build", "-trimpath", "-ldflags=-s -w -X tfstage/cli.release="+version, "-o", dir+string(filepath.Separator), "."); err != nil {
		return "", err
	}
	if err := addTexts(dir, env); err != nil {
		return "", err
	}
	pack, suffix := packTar, ".tar.gz"
	if system == "windows" {
		pack, suffix = packZip, ".zip"
	}
	name = fmt.Sprintf("tfstage_%s_%s_%s%s", version, system, processor, suffix)
	return name, writeArchive(filepath.Join(out, name), os.DirFS(dir), pack)
}

func addTexts(dir string, env []string) error {
	texts := map[string]func() ([]byte, error){
		"README.md":               func() ([]byte, error) { return os.ReadFile("README.md") },
		"THIRD-PARTY-NOTICES.txt": func() ([]byte, error) { return notices(env) },
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		texts["completions/tfstage."+shell] = func() ([]byte, error) { return goTool(nil, "run", ".", "completion", shell) }
	}
	if err := os.Mkdir(filepath.Join(dir, "completions"), 0o755); err != nil {
		return err
	}
	for name, text := range texts {
		content, err := text()
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs"))
}
