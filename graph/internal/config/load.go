package config

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"tfstage/graph/internal/memo"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
)

const (
	maxFileSize    = 32 << 20
	maxModuleDepth = 100
)

// Syntax says which files an engine reads, and how.
type Syntax struct {
	Tofu   bool // .tofu files shadow .tf files
	Legacy bool // Terraform 0.11
}

// Loader finds modules by their path of calls, and parses a folder once, when first asked.
type Loader struct {
	root, dataDir string
	syntax        Syntax
	dirs          map[string]string    // by module path; relative to root where possible
	modules       map[string]*Module   // by folder
	parsed        map[string]*hcl.File // by name, with slashes
	own           map[string]bool
	edited        map[string][]byte // in place of what is on disk; by name, with slashes
	err           error
}

// NewLoader returns a loader for the configuration in root, initialised into dataDir.
func NewLoader(root, dataDir string, syntax Syntax) *Loader {
	l := &Loader{
		root: root, dataDir: dataDir, syntax: syntax, dirs: map[string]string{"": "."}, modules: map[string]*Module{},
		parsed: map[string]*hcl.File{}, own: map[string]bool{},
	}
	l.fail(l.readManifest())
	return l
}

// Err returns the first failure to read a module. Such a module is served incomplete.
func (l *Loader) Err() error { return l.err }

func (l *Loader) fail(err error) { l.err = cmp.Or(l.err, err) }

// Paths returns the path of every module, parents first.
func (l *Loader) Paths() []string { return slices.Sorted(maps.Keys(l.dirs)) }

// Dir returns a module's folder as path.module gives it.
func (l *Loader) Dir(path string) string { return l.dirs[path] }

// Resolve makes a path that the engine printed usable from here.
func (l *Loader) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.root, path)
}

// Module returns the module at a path of calls. One that is no longer called is empty.
func (l *Loader) Module(path string) *Module {
	dir, installed := l.dirs[path]
	if module := l.modules[dir]; module != nil && installed {
		return module
	}
	module := &Module{byName: map[string]*Block{}, providerSources: map[string]string{}}
	if !installed {
		return module
	}
	l.modules[dir] = module
	for _, name := range l.Files(path) {
		l.fail(l.parse(module, name))
	}
	return module
}

// othersFolders hold copies of other people's modules, by convention.
var othersFolders = []string{"vendor", "vendored", "third_party", "third-party", "node_modules"}

// Own reports whether a file or a folder is the user's own code, and not downloaded or vendored.
func (l *Loader) Own(name string) bool {
	return memo.Get(l.own, name, func() bool {
		path, pathErr := filepath.Abs(l.Resolve(name))
		data, dataErr := filepath.Abs(l.dataDir)
		downloaded := pathErr == nil && dataErr == nil && strings.HasPrefix(path, data+string(filepath.Separator))
		vendored := slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(folder string) bool {
			return slices.Contains(othersFolders, folder)
		})
		return !downloaded && !vendored
	})
}

// Source returns the text of a file, or nothing if a place names no file that can be read.
func (l *Loader) Source(name string) []byte {
	source, err := l.read(name)
	if err != nil {
		return nil
	}
	return source
}

// Parsed returns a file of a module that has been loaded, or nil.
func (l *Loader) Parsed(name string) *hcl.File { return l.parsed[name] }

// WithSources returns a loader for the same configuration with other content in some more of its files.
// Only those are parsed again.
func (l *Loader) WithSources(edited map[string][]byte) *Loader {
	other := *l
	other.edited, other.parsed, other.modules = map[string][]byte{}, maps.Clone(l.parsed), maps.Clone(l.modules)
	maps.Copy(other.edited, l.edited)
	for name, source := range edited {
		other.edited[name] = source
		delete(other.parsed, name)
		maps.DeleteFunc(other.modules, func(dir string, _ *Module) bool { return filepath.Clean(dir) == filepath.Dir(name) })
	}
	return &other
}

// Mentions reports, without parsing, whether a module's text matches pattern.
func (l *Loader) Mentions(path string, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(l.Files(path), func(name string) bool {
		source, err := l.read(name)
		l.fail(err)
		return pattern.Match(source)
	})
}

var legacyKey = regexp.MustCompile(`(?:^\d+\.|\|)([\w-]+);`)

func (l *Loader) readManifest() error {
	modules, err := inputs.Modules(l.dataDir)
	if err != nil {
		return err
	}
	for _, record := range modules {
		path := record.Key
		if l.syntax.Legacy {
			path = ""
			for _, call := range legacyKey.FindAllStringSubmatch(record.Key, -1) {
				path = addr.Join(path, call[1])
			}
		}
		if strings.Count(path, ".") >= maxModuleDepth {
			return fmt.Errorf("modules are nested more than %d deep, which is tfstage's limit; "+
				"stage by hand with -target", maxModuleDepth)
		}
		if path != "" {
			l.dirs[path] = record.Folder()
		}
	}
	return nil
}

// Files lists the configuration files of the module at a path, in the order that they are merged.
func (l *Loader) Files(path string) []string {
	dir := l.dirs[path]
	entries, err := os.ReadDir(l.Resolve(dir))
	l.fail(err)
	var primary, overrides []string
	for _, entry := range entries {
		match := inputs.ConfigFile(entry.Name())
		if match == nil || entry.IsDir() || match[2] == "tofu" && !l.syntax.Tofu {
			continue
		}
		if match[2] == "tf" && l.syntax.Tofu &&
			slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == match[1]+".tofu"+match[3] }) {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		if match[1] == "override" || strings.HasSuffix(match[1], "_override") {
			overrides = append(overrides, name)
		} else {
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

func (l *Loader) read(name string) ([]byte, error) {
	if source, isEdited := l.edited[filepath.ToSlash(name)]; isEdited {
		return source, nil
	}
	if info, err := os.Stat(l.Resolve(name)); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, which is tfstage's limit; split it", name, maxFileSize>>20)
	}
	source, err := os.ReadFile(l.Resolve(name))
	return bytes.TrimPrefix(source, []byte("\ufeff")), err
}

func (l *Loader) parse(module *Module, name string) error {
	if file := l.parsed[filepath.ToSlash(name)]; file != nil {
		module.decode(file.Body)
		return nil
	}
	source, err := l.read(name)
	if err != nil {
		return err
	}
	var file *hcl.File
	var diags hcl.Diagnostics
	name = filepath.ToSlash(name)
	switch {
	case strings.HasSuffix(name, ".json"):
		file, diags = hcljson.Parse(source, name)
	case l.syntax.Legacy:
		return module.decodeLegacy(name, source)
	default:
		file, diags = hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	}
	if diags.HasErrors() {
		return fmt.Errorf("tfstage cannot parse %s (%s); upgrade tfstage, or stage by hand with -target",
			diags[0].Subject, diags[0].Summary)
	}
	l.parsed[name] = file
	module.decode(file.Body)
	return nil
}
