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
	"strings"
)

var configFile = regexp.MustCompile(`^([^.].*)\.(tf|tofu)(\.json)?$`)

// ConfigFile returns nil unless a name is that of one of the user's configuration files.
// Otherwise it returns the name, its stem, tf or tofu, and .json if any.
func ConfigFile(name string) []string {
	if strings.HasPrefix(name, OverlayPrefix) {
		return nil
	}
	return configFile.FindStringSubmatch(name)
}

var automaticVariables = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`)

// IsAutomatic reports whether the engine reads a file of the root module for variables without being told to.
func IsAutomatic(name string) bool { return automaticVariables.MatchString(name) }

// Module is a module that init has installed.
type Module struct {
	Key string // the path of calls, in the form that the engine's version has
	Dir string // relative to the root module, unless the data folder is absolute
}

// Manifest returns the file in which init lists the modules.
func Manifest(dataDir string) string { return filepath.Join(dataDir, "modules", "modules.json") }

type manifest struct {
	Modules []struct {
		Key, Source, Dir string
		Version, Root    string `json:",omitempty"` // only Terraform 0.11 has a Root
	}
}

func readManifest(dataDir string) (listed manifest, err error) {
	data, err := os.ReadFile(Manifest(dataDir))
	if err == nil {
		err = json.Unmarshal(data, &listed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listed, fmt.Errorf("reading %s: %w; run init again", Manifest(dataDir), err)
	}
	return listed, nil
}

// Modules returns what init recorded in the data folder, which may be nothing.
func Modules(dataDir string) (modules []Module, err error) {
	listed, err := readManifest(dataDir)
	for _, record := range listed.Modules {
		modules = append(modules, Module{record.Key, filepath.Join(record.Dir, record.Root)})
	}
	return modules, err
}

// Redirected returns the content of the Manifest with another folder for each module.
func Redirected(dataDir string, to func(Module) string) ([]byte, error) {
	listed, err := readManifest(dataDir)
	if err != nil {
		return nil, err
	}
	for i, record := range listed.Modules {
		listed.Modules[i].Dir = filepath.ToSlash(to(Module{record.Key, record.Dir}))
	}
	return json.Marshal(listed)
}

// Copy is the configuration of a trial plan, with other content in some files.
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

// RealPath returns the absolute path that the system reaches for one that may lead through links.
func RealPath(path string) (string, error) {
	// filepath.Abs would take ".." from the shell's name for the working folder.
	if !filepath.IsAbs(path) {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = working + string(filepath.Separator) + path
	}
	return filepath.EvalSymlinks(path)
}
