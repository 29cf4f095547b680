package eval

import (
	"errors"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// env is where an expression is evaluated: a module instance, the block
// instance that gives each and count, and the names bound around it.
type env struct {
	scope *Scope
	block *config.Block
	key   addr.Key

	sealed bool // a template sees only the names bound around it
	outer  *env
	name   string
	bound  func() value.Value
}

// splatItem cannot clash with a name that a user writes.
const splatItem = "*"

func (e *env) with(name string, bound func() value.Value) *env {
	return &env{scope: e.scope, block: e.block, key: e.key, sealed: e.sealed, outer: e, name: name, bound: bound}
}

func (e *env) lookup(name string) (value.Value, bool) {
	for ; e != nil; e = e.outer {
		if e.name == name {
			return e.bound(), true
		}
	}
	return value.Value{}, false
}

func (e *env) later(expr hclsyntax.Expression) func() value.Value {
	return sync.OnceValue(func() value.Value { return e.eval(expr) })
}

func (e *env) eval(expr hclsyntax.Expression) value.Value {
	ev := e.scope.ev
	ev.spend(1)
	ev.depth++
	defer func() { ev.depth-- }()
	value.Limit(ev.depth, maxDepth, "nested expressions")

	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return value.Of(expr.Val)
	case *hclsyntax.ParenthesesExpr:
		return e.eval(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return e.eval(expr.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return e.eval(expr.Source).Traverse(expr.Traversal)
	case *hclsyntax.IndexExpr:
		index := hop(record.ComputedKey, "computed index", expr.Key.Range())
		return e.eval(expr.Collection).Index(e.eval(expr.Key).Via(index))
	case *hclsyntax.AnonSymbolExpr:
		item, _ := e.lookup(splatItem)
		return item
	case *hclsyntax.SplatExpr:
		return e.splat(expr)
	case *hclsyntax.TupleConsExpr:
		return value.NewSequence(len(expr.Exprs), value.Listed, func(i int) value.Value {
			return e.eval(expr.Exprs[i])
		})
	case *hclsyntax.ObjectConsExpr:
		return e.object(expr)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(expr.Wrapped); name != "" && !expr.ForceNonLiteral {
			return value.Of(cty.StringVal(name))
		}
		return e.eval(expr.Wrapped)
	case *hclsyntax.ForExpr:
		return e.loop(expr)
	case *hclsyntax.ConditionalExpr:
		return e.conditional(expr)
	case *hclsyntax.FunctionCallExpr:
		return e.call(expr)
	case *hclsyntax.BinaryOpExpr:
		return e.binary(expr)
	case *hclsyntax.UnaryOpExpr:
		return ev.scalar([]value.Value{e.eval(expr.Val)}, caller(expr.Op.Impl))
	case *hclsyntax.TemplateExpr:
		return ev.scalar(list.Map(expr.Parts, e.eval), ev.bounded("", concatenate))
	case *hclsyntax.TemplateJoinExpr:
		return value.Compute([]value.Value{e.eval(expr.Tuple)}, func(parts []cty.Value) (cty.Value, error) {
			return ev.bounded("", concatenate)(parts[0].AsValueSlice())
		})
	}
	return value.Compute(list.Map(expr.Variables(), e.reference), nil)
}

func (e *env) reference(t hcl.Traversal) value.Value {
	if v, ok := e.lookup(t.RootName()); ok {
		return v.Traverse(t[1:])
	}
	ref, rest, ok := config.ParseRef(t)
	switch {
	case e.sealed:
		return value.Error
	case !ok:
		return e.scope.builtin(t)
	case ref.Name != "each" && ref.Name != "count":
		if b := e.scope.module.Resolve(ref); b != nil && b.Name != ref.Name {
			ref.Name, rest = b.Name, rest[1:]
		}
		return e.scope.named(ref.Name).Traverse(rest)
	case e.block == nil:
		return value.Error
	}
	return e.scope.repetition(e.block, e.key).Traverse(rest)
}

func concatenate(parts []cty.Value) (cty.Value, error) {
	template := &hclsyntax.TemplateExpr{Parts: list.Map(parts, literal)}
	text, diags := template.Value(nil)
	return text, errors.Join(diags.Errs()...)
}
