package overlay

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/list"
)

var stringInJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withRealPath returns a configuration file with its real folder in place of each path.module. Its lines stay.
// The engine has parsed the file, so what does not parse here is no expression.
func withRealPath(name string, source []byte, dir string) []byte {
	literal := "(" + string(hclwrite.TokensForValue(cty.StringVal(dir)).Bytes()) + ")"
	if !strings.HasSuffix(name, ".json") {
		file, _ := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
		arguments := config.Find[*hclsyntax.Attribute](file.Body.(*hclsyntax.Body))
		references := list.FlatMap(arguments, func(a *hclsyntax.Attribute) []hcl.Traversal { return a.Expr.Variables() })
		return replaced(source, references, literal)
	}
	return stringInJSON.ReplaceAllFunc(source, func(encoded []byte) []byte {
		var text string
		if json.Unmarshal(encoded, &text) != nil || !strings.Contains(text, "path") {
			return encoded
		}
		template, problems := hclsyntax.ParseTemplate([]byte(text), name, hcl.InitialPos)
		if problems.HasErrors() {
			return encoded
		}
		return []byte(quoted(string(replaced([]byte(text), template.Variables(), literal))))
	})
}

func replaced(source []byte, references []hcl.Traversal, literal string) []byte {
	references = list.Filter(references, func(t hcl.Traversal) bool {
		return t.RootName() == "path" && len(t) > 1 && config.StepName(t[1]) == "module"
	})
	slices.SortFunc(references, func(a, b hcl.Traversal) int { return b.SourceRange().Start.Byte - a.SourceRange().Start.Byte })
	source = slices.Clone(source)
	for _, reference := range references {
		r := reference[:2].SourceRange()
		source = slices.Replace(source, r.Start.Byte, r.End.Byte, []byte(literal)...)
	}
	return source
}
