package value

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Rearrange returns the result of an operation that moves its operands'
// elements about without looking at them, such as merge or slice. The elements
// go through it as numbered tokens, so what they wait for stays with them.
// An operand that is no collection is given to the operation as it is.
func Rearrange(operands []Value, order Order, operation func([]cty.Value) (cty.Value, error)) Value {
	var elements []func() Value
	var outer Value
	arguments := make([]cty.Value, len(operands))
	exact := true
	for i, operand := range operands {
		operand = operand.Counted().expanded()
		outer = outer.From(operand)
		items, ok := operand.Items()
		if operand.kind == Invalid {
			return Error.From(outer)
		}
		if !ok {
			arguments[i], exact = operand.known, exact && operand.kind == Known
			continue
		}
		tokens := make([]cty.Value, len(items))
		for j, item := range items {
			tokens[j] = cty.StringVal(tokenPrefix + strconv.Itoa(len(elements)))
			elements = append(elements, item.Value)
		}
		arguments[i], _ = operand.assemble(tokens)
	}
	if !exact {
		return NewMany(order, func() Value {
			var typical []Value
			for _, operand := range operands {
				if operand.kind != Known || operand.expanded().kind != Known {
					typical = append(typical, operand.AnyElement())
				}
			}
			return NewOneOf(typical...)
		}).From(outer)
	}
	result, err := operation(arguments)
	if err != nil {
		return Error.From(outer)
	}
	rearranged := redeem(Of(result), elements)
	if rearranged.IsSet() && rearranged.Scan().Waits == nil {
		rearranged = rearranged.Counted() // the tokens gave it their order
	}
	return rearranged.From(outer)
}

const tokenPrefix = "\x00element "

func redeem(v Value, elements []func() Value) Value {
	text, _ := v.Text()
	if number, isToken := strings.CutPrefix(text, tokenPrefix); isToken {
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(elements) {
			return elements[i]()
		}
	}
	return v.expanded().mapped(func(member Value) Value { return redeem(member, elements) })
}
