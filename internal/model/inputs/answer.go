package inputs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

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
		parts := ConfigFile.FindStringSubmatch(entry.Name())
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
