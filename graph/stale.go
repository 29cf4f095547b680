package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
)

// StaleInputs returns the pending changes that may fill in an empty string or a null which n is given
// on one line. If no argument stands there, those that mentioned accepts count.
func (v *View) StaleInputs(n Node, line int, mentioned func(argument string) bool) []Source {
	b := v.deps.Block(n)
	if b == nil {
		return nil
	}
	all := slices.DeleteFunc(slices.Concat(b.Exprs(), b.Checks, []*config.Expr{b.Repetition()}), func(e *config.Expr) bool { return e == nil })
	exprs := slices.DeleteFunc(slices.Clone(all), func(e *config.Expr) bool { return line < e.Range.Start.Line || line > e.Range.End.Line })
	if b.Kind == config.Variable && v.deps.Argument(n) != nil {
		n, exprs = deps.CallOf(n.Path), []*config.Expr{v.deps.Argument(n)}
	} else if len(exprs) == 0 {
		exprs = slices.DeleteFunc(all, func(e *config.Expr) bool { return !mentioned(e.Name) })
	}
	walk := &referenceWalk{view: v, seen: map[Node]bool{n: true}}
	walk.exprs(n, v.emptyParts(n, exprs), nil)
	return slices.DeleteFunc(walk.found, func(s Source) bool { return !v.mayFillIn(s) })
}

// emptyParts returns the references in some expressions that come to an empty string or a null, in any instance of n.
func (v *View) emptyParts(n Node, exprs []*config.Expr) (empty []*config.Expr) {
	var parts []*config.Expr
	for _, e := range exprs {
		_ = hclsyntax.VisitAll(e.Syntax, func(node hclsyntax.Node) hcl.Diagnostics {
			switch part := node.(type) {
			case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.FunctionCallExpr:
				parts = append(parts, &config.Expr{Syntax: part.(hclsyntax.Expression), Range: part.Range()})
			}
			return nil
		})
	}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			parts = slices.DeleteFunc(parts, func(part *config.Expr) bool {
				given := scope.Eval(b, key, part)
				known, _ := given.Cty()
				isEmpty := given.Waits() == nil && (given.Null() || known.RawEquals(cty.StringVal("")))
				if isEmpty {
					empty = append(empty, part)
				}
				return isEmpty
			})
		})
	})
	return empty
}

// mayFillIn reports whether a change can give another value than the plan has. A data source is read before
// it, and a provider can leave an attribute of its own as it was. What the configuration sets is as planned, and so is all of terraform_data.
func (v *View) mayFillIn(s Source) bool {
	if slices.ContainsFunc(s.Path, func(hop Hop) bool { return hop.Spread == DataSource }) {
		return true
	}
	c, b := v.facts.Values.Change(s.Addr), v.deps.Block(NodeOf(s.Addr))
	return c != nil && c.Actions.Update() && b != nil && b.Args[s.Attribute] == nil && !strings.HasPrefix(s.Addr.Name, "terraform_data.")
}
