package linked

import (
	"path/filepath"
	"regexp"

	"tfstage/internal/model/inputs"
)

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
