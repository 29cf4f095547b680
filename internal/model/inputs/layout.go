// Package inputs finds the files that the engine reads by itself at every
// call, and notices when they change.
package inputs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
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
	Key           string // the path of calls, in the form that the engine's version has
	Source        string
	Dir           string // relative to the root module, unless the data folder is absolute
	Version, Root string `json:",omitempty"` // only Terraform 0.11 has a Root, the module's folder within Dir
}

// Manifest returns the file in which init lists the modules.
func Manifest(dataDir string) string { return filepath.Join(dataDir, "modules", "modules.json") }

// Modules returns what init recorded in the data folder, which may be nothing.
func Modules(dataDir string) ([]Module, error) {
	var listed struct{ Modules []Module }
	data, err := os.ReadFile(Manifest(dataDir))
	if err == nil {
		err = json.Unmarshal(data, &listed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w; run init again", Manifest(dataDir), err)
	}
	return listed.Modules, nil
}

// Folder returns the folder that holds the module's files.
func (m Module) Folder() string { return filepath.Join(m.Dir, m.Root) }

// Redirected returns the content of the Manifest with another Dir for each module.
func Redirected(dataDir string, to func(Module) string) ([]byte, error) {
	modules, err := Modules(dataDir)
	if err != nil {
		return nil, err
	}
	for i, module := range modules {
		modules[i].Dir = filepath.ToSlash(to(module))
	}
	return json.Marshal(map[string][]Module{"Modules": modules})
}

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

// AutomaticFiles returns the automatic variable files of the root module, in the order of their names.
func AutomaticFiles(root string) ([]string, error) {
	entries, err := os.ReadDir(root)
	var files []string
	for _, entry := range entries {
		if IsAutomatic(entry.Name()) {
			files = append(files, filepath.Join(root, entry.Name()))
		}
	}
	return files, err
}

// VariablesIn returns the names that variable files assign. The engine reports a file that is faulty.
func VariablesIn(files ...string) []string {
	var names []string
	for _, path := range files {
		parse := hclparse.NewParser().ParseHCLFile
		if strings.HasSuffix(path, ".json") {
			parse = hclparse.NewParser().ParseJSONFile
		}
		if file, _ := parse(path); file != nil {
			attributes, _ := file.Body.JustAttributes()
			names = slices.AppendSeq(names, maps.Keys(attributes))
		}
	}
	return names
}

// Variables is where a command's root variables are set.
type Variables struct {
	Given     []string // by flags, the environment or an answer
	Automatic []string // by automatic files
	Ephemeral func(name string) bool
}

// IsSet reports whether anything but its default gives a variable its value.
func (v Variables) IsSet(name string) bool {
	return slices.Contains(v.Given, name) || slices.Contains(v.Automatic, name)
}

// Answer returns the value of a root variable as JSON, as the engine reads it from an answer to its prompt.
func Answer(name, answer string, asText bool) (json.RawMessage, error) {
	if asText {
		return json.Marshal(answer)
	}
	expression, problems := hclsyntax.ParseExpression([]byte(answer), "", hcl.InitialPos)
	if !problems.HasErrors() {
		if value, problems := expression.Value(nil); !problems.HasErrors() {
			return ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		}
	}
	// The problem's own text may quote a secret.
	return nil, fmt.Errorf("the answer for var.%s is not a valid value; write it as in a variable file", name)
}
