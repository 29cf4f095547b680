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
	Kind    record.Rewrite
	Dropped *hclsyntax.FunctionCallExpr // the call that is taken out, if any
	splices []splice
	probe   []splice // as splices, but each new key has the old one as its value
	file    *hcl.File
	block   int // the index of the one that is edited
}

type splice struct {
	from, to int // bytes
	text     string
}

// Locals returns the expression of a local, with the content of its file, or nil.
type Locals func(name string) (hclsyntax.Expression, []byte)

// finder looks for edits in one block.
type finder struct {
	source []byte
	block  *hclsyntax.Block
	local  Locals
}

// At returns the edits of the expressions that touch a line, innermost first. file may be nil.
func At(file *hcl.File, line int, locals Locals) (found []Candidate) {
	if file == nil {
		return nil // the syntax of Terraform 0.11
	}
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		return nil
	}
	block := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return config.Spans(b.Range(), line) })
	if block < 0 {
		return nil
	}
	for _, node := range config.Find[hclsyntax.Node](body.Blocks[block]) {
		if config.Spans(node.Range(), line) {
			found = slices.Concat(finder{file.Bytes, body.Blocks[block], locals}.candidatesFor(node), found)
		}
	}
	for i := range found {
		found[i].file, found[i].block = file, block
	}
	return found
}

func (f finder) candidatesFor(node hclsyntax.Node) []Candidate {
	switch node := node.(type) {
	case *hclsyntax.Attribute:
		return f.setToMap(node)
	case *hclsyntax.ForExpr:
		return f.rekeyed(node)
	case *hclsyntax.ScopeTraversalExpr:
		return inputForOutput(node)
	case *hclsyntax.FunctionCallExpr:
		if argument, drops := argumentOf(node, "distinct", "compact", "sort"); drops {
			return []Candidate{{Kind: record.DropFunction, Dropped: node, splices: around(node, argument, "", "")}}
		}
		return withoutTry(node, f.source)
	}
	return nil
}

// argumentOf returns the one argument of a call of one of some functions.
func argumentOf(e hclsyntax.Expression, functions ...string) (hclsyntax.Expression, bool) {
	call, ok := e.(*hclsyntax.FunctionCallExpr)
	if !ok || !slices.Contains(functions, call.Name) || len(call.Args) != 1 || call.ExpandFinal {
		return nil, false
	}
	return call.Args[0], true
}

func replacing(e hclsyntax.Expression, text string) splice {
	return splice{e.Range().Start.Byte, e.Range().End.Byte, text}
}

// around replaces what outer has before and after inner.
func around(outer, inner hclsyntax.Expression, before, after string) []splice {
	return []splice{
		{outer.Range().Start.Byte, inner.Range().Start.Byte, before},
		{inner.Range().End.Byte, outer.Range().End.Byte, after},
	}
}

// inputForOutput uses what the engines document of terraform_data: its output will be its input.
func inputForOutput(reference *hclsyntax.ScopeTraversalExpr) []Candidate {
	ref, rest, ok := config.ParseRef(reference.Traversal)
	if !ok || !strings.HasPrefix(ref.Name, "terraform_data.") || ref.Attr != "output" {
		return nil
	}
	at := slices.IndexFunc(rest, func(step hcl.Traverser) bool { return config.StepName(step) == "output" })
	step := rest[at].SourceRange()
	return []Candidate{{Kind: record.UseInput, splices: []splice{{step.Start.Byte, step.End.Byte, ".input"}}}}
}

// withoutTry is for a try() whose first argument either cannot fail, or can fail only in its last step.
func withoutTry(call *hclsyntax.FunctionCallExpr, source []byte) []Candidate {
	if call.Name != "try" || len(call.Args) != 2 {
		return nil
	}
	first, ok := call.Args[0].(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return nil
	}
	steps, nameLength := first.Traversal, 1
	if slices.Contains([]string{"var", "local", "each"}, steps.RootName()) {
		nameLength = 2
	}
	switch last := steps[len(steps)-1]; {
	case len(steps) == nameLength:
		return []Candidate{{Kind: record.DropTry, splices: around(call, first, "", "")}}
	case len(steps) == nameLength+1 && config.StepName(last) != "":
		owner := source[first.Range().Start.Byte:last.SourceRange().Start.Byte]
		opening := fmt.Sprintf("lookup(%s, %q", owner, config.StepName(last))
		splices := []splice{{call.Range().Start.Byte, first.Range().End.Byte, opening}}
		return []Candidate{{Kind: record.UseLookup, splices: splices}}
	}
	return nil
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

// Source returns the text of the file with the edit.
func (c Candidate) Source() []byte { return c.edited(0, len(c.file.Bytes)) }

// Probe is File for an edit of keys, with each old key as the value of the new one.
func (c Candidate) Probe() *hcl.File {
	c.splices = c.probe
	return c.File()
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
