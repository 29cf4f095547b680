// Package rewrite proposes small edits to a configuration that may make keys known.
// It evaluates nothing, so the caller has to try each one.
package rewrite

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// finder looks for edits in one block.
type finder struct {
	*deps.Graph
	deps.Node
	block *config.Block
}

// Of returns the edits of one argument of a block, innermost first.
func Of(g *deps.Graph, n deps.Node, argument *config.Expr) (found []Candidate) {
	f := finder{g, n, g.Block(n)}
	if isNative(g, argument.Range) {
		found = slices.Concat(f.withNamesBeside(argument), f.setToMap(argument), f.withPresenceBeside(argument))
		for _, e := range config.Find[hclsyntax.Expression](argument.Syntax) {
			found = slices.Concat(f.candidatesFor(e), found)
		}
	}
	return slices.Concat(f.inputsForOutputs(argument), found)
}

func (f finder) candidate(kind record.Rewrite, splices ...splice) Candidate {
	return Candidate{Kind: kind, graph: f.Graph, splices: splices}
}

func (f finder) candidatesFor(e hclsyntax.Expression) []Candidate {
	switch e := e.(type) {
	case *hclsyntax.ForExpr:
		return f.rekeyed(e)
	case *hclsyntax.ObjectConsExpr:
		return f.withWrittenKeys(e)
	case *hclsyntax.FunctionCallExpr:
		return append(f.withoutFunctions(e), f.withoutTry(e)...)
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

// without returns the argument of a call of one of some functions, and any other expression as it is.
func without(e hclsyntax.Expression, functions ...string) hclsyntax.Expression {
	if inner, wrapped := argumentOf(e, functions...); wrapped {
		return inner
	}
	return e
}

// inputsForOutputs uses what the engines document of terraform_data: its output will be its input.
// Any value may be one, so there is an edit for each that has an output. It goes by tokens, which JSON has too.
func (f finder) inputsForOutputs(argument *config.Expr) (found []Candidate) {
	file := f.Parsed(argument.Range.Filename)
	if file == nil {
		return nil // the syntax of Terraform 0.11
	}
	// An escape of JSON gives an error and an invalid token, which is passed over.
	at := argument.Range
	tokens, _ := hclsyntax.LexExpression(at.SliceBytes(file.Bytes), at.Filename, at.Start)
	var owners []string
	for i, token := range tokens {
		if i == 0 || tokens[i-1].Type != hclsyntax.TokenDot || string(token.Bytes) != "output" {
			continue
		}
		before := file.Bytes[:token.Range.Start.Byte]
		owner := string(before[bytes.LastIndexAny(before, " \t\n({,")+1:])
		if !slices.Contains(owners, owner) {
			owners, found = append(owners, owner), append(found, f.candidate(record.UseInput))
		}
		c := &found[slices.Index(owners, owner)]
		c.splices = append(c.splices, replacing(token.Range, "input"))
	}
	return found
}

// withoutFunctions takes out a function that needs every element of a list, and then each such function inside it too.
func (f finder) withoutFunctions(call *hclsyntax.FunctionCallExpr) (found []Candidate) {
	var dropped []string
	for outer := hclsyntax.Expression(call); ; {
		inner, drops := argumentOf(outer, "distinct", "compact", "sort")
		if !drops {
			return found
		}
		dropped = append(slices.Clip(dropped), outer.(*hclsyntax.FunctionCallExpr).Name)
		c := f.candidate(record.DropFunction, around(call, inner, "", "")...)
		c.Dropped, c.Before, c.After = dropped, call, inner
		if tuple, writtenOut := inner.(*hclsyntax.TupleConsExpr); writtenOut && slices.Contains(dropped, "compact") {
			c.After = &hclsyntax.TupleConsExpr{Exprs: slices.DeleteFunc(slices.Clone(tuple.Exprs), isEmpty)}
			c.splices = append(c.splices, list.Map(list.Filter(tuple.Exprs, isEmpty), f.withoutElement)...)
		}
		c.OfResources = f.listsResources(c.After)
		found, outer = append(found, c), inner
	}
}

func (f finder) listsResources(e hclsyntax.Expression) bool {
	isOther := func(to deps.Node) bool { return f.Block(to) == nil || !f.Block(to).Managed() }
	isOptional := func(part hclsyntax.Expression) bool {
		call, isCall := part.(*hclsyntax.FunctionCallExpr)
		_, isCondition := part.(*hclsyntax.ConditionalExpr)
		return isEmpty(part) || isCondition || isCall && !slices.Contains([]string{"concat", "flatten", "values"}, call.Name)
	}
	return !slices.ContainsFunc(deps.Ends(f.Referred(f.Path, &config.Expr{Syntax: e})), isOther) &&
		!slices.ContainsFunc(config.Find[hclsyntax.Expression](e), isOptional)
}

// isEmpty reports whether an expression is "" or null.
func isEmpty(e hclsyntax.Expression) bool {
	if template, is := e.(*hclsyntax.TemplateExpr); is && template.IsStringLiteral() {
		e = template.Parts[0]
	}
	literal, is := e.(*hclsyntax.LiteralValueExpr)
	return is && (literal.Val.IsNull() || literal.Val.RawEquals(cty.StringVal("")))
}

// withoutElement takes out an element of a list, with the comma after it.
func (f finder) withoutElement(e hclsyntax.Expression) splice {
	s, source := replacing(e.Range(), ""), writtenIn(f.Graph, e).source
	rest := bytes.TrimPrefix(bytes.TrimLeft(source[s.to:], " "), []byte(","))
	s.to = len(source) - len(bytes.TrimLeft(rest, " \t\r\n"))
	return s
}

// withoutTry is for a try() whose first argument either cannot fail, or can fail only in its last step.
func (f finder) withoutTry(call *hclsyntax.FunctionCallExpr) []Candidate {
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
		return []Candidate{f.candidate(record.DropTry, around(call, first, "", "")...)}
	case len(steps) == nameLength+1 && config.StepName(last) != "":
		owner := strings.TrimSuffix(writtenIn(f.Graph, first).String(), "."+config.StepName(last))
		opening := replacing(call.Range(), fmt.Sprintf("lookup(%s, %q", owner, config.StepName(last)))
		opening.to = first.Range().End.Byte
		return []Candidate{f.candidate(record.UseLookup, opening)}
	}
	return nil
}
