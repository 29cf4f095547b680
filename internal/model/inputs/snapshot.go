package inputs

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Snapshot is what the inputs of a configuration held at one moment.
type Snapshot struct {
	// Files has a digest for each configuration file of every module, each
	// automatic variable file, and the lock file, by its path from the root module.
	Files map[string]string
	// Generated is the same for a file that the run's own plan has written.
	Generated map[string]string
	Backend   Backend
	Workspace string
}

const lockFile = ".terraform.lock.hcl"

// Folder is a root module, the data folder that init has prepared for it, and the selected workspace.
type Folder struct{ Root, Data, Workspace string }

// Take reads the inputs of a folder. generated names a file that the engine writes itself, or is empty.
func Take(f Folder, generated string) (Snapshot, error) {
	modules, err := Modules(f.Data)
	if err != nil {
		return Snapshot{}, err
	}
	dirs := map[string]bool{".": true}
	for _, module := range modules {
		dirs[filepath.Clean(module.Folder())] = true
	}
	s := Snapshot{Files: map[string]string{}, Backend: backendOf(f.Data), Workspace: f.Workspace}
	for dir := range dirs {
		if err := s.addFolder(f.Root, dir); err != nil {
			return Snapshot{}, err
		}
	}
	if name := filepath.ToSlash(filepath.Clean(generated)); s.Files[name] != "" {
		s.Generated = map[string]string{name: s.Files[name]}
		delete(s.Files, name)
	}
	return s, nil
}

func (s Snapshot) addFolder(root, dir string) error {
	folder := dir
	if !filepath.IsAbs(dir) {
		folder = filepath.Join(root, dir)
	}
	entries, err := os.ReadDir(folder)
	// The record of a module can outlive its folder.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		rootOnly := name == lockFile || IsAutomatic(name)
		if ConfigFile(name) == nil && (!rootOnly || dir != ".") {
			continue
		}
		digest, err := digestOf(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		if digest != "" {
			s.Files[filepath.ToSlash(filepath.Join(dir, name))] = digest
		}
	}
	return nil
}

// digestOf returns nothing for what has no content, or is left for the engine to complain about.
func digestOf(path string) (string, error) {
	info, err := os.Stat(path)
	null, noNull := os.Stat(os.DevNull)
	if err != nil || info.IsDir() || noNull == nil && os.SameFile(info, null) {
		return "", nil
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a pipe or a device, and it would be read again for every plan; "+
			"give it another name and pass it with -var-file, which tfstage reads once", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// BackendType returns the kind of backend that the folder was initialised with, such as local or cloud.
func BackendType(dataDir string) string { return backendOf(dataDir)["type"] }

func backendOf(dataDir string) Backend {
	var record struct {
		Backend struct {
			Type   string
			Config map[string]json.RawMessage
		}
	}
	// The engine reports a damaged record, and then plans nothing.
	data, err := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	if err != nil || json.Unmarshal(data, &record) != nil || record.Backend.Type == "" {
		return Backend{"type": "local"}
	}
	settings := Backend{"type": record.Backend.Type}
	for name, value := range record.Backend.Config {
		if string(value) != "null" {
			settings[name] = string(value)
		}
	}
	return settings
}

// Differing returns the names that only one of two sets of digests has, or that differ in them, in order.
func Differing(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a[name] == b[name] })
}
