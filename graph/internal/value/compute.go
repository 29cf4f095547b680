package value

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Summary is what holds for a value at every depth.
type Summary struct {
	Waits    *Waits
	Marks    Marks // of any part
	Invalid  bool  // some part is an error
	Concrete bool  // Value is what it will be
	Value    cty.Value
}

// Scan evaluates all of v.
func (v Value) Scan() Summary {
	summary := Summary{Invalid: v.kind == Invalid, Concrete: v.kind == Known, Value: v.known}
	if p := v.parts; p != nil {
		if p.done == nil {
			scan := v.scanMembers
			if p.scan != nil {
				scan = p.scan
			}
			done := scan()
			p.done = &done
		}
		summary = *p.done
	}
	summary.Waits, summary.Marks = Join(v.waits, summary.Waits), summary.Marks|v.marks
	return summary
}

func (v Value) scanMembers() Summary {
	members := v.members()
	if v.parts.other != nil {
		members = append(members, v.parts.other(""))
	}
	exact := v.kind == Object || v.kind == Sequence
	summary := Summary{Concrete: exact && v.parts.other == nil}
	waits, values := make([]*Waits, len(members)), make([]cty.Value, len(members))
	for i, member := range members {
		inner := member.Scan()
		waits[i], values[i] = inner.Waits, inner.Value
		if v.kind != OneOf {
			summary.Marks |= inner.Marks
		}
		summary.Invalid = summary.Invalid || inner.Invalid && exact && v.parts.other == nil
		summary.Concrete = summary.Concrete && inner.Concrete
	}
	summary.Waits = Join(waits...)
	if summary.Concrete {
		summary.Value, summary.Concrete = v.assemble(values)
	}
	return summary
}

func (v Value) assemble(values []cty.Value) (cty.Value, bool) {
	if v.kind == Object {
		members := make(map[string]cty.Value, len(values))
		for i, name := range v.parts.names {
			members[name] = values[i]
		}
		return cty.ObjectVal(members), true
	}
	if v.parts.order != Set {
		return cty.TupleVal(values), true
	}
	set, err := ConvertCty(cty.TupleVal(values), cty.Set(cty.DynamicPseudoType))
	return set, err == nil
}

// Compute returns the result of an operation that needs all of its operands.
// It is worked out if they are concrete, and opaque otherwise.
func Compute(operands []Value, operation func([]cty.Value) (cty.Value, error)) Value {
	all := SequenceOf(operands).Scan()
	var result Value
	if all.Invalid {
		result = Error
	} else if all.Concrete && operation != nil {
		if computed, err := operation(all.Value.AsValueSlice()); err != nil {
			result = Error
		} else {
			result = Of(computed)
		}
	}
	return result.After(all.Waits).Marked(all.Marks)
}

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
