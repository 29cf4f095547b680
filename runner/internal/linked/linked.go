// Package linked mirrors the file system with other content in a few files. There are real
// folders on the way to each of those, and a symbolic link for every other entry from the root down.
// So relative paths, the data folder and a local state are found as before, and nothing is copied.
package linked

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"tfstage/internal/model/inputs"
)

// Build makes the mirror in top. files has absolute paths.
func Build(top string, files map[string][]byte) error {
	folders := map[string]bool{}
	for name, content := range files {
		for dir := filepath.Dir(name); !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
		// No link is made until all are written, so no write can go through one.
		if err := os.MkdirAll(Inside(top, filepath.Dir(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(Inside(top, name), content, 0o600); err != nil {
			return err
		}
	}
	for dir := range folders {
		entries, err := os.ReadDir(dir)
		// A folder that cannot be listed is only on the way, or only in the mirror.
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			name := filepath.Join(dir, entry.Name())
			if _, written := files[name]; written || folders[name] {
				continue
			}
			if err := os.Symlink(name, Inside(top, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// A path cannot hold a drive's colon, so C:\work is C.drive\work in a mirror.
var (
	drive    = regexp.MustCompile(`^([A-Za-z]):`)
	mirrored = regexp.MustCompile(`[^\s"]*` + regexp.QuoteMeta(inputs.CopySuffix) + `(?:[/\\]([A-Za-z])\.drive)?`)
)

// Inside returns where an absolute path is in the mirror in top.
func Inside(top, path string) string {
	return filepath.Join(top, drive.ReplaceAllString(path, "$1.drive"))
}

// Original returns a text with the real path for each one in the mirror of a trial plan.
func Original(text string) string {
	return mirrored.ReplaceAllStringFunc(text, func(top string) string {
		if letter := mirrored.FindStringSubmatch(top)[1]; letter != "" {
			return letter + ":"
		}
		return ""
	})
}

// DataDir makes a data folder in top that differs from the real one only in its list of modules, and returns it.
func DataDir(top, data string, manifest []byte) (string, error) {
	data, err := inputs.RealPath(data)
	if err != nil {
		return "", err
	}
	return Inside(top, data), Build(top, map[string][]byte{inputs.Manifest(data): manifest})
}
