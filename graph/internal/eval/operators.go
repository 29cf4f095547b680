package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"tfstage/graph/internal/value"
)

type operation = func([]cty.Value) (cty.Value, error)

// caller converts arguments to f's parameter types, as HCL does, and calls it.
func caller(f function.Function) operation {
	return func(arguments []cty.Value) (cty.Value, error) {
		params, converted := f.Params(), slices.Clone(arguments)
		for i := range converted {
			param := f.VarParam()
			if i < len(params) {
				param = &params[i]
			}
			if param == nil {
				break
			}
			var err error
			if converted[i], err = convert.Convert(converted[i], param.Type); err != nil {
				return cty.NilVal, err
			}
		}
		return f.Call(converted)
	}
}

// refined returns an unknown as this engine keeps it.
func (ev *Evaluator) refined(unknown cty.Value) cty.Value {
	if ev.Rules.Refines {
		return unknown
	}
	return cty.UnknownVal(unknown.Type())
}

// scalar applies an operation that needs all of its operands. It is also tried
// on them as the engine sees them now, which can settle it: an id is not null.
func (ev *Evaluator) scalar(operands []value.Value, apply operation) value.Value {
	result := value.Compute(operands, apply)
	if result.Waits() == nil || result.Kind() == value.Invalid {
		return result
	}
	seen := make([]cty.Value, len(operands))
	for i, operand := range operands {
		seen[i] = operand.Seen()
	}
	now, err := apply(seen)
	switch {
	case err != nil:
		return result
	case now.IsWhollyKnown() && now.Type().IsPrimitiveType():
		return value.Of(now).SecretIf(result.Secret())
	case now.IsKnown():
		return result
	}
	return result.SeenAs(ev.refined(now))
}

func truth(v value.Value) (holds, known bool) {
	converted, known := v.Convert(cty.Bool, nil).Cty()
	known = known && !converted.IsNull()
	return known && converted.True(), known
}

func (e *env) binary(expr *hclsyntax.BinaryOpExpr) value.Value {
	ev, left, right := e.scope.ev, e.eval(expr.LHS), e.eval(expr.RHS)
	switch expr.Op {
	case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
		if !ev.Rules.ShortCircuits {
			break
		}
		if decider, ok := deciding(expr.Op == hclsyntax.OpLogicalOr, left, right); ok {
			return decider
		}
		if left.Kind() != value.Known && right.Kind() != value.Known {
			left, right = left.Doubted(value.Likely), right.Doubted(value.Likely)
		}
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		if result, ok := compareCollections(left, right, expr.Op == hclsyntax.OpEqual); ok {
			return result
		}
	}
	return ev.scalar([]value.Value{left, right}, caller(expr.Op.Impl))
}

// deciding returns an operand that settles && or || alone, and prefers one that does so now.
func deciding(decides bool, operands ...value.Value) (decider value.Value, found bool) {
	for _, operand := range operands {
		if holds, known := truth(operand); known && holds == decides && (!found || operand.Waits() == nil) {
			decider, found = operand, true
		}
	}
	return decider, found
}

// compareCollections handles == and != where an operand is a collection.
// Exact types decide equality, and tfstage does not always have those.
func compareCollections(left, right value.Value, equal bool) (value.Value, bool) {
	leftItems, leftSized := left.Counted().Items()
	rightItems, rightSized := right.Counted().Items()
	leftIs := leftSized || left.Kind() == value.Many || left.Kind() == value.Object
	rightIs := rightSized || right.Kind() == value.Many || right.Kind() == value.Object
	switch {
	case leftIs && right.Null(), rightIs && left.Null():
		return value.Of(cty.BoolVal(!equal)).After(left.Waits()).After(right.Waits()), true
	case leftSized && rightSized && len(leftItems) != len(rightItems):
		return value.Of(cty.BoolVal(!equal)).From(left.Counted()).From(right.Counted()), true
	case leftIs && rightIs:
		return value.Compute([]value.Value{left, right}, nil), true
	}
	return value.Value{}, false
}

func (e *env) conditional(expr *hclsyntax.ConditionalExpr) value.Value {
	condition := e.eval(expr.Condition).Via(hop(value.Condition, "condition", expr.Condition.Range()))
	holds, known := truth(condition)
	switch {
	case condition.Kind() == value.Invalid:
		return condition
	case !known:
		return value.NewOneOf(e.eval(expr.TrueResult), e.eval(expr.FalseResult)).Doubted(value.Possible).From(condition)
	case holds:
		return e.branch(expr.TrueResult, expr.FalseResult).From(condition)
	}
	return e.branch(expr.FalseResult, expr.TrueResult).From(condition)
}

// branch evaluates the branch taken. The other one lends only its type, where that turns a number or a bool into a string.
func (e *env) branch(taken, other hclsyntax.Expression) value.Value {
	v := e.eval(taken)
	if ty := v.Bare().Seen().Type(); (ty == cty.Number || ty == cty.Bool) && e.eval(other).Seen().Type() == cty.String {
		return v.Convert(cty.String, nil)
	}
	return v
}
