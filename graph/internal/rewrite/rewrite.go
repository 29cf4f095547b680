// Package rewrite proposes small edits to a configuration file that may make keys known.
// It goes by syntax alone, so the caller has to try each one.
package rewrite

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/record"
)

// Candidate is one edit of a file.
type Candidate struct {
	Kind     record.Rewrite
	Function string // the one that is taken out
	splices  []splice
	source   []byte
}

type splice struct {
	from, to int // bytes
	text     string
}

// At returns the edits of the expressions that touch a line, innermost first.
func At(source []byte, line int) []Candidate {
	file, diags := hclsyntax.ParseConfig(source, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil // JSON, or the syntax of Terraform 0.11
	}
	var found []Candidate
	_ = hclsyntax.VisitAll(file.Body.(*hclsyntax.Body), func(node hclsyntax.Node) hcl.Diagnostics {
		if r := node.Range(); r.Start.Line <= line && line <= r.End.Line {
			if c, ok := candidateFor(node, source); ok {
				c.source = source
				found = append(found, c)
			}
		}
		return nil
	})
	slices.Reverse(found)
	return found
}

func candidateFor(node hclsyntax.Node, source []byte) (Candidate, bool) {
	switch node := node.(type) {
	case *hclsyntax.Attribute:
		return setToMap(node)
	case *hclsyntax.ForExpr:
		return keyByPosition(node, source)
	case *hclsyntax.ScopeTraversalExpr:
		return inputForOutput(node)
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "try" {
			return withoutTry(node, source)
		}
		argument, ok := argumentOf(node, "distinct", "compact", "sort")
		if ok {
			return Candidate{Kind: record.DropFunction, Function: node.Name, splices: around(node, argument, "", "")}, true
		}
	}
	return Candidate{}, false
}

// argumentOf returns the one argument of a call of one of some functions.
func argumentOf(e hclsyntax.Expression, functions ...string) (hclsyntax.Expression, bool) {
	call, ok := e.(*hclsyntax.FunctionCallExpr)
	if !ok || !slices.Contains(functions, call.Name) || len(call.Args) != 1 || call.ExpandFinal {
		return nil, false
	}
	return call.Args[0], true
}

// around replaces what outer has before and after inner.
func around(outer, inner hclsyntax.Expression, before, after string) []splice {
	return []splice{{outer.Range().Start.Byte, inner.Range().Start.Byte, before}, {inner.Range().End.Byte, outer.Range().End.Byte, after}}
}

// setToMap is only for the for_each itself, since anything else may have users that need a set.
func setToMap(argument *hclsyntax.Attribute) (Candidate, bool) {
	list, ok := argumentOf(argument.Expr, "toset")
	if !ok || argument.Name != "for_each" {
		return Candidate{}, false
	}
	// A set does as much by itself.
	if inner, redundant := argumentOf(list, "distinct", "sort"); redundant {
		list = inner
	}
	return Candidate{Kind: record.KeyByPosition, splices: around(argument.Expr, list, "{ for index, value in ", " : index => value }")}, true
}

func keyByPosition(loop *hclsyntax.ForExpr, source []byte) (Candidate, bool) {
	if loop.KeyExpr == nil || loop.Group {
		return Candidate{}, false
	}
	key := splice{loop.KeyExpr.Range().Start.Byte, loop.KeyExpr.Range().End.Byte, loop.KeyVar}
	if loop.KeyVar != "" {
		return Candidate{Kind: record.KeyByPosition, splices: []splice{key}}, true
	}
	key.text = "index"
	for bytes.Contains(loop.Range().SliceBytes(source), []byte(key.text)) {
		key.text += "_"
	}
	afterFor := loop.OpenRange.End.Byte + bytes.Index(source[loop.OpenRange.End.Byte:], []byte("for")) + len("for")
	splices := []splice{{afterFor, afterFor, " " + key.text + ","}}
	// A set has no positions.
	if list, isSet := argumentOf(loop.CollExpr, "toset"); isSet {
		splices = append(splices, around(loop.CollExpr, list, "", "")...)
	}
	return Candidate{Kind: record.KeyByPosition, splices: append(splices, key)}, true
}

// inputForOutput uses what the engines document of terraform_data: its output will be its input.
func inputForOutput(reference *hclsyntax.ScopeTraversalExpr) (Candidate, bool) {
	ref, rest, ok := config.ParseRef(reference.Traversal)
	if !ok || !strings.HasPrefix(ref.Name, "terraform_data.") || ref.Attr != "output" {
		return Candidate{}, false
	}
	step := rest[slices.IndexFunc(rest, func(step hcl.Traverser) bool { return config.StepName(step) == "output" })].SourceRange()
	return Candidate{Kind: record.UseInput, splices: []splice{{step.Start.Byte, step.End.Byte, ".input"}}}, true
}

// withoutTry is for a try() whose first argument either cannot fail, or can fail only in its last step.
func withoutTry(call *hclsyntax.FunctionCallExpr, source []byte) (Candidate, bool) {
	if len(call.Args) != 2 {
		return Candidate{}, false
	}
	first, ok := call.Args[0].(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return Candidate{}, false
	}
	steps, nameLength := first.Traversal, 1
	if slices.Contains([]string{"var", "local", "each"}, steps.RootName()) {
		nameLength = 2
	}
	switch last := steps[len(steps)-1]; {
	case len(steps) == nameLength:
		return Candidate{Kind: record.DropTry, splices: around(call, first, "", "")}, true
	case len(steps) == nameLength+1 && config.StepName(last) != "":
		owner := source[first.Range().Start.Byte:last.SourceRange().Start.Byte]
		opening := fmt.Sprintf("lookup(%s, %q", owner, config.StepName(last))
		return Candidate{Kind: record.UseLookup, splices: []splice{{call.Range().Start.Byte, first.Range().End.Byte, opening}}}, true
	}
	return Candidate{}, false
}

// File returns the whole file after the edit.
func (c Candidate) File() []byte {
	edited := slices.Clone(c.source)
	for _, s := range slices.Backward(c.splices) {
		edited = slices.Replace(edited, s.from, s.to, []byte(s.text)...)
	}
	return edited
}

// Lines returns the number of the first line that changes, and the changed lines before and after.
func (c Candidate) Lines() (first int, before, after string) {
	start := bytes.LastIndexByte(c.source[:c.splices[0].from], '\n') + 1
	_, following, _ := bytes.Cut(c.source[c.splices[len(c.splices)-1].to:], []byte("\n"))
	lines := func(file []byte) string {
		return strings.TrimRight(strings.ReplaceAll(string(file[start:len(file)-len(following)]), "\r\n", "\n"), "\n")
	}
	return bytes.Count(c.source[:start], []byte("\n")) + 1, lines(c.source), lines(c.File())
}
