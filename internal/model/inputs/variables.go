package inputs

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
)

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
		if file := parsed(path); file != nil {
			attributes, _ := file.Body.JustAttributes()
			names = slices.AppendSeq(names, maps.Keys(attributes))
		}
	}
	return names
}

// parsed returns as much of a file as can be read, or nil.
func parsed(path string) *hcl.File {
	parse := hclparse.NewParser().ParseHCLFile
	if strings.HasSuffix(path, ".json") {
		parse = hclparse.NewParser().ParseJSONFile
	}
	file, _ := parse(path)
	return file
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
