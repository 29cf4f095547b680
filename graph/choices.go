package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// chooses reports whether other variables can put another value in the place of a computed one in an argument.
// That may then be the same as another element.
func (v *View) chooses(path string, argument *config.Expr) bool {
	return slices.ContainsFunc(config.Find[hclsyntax.Expression](argument.Syntax), func(e hclsyntax.Expression) bool {
		return v.fallsBack(path, e) || v.isOverridden(path, e) || v.isPicked(path, e)
	})
}

func (v *View) fallsBack(path string, e hclsyntax.Expression) bool {
	refers := func(option hclsyntax.Expression) bool { return len(option.Variables()) > 0 }
	if len(list.Filter(optionsOf(e), refers)) < 2 {
		return false
	}
	// A name that no block has is a loop's, and may stand for a resource.
	usesLoop := len(v.deps.Referred(path, &config.Expr{Syntax: e})) < len(e.Variables())
	return (usesLoop || v.leadsToResource(path, e)) && !v.gives(path, e, value.Value.Unkeyed)
}

// optionsOf returns what an expression takes one of.
func optionsOf(e hclsyntax.Expression) []hclsyntax.Expression {
	switch e := e.(type) {
	case *hclsyntax.ConditionalExpr:
		return []hclsyntax.Expression{e.TrueResult, e.FalseResult}
	case *hclsyntax.RelativeTraversalExpr:
		return argumentsIn(e.Source, "concat", "coalescelist")
	}
	if taken := argumentsIn(e, "element", "one"); len(taken) > 0 {
		return argumentsIn(taken[0], "concat", "coalescelist")
	} else if looked := argumentsIn(e, "lookup"); len(looked) == 3 {
		return []hclsyntax.Expression{looked[0], looked[2]}
	}
	return argumentsIn(e, "coalesce", "try")
}

// argumentsIn returns the arguments of an expression that calls one of some functions.
func argumentsIn(e hclsyntax.Expression, functions ...string) []hclsyntax.Expression {
	if call, is := e.(*hclsyntax.FunctionCallExpr); is && slices.Contains(functions, call.Name) {
		return call.Args
	}
	return nil
}

// isOverridden reports whether a merge() lets what the user gives win over computed values.
func (g *Graph) isOverridden(path string, e hclsyntax.Expression) bool {
	merged := argumentsIn(e, "merge")
	if len(merged) < 2 {
		return false
	}
	last, isReference := merged[len(merged)-1].(*hclsyntax.ScopeTraversalExpr)
	return isReference && !g.leadsToResource(path, last) && g.leadsToResource(path, e)
}

// isPicked reports whether a variable or a local picks one instance of a resource, or one of some computed values.
func (v *View) isPicked(path string, e hclsyntax.Expression) bool {
	index, is := e.(*hclsyntax.IndexExpr)
	if attribute, follows := e.(*hclsyntax.RelativeTraversalExpr); follows {
		index, is = attribute.Source.(*hclsyntax.IndexExpr)
	}
	isSetting := func(use hcl.Traversal) bool { return use.RootName() == "var" || use.RootName() == "local" }
	if !is || !slices.ContainsFunc(index.Key.Variables(), isSetting) || !v.leadsToResource(path, index.Collection) {
		return false
	}
	isCollection := func(picked value.Value) bool {
		_, sized := picked.Size()
		return sized
	}
	return v.managed(Node{Path: path, Name: config.Dotted(index.Collection)}) || !v.gives(path, e, isCollection)
}

// gives reports whether an expression is known to give a value that passes a test.
func (v *View) gives(path string, e hclsyntax.Expression, test func(value.Value) bool) (passes bool) {
	v.ask(func() {
		passes = slices.ContainsFunc(v.ev.Scopes(path), func(scope *eval.Scope) bool {
			return test(scope.Eval(nil, addr.NoKey, &config.Expr{Syntax: e}))
		})
	})
	return passes
}
