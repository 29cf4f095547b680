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

// Answer returns the value of a root variable as JSON, as the engine reads it from an answer to its prompt:
// as text if the variable has a primitive type or none, and otherwise as an expression.
func Answer(root string, tofu bool, name, answer string) (json.RawMessage, error) {
	declared, err := typeOf(root, tofu, name)
	if err != nil {
		return nil, err
	}
	if declared == nil || isPrimitive(declared) {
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

func isPrimitive(declared hcl.Expression) bool {
	keyword := hcl.ExprAsKeyword(declared)
	// Terraform 0.11 has its types in quotes.
	if quoted, is := declared.(*hclsyntax.TemplateExpr); is && quoted.IsStringLiteral() {
		text, _ := quoted.Value(nil) // a literal always has one
		keyword = text.AsString()
	}
	return slices.Contains([]string{"string", "number", "bool"}, keyword)
}

// typeOf returns the type of a root variable, or nil. The engine has accepted the files, or it would not ask.
func typeOf(root string, tofu bool, name string) (hcl.Expression, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	variables := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variable", LabelNames: []string{"name"}}}}
	var declared hcl.Expression
	for _, entry := range entries {
		parts := ConfigFile(entry.Name())
		if parts == nil {
			continue
		}
		_, noTwin := os.Stat(filepath.Join(root, parts[1]+".tofu"+parts[3]))
		file := parsed(filepath.Join(root, entry.Name()))
		if file == nil || (parts[2] == "tofu") != (tofu && noTwin == nil) {
			continue
		}
		overrides := strings.HasSuffix("_"+parts[1], "_override")
		content, _, _ := file.Body.PartialContent(variables)
		for _, block := range content.Blocks {
			body, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "type"}}})
			given := body.Attributes["type"]
			if block.Labels[0] == name && given != nil && (declared == nil || overrides) {
				declared = given.Expr
			}
		}
	}
	return declared, nil
}
