package inputs

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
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
