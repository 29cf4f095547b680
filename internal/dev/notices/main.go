// Command notices writes the licence texts that go with a release for one platform.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: notices GOOS GOARCH FILE")
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func write(system, processor, file string) error {
	text, err := notices([]string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o644)
}

func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Output()
}

var noticeFile = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice|patents)`)

// notices returns the licence texts of every module that is linked for a platform, and Go's own.
func notices(env []string) ([]byte, error) {
	listed, err := goTool(env, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", ".")
	if err != nil {
		return nil, err
	}
	goroot, err := goTool(nil, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	modules := slices.Compact(slices.Sorted(strings.Lines(string(listed))))
	text := []byte("tfstage includes the software below, unmodified. The source of each module\nis at its path and version, as \"go mod download\" fetches it.\n")
	for _, module := range append(modules, "Go standard library\t"+string(goroot)) {
		name, dir, found := strings.Cut(strings.TrimSpace(module), "\t")
		if !found {
			continue
		}
		licence, err := licenceIn(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		text = fmt.Appendf(text, "\n======== %s ========\n\n%s", name, licence)
	}
	return text, nil
}

func licenceIn(dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, entry := range entries {
		if noticeFile.MatchString(entry.Name()) && !entry.IsDir() {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = append(append(text, content...), '\n')
		}
	}
	if text == nil {
		return nil, fmt.Errorf("no licence file in %s", dir)
	}
	return text, nil
}
