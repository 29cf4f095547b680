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
	file     *hcl.File
	block    int // the index of the one that is edited
}

type splice struct {
	from, to int // bytes
	text     string
}

// At returns the edits of the expressions that touch a line, innermost first. file may be nil.
func At(file *hcl.File, line int) (found []Candidate) {
	if file == nil {
		return nil // the syntax of Terraform 0.11
	}
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		return nil
	}
	touches := func(node hclsyntax.Node) bool {
		return node.Range().Start.Line <= line && line <= node.Range().End.Line
	}
	block := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return touches(b) })
	if block < 0 {
		return nil
	}
	_ = hclsyntax.VisitAll(body.Blocks[block], func(node hclsyntax.Node) hcl.Diagnostics {
		if touches(node) {
			if c, ok := candidateFor(node, file.Bytes); ok {
				c.file, c.block = file, block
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

// edited returns a part of the file, which has all the splices, with those made.
func (c Candidate) edited(from, to int) []byte {
	text := slices.Clone(c.file.Bytes[from:to])
	for _, s := range slices.Backward(c.splices) {
		text = slices.Replace(text, s.from-from, s.to-from, []byte(s.text)...)
	}
	return text
}

// File returns the file with the edit, or nil if that does not parse. Only the edited block is parsed again.
func (c Candidate) File() *hcl.File {
	body := *c.file.Body.(*hclsyntax.Body)
	whole := body.Blocks[c.block].Range()
	block, diags := hclsyntax.ParseConfig(c.edited(whole.Start.Byte, whole.End.Byte), whole.Filename, whole.Start)
	if diags.HasErrors() {
		return nil
	}
	body.Blocks = slices.Concat(body.Blocks[:c.block], block.Body.(*hclsyntax.Body).Blocks, body.Blocks[c.block+1:])
	return &hcl.File{Body: &body}
}

// Lines returns the number of the first line that changes, and the changed lines before and after.
func (c Candidate) Lines() (first int, before, after string) {
	source := c.file.Bytes
	start := bytes.LastIndexByte(source[:c.splices[0].from], '\n') + 1
	_, following, _ := bytes.Cut(source[c.splices[len(c.splices)-1].to:], []byte("\n"))
	end := len(source) - len(following)
	lines := func(text []byte) string {
		return strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	}
	return bytes.Count(source[:start], []byte("\n")) + 1, lines(source[start:end]), lines(c.edited(start, end))
}
