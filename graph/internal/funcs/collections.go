package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var (
	anyType = cty.DynamicPseudoType
	anyList = cty.List(anyType)
	texts   = cty.List(cty.String)
)

// quantifier returns anytrue if one true element decides, and alltrue if one false element does.
func quantifier(deciding bool) function.Function {
	return define(cty.Bool, []cty.Type{cty.List(cty.Bool)}, func(args []cty.Value) (cty.Value, error) {
		decided := slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool {
			return v.RawEquals(cty.True) == deciding
		})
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

var index = define(cty.Number, []cty.Type{anyType, anyType}, func(args []cty.Value) (cty.Value, error) {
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

var one = define(anyType, []cty.Type{anyType}, func(args []cty.Value) (cty.Value, error) {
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

// distinct is not cty's, which compares every pair of elements.
var distinct = define(anyType, []cty.Type{anyList}, func(args []cty.Value) (cty.Value, error) {
	var kept []cty.Value
	seen := cty.NewValueSet(args[0].Type().ElementType())
	for _, element := range args[0].AsValueSlice() {
		if !seen.Has(element) {
			seen.Add(element)
			kept = append(kept, element)
		}
	}
	return listLike(args[0], kept), nil
})

func listLike(list cty.Value, elements []cty.Value) cty.Value {
	if len(elements) == 0 {
		return cty.ListValEmpty(list.Type().ElementType())
	}
	return cty.ListVal(elements)
}

var matchkeys = define(anyType, []cty.Type{anyList, texts, texts}, func(args []cty.Value) (cty.Value, error) {
	values, keys, wanted := args[0].AsValueSlice(), args[1].AsValueSlice(), cty.NewValueSet(cty.String)
	if len(values) != len(keys) {
		return cty.NilVal, errors.New("values and keys differ in number")
	}
	for _, key := range args[2].AsValueSlice() {
		wanted.Add(key)
	}
	var matched []cty.Value
	for i, key := range keys {
		if wanted.Has(key) {
			matched = append(matched, values[i])
		}
	}
	return listLike(args[0], matched), nil
})

var listsByName = cty.Map(cty.List(cty.String))

var transpose = define(listsByName, []cty.Type{listsByName}, func(args []cty.Value) (cty.Value, error) {
	keys := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("a list or an element is null")
		}
		for _, element := range list.AsValueSlice() {
			keys[element.AsString()] = append(keys[element.AsString()], key)
		}
	}
	if len(keys) == 0 {
		return cty.MapValEmpty(listsByName.ElementType()), nil
	}
	swapped := map[string]cty.Value{}
	for name, list := range keys {
		swapped[name] = cty.ListVal(list)
	}
	return cty.MapVal(swapped), nil
})
