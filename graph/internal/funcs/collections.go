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

var sum = define(cty.Number, []cty.Type{cty.List(cty.Number)}, func(args []cty.Value) (cty.Value, error) {
	if args[0].LengthInt() == 0 {
		return cty.NilVal, errors.New("nothing to sum")
	}
	total := cty.Zero
	for _, number := range args[0].AsValueSlice() {
		total = total.Add(number)
	}
	return total, nil
})

var index = define(cty.Number, []cty.Type{cty.DynamicPseudoType, cty.DynamicPseudoType}, func(args []cty.Value) (cty.Value, error) {
	i := slices.IndexFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return v.Equals(args[1]).True() })
	if i < 0 {
		return cty.NilVal, errors.New("no such element")
	}
	return cty.NumberIntVal(int64(i)), nil
})

var one = define(cty.DynamicPseudoType, []cty.Type{cty.DynamicPseudoType}, func(args []cty.Value) (cty.Value, error) {
	switch elements := args[0].AsValueSlice(); len(elements) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case 1:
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
