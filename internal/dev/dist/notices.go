package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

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
