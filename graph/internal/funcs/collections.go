package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

var anyList = cty.List(cty.DynamicPseudoType)

// quantifier returns anytrue if one true element decides, and alltrue if one false element does.
func quantifier(deciding bool) function.Function {
	return define(cty.Bool, []cty.Type{cty.List(cty.Bool)}, func(args []cty.Value) (cty.Value, error) {
		decided := slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return v.RawEquals(cty.True) == deciding })
		return cty.BoolVal(decided == deciding), nil
	})
}

// elementsOf returns the elements of a list, a tuple or a set.
func elementsOf(v cty.Value) ([]cty.Value, error) {
	if ty := v.Type(); !ty.IsListType() && !ty.IsTupleType() && !ty.IsSetType() {
		return nil, errors.New("not a list")
	}
	return v.AsValueSlice(), nil
}

var index = define(cty.Number, []cty.Type{cty.DynamicPseudoType, cty.DynamicPseudoType}, func(args []cty.Value) (cty.Value, error) {
	elements, err := elementsOf(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	i := slices.IndexFunc(elements, func(v cty.Value) bool { return v.Equals(args[1]).RawEquals(cty.True) })
	if i < 0 || args[0].Type().IsSetType() {
		return cty.NilVal, errors.New("no such element")
	}
	return cty.NumberIntVal(int64(i)), nil
})

var one = define(cty.DynamicPseudoType, []cty.Type{cty.DynamicPseudoType}, func(args []cty.Value) (cty.Value, error) {
	switch elements, err := elementsOf(args[0]); {
	case err != nil:
		return cty.NilVal, err
	case len(elements) == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case len(elements) == 1:
		return elements[0], nil
	}
	return cty.NilVal, errors.New("more than one element")
})

var matchkeys = define(cty.DynamicPseudoType, []cty.Type{anyList, cty.List(cty.String), cty.List(cty.String)}, func(args []cty.Value) (cty.Value, error) {
	values, keys, wanted := args[0].AsValueSlice(), args[1].AsValueSlice(), args[2].AsValueSlice()
	if len(values) != len(keys) {
		return cty.NilVal, errors.New("values and keys differ in number")
	}
	var matched []cty.Value
	for i, key := range keys {
		if slices.ContainsFunc(wanted, key.RawEquals) {
			matched = append(matched, values[i])
		}
	}
	return convert.Convert(cty.TupleVal(matched), args[0].Type())
})

var listsByName = cty.Map(cty.List(cty.String))

var transpose = define(listsByName, []cty.Type{listsByName}, func(args []cty.Value) (cty.Value, error) {
	swapped := map[string]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("a list or an element is null")
		}
		for _, element := range list.AsValueSlice() {
			var keys []cty.Value
			if earlier, ok := swapped[element.AsString()]; ok {
				keys = earlier.AsValueSlice()
			}
			swapped[element.AsString()] = cty.ListVal(append(keys, key))
		}
	}
	return convert.Convert(cty.ObjectVal(swapped), listsByName)
})
