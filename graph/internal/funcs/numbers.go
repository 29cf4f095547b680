package funcs

import (
	"cmp"
	"errors"
	"math"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"

	"tfstage/internal/model/list"
)

// cty panics where a result is no number. For the engines that is an error like any other, which try() catches.
var errNoNumber = errors.New("the result is no number")

var twoNumbers = []cty.Type{cty.Number, cty.Number}

var sum = define(cty.Number, []cty.Type{cty.List(cty.Number)}, func(args []cty.Value) (cty.Value, error) {
	if args[0].LengthInt() == 0 {
		return cty.NilVal, errors.New("nothing to sum")
	}
	total := cty.Zero
	for _, number := range args[0].AsValueSlice() {
		if number.IsNull() || total.AsBigFloat().IsInf() && number.Negate().RawEquals(total) {
			return cty.NilVal, errNoNumber
		}
		total = total.Add(number)
	}
	return total, nil
})

// Modulo is the operator %.
var Modulo = define(cty.Number, twoNumbers, func(args []cty.Value) (cty.Value, error) {
	if args[0].AsBigFloat().IsInf() {
		return cty.NilVal, errNoNumber
	}
	return stdlib.Modulo(args[0], args[1])
})

func logarithm(number, base float64) float64 { return math.Log(number) / math.Log(base) }

func ofFloats(compute func(a, b float64) float64) function.Function {
	return define(cty.Number, twoNumbers, func(args []cty.Value) (cty.Value, error) {
		var a, b float64
		if err := errors.Join(gocty.FromCtyValue(args[0], &a), gocty.FromCtyValue(args[1], &b)); err != nil {
			return cty.NilVal, err
		}
		if result := compute(a, b); !math.IsNaN(result) {
			return cty.NumberFloatVal(result), nil
		}
		return cty.NilVal, errNoNumber
	})
}

// notNegative keeps a negative width from a library's function, which would panic.
func notNegative(f function.Function, width int) function.Function {
	params := list.Map(f.Params(), func(param function.Parameter) cty.Type { return param.Type })
	return define(cty.String, params, func(args []cty.Value) (cty.Value, error) {
		if args[width].AsBigFloat().Sign() < 0 {
			return cty.NilVal, errors.New("the width is negative")
		}
		return f.Call(args)
	})
}

// signum takes only whole numbers in the engines.
var signum = define(cty.Number, []cty.Type{cty.Number}, func(args []cty.Value) (cty.Value, error) {
	var whole int
	err := gocty.FromCtyValue(args[0], &whole)
	return cty.NumberIntVal(int64(cmp.Compare(whole, 0))), err
})
