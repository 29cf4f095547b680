// Package inputs finds the files that the engine reads by itself at every
// call, and notices when they change.
package inputs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// ConfigFile matches the name of a configuration file. Its groups are the stem, tf or tofu, and .json if any.
var ConfigFile = regexp.MustCompile(`^([^.].*)\.(tf|tofu)(\.json)?$`)

var automaticVariables = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`)

// IsAutomatic reports whether the engine reads a file of the root module for variables without being told to.
func IsAutomatic(name string) bool { return automaticVariables.MatchString(name) }

// Module is a module that init has installed.
type Module struct {
	Key string // the path of calls, in the form that the engine's version has
	Dir string // relative to the root module, unless the data folder is absolute
}

// Modules returns what init recorded in the data folder, which may be nothing.
func Modules(dataDir string) ([]Module, error) {
	file := filepath.Join(dataDir, "modules", "modules.json")
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var manifest struct {
		Modules []struct{ Key, Dir, Root string }
	}
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; run init again", file, err)
	}
	var modules []Module
	for _, record := range manifest.Modules {
		modules = append(modules, Module{record.Key, filepath.Join(record.Dir, record.Root)})
	}
	return modules, nil
}

// Copy is a configuration with other content in some files.
type Copy struct {
	Files map[string][]byte // by a path from the root module, or an absolute one
	// Variables is values for the copy's own variables. They are secret, so they go only to a private file.
	Variables map[string]string
	// Unsaved asks for a trial plan that is not saved. Only then is UnsavedVariable set, which lets the plan succeed.
	Unsaved bool
}

// CopySuffix ends the name of the folder that holds a copy. Below it each file has its absolute path.
const CopySuffix = ".tfstage-copy"

// UnsavedVariable is a variable of a trial's copy.
const UnsavedVariable = "tfstage_unsaved"

// ReadAtMost returns the first bytes of a file, which may be a stream that never ends.
func ReadAtMost(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}
