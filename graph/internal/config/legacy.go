package config

import (
	"fmt"
	"regexp"
	"strings"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/internal/model/list"
)

var legacyReference = regexp.MustCompile(`[A-Za-z_][\w-]*(\.[\w-]+)+`)

// decodeLegacy reads the syntax of Terraform 0.11, which HCL 2 rejects in part.
// It keeps the references and drops the logic, which is all that 0.11 needs.
func (m *Module) decodeLegacy(name string, source []byte) error {
	file, err := hcl1.ParseBytes(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	items, _ := file.Node.(*ast.ObjectList)
	for _, item := range items.Items {
		if content, ok := item.Val.(*ast.ObjectType); ok {
			words := list.Map(item.Keys, func(key *ast.ObjectKey) string { return strings.Trim(key.Token.Text, `"`) })
			whole := legacyRange(name, item.Pos().Line, content.Rbrace.Line)
			m.declare(words[0], words[1:], whole, legacyBody(name, content))
		}
	}
	return nil
}

func legacyBody(file string, content *ast.ObjectType) Body {
	body := Body{Args: map[string]*Expr{}}
	for _, item := range content.List.Items {
		name := strings.Trim(item.Keys[0].Token.Text, `"`)
		if inner, ok := item.Val.(*ast.ObjectType); ok && name == "lifecycle" {
			body.Nested = append(body.Nested, &Nested{Type: name, Body: legacyBody(file, inner)})
			continue
		}
		e := body.Args[name]
		if e == nil {
			line := legacyRange(file, item.Pos().Line, item.Pos().Line)
			e = &Expr{Name: name, Syntax: &hclsyntax.TupleConsExpr{}, Range: line, scanned: true}
			body.Args[name] = e
		}
		ast.Walk(item.Val, func(node ast.Node) (ast.Node, bool) {
			if literal, ok := node.(*ast.LiteralType); ok {
				e.written = hcl.StaticExpr(cty.StringVal(strings.Trim(literal.Token.Text, `"`)), e.Range)
				e.refs = append(e.refs, legacyRefs(literal.Token.Text, name == "depends_on")...)
			}
			return node, true
		})
	}
	return body
}

func legacyRefs(text string, bare bool) []Ref {
	if !bare {
		_, text, _ = strings.Cut(text, "${")
	}
	var refs []Ref
	for _, dotted := range legacyReference.FindAllString(text, -1) {
		words := strings.Split(dotted, ".")
		traversal := hcl.Traversal{hcl.TraverseRoot{Name: words[0]}}
		for _, word := range words[1:] {
			traversal = append(traversal, hcl.TraverseAttr{Name: word})
		}
		if ref, _, ok := ParseRef(traversal); ok {
			refs = append(refs, ref)
		}
	}
	return refs
}

func legacyRange(file string, first, last int) hcl.Range {
	return hcl.Range{Filename: file, Start: hcl.Pos{Line: first}, End: hcl.Pos{Line: last}}
}
