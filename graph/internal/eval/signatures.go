package eval

import (
	"math"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/value"
)

// shape is a set of the sorts of value. It is coarser than a type, since a plan's JSON has no exact types.
type shape uint8

const (
	aNull shape = 1 << iota
	aString
	aNumberOrBool
	aList // or a tuple
	aSet
	aMap // or an object

	aPrimitive  = aString | aNumberOrBool
	aSequence   = aList | aSet
	aCollection = aSequence | aMap
	anything    = aNull | aPrimitive | aCollection
)

// shapeOf returns all that v may turn out to be, which is nothing for an error.
func shapeOf(v value.Value) shape {
	known, _ := v.Cty()
	switch kind := v.Kind(); {
	case kind == value.Invalid:
		return 0
	case kind != value.Known && kind != value.Object && kind != value.Sequence:
		return anything
	case v.Null():
		return aNull
	case v.IsSet():
		return aSet
	case v.Unkeyed():
		return aList
	case kind == value.Object || known.CanIterateElements():
		return aMap
	case known.Type() == cty.String:
		return aString
	}
	return aNumberOrBool
}

func mayBe(v value.Value, wanted shape) bool { return shapeOf(v)&wanted != 0 }

// clash reports whether no one type can hold all of values.
func clash(values []value.Value) bool {
	for _, sort := range []shape{aPrimitive, aSequence, aMap} {
		if !slices.ContainsFunc(values, func(v value.Value) bool { return !mayBe(v, sort|aNull) }) {
			return false
		}
	}
	return true
}

// signature is what a function takes. The last of the shapes holds for all further arguments.
type signature struct {
	least, most int
	shapes      []shape
}

const unlimited = math.MaxInt

// signatures has the functions that tfstage applies to partly unknown values, where cty cannot check the arguments.
var signatures = map[string]signature{
	"coalesce":        {1, unlimited, []shape{anything}},
	"coalescelist":    {1, unlimited, []shape{aList | aNull}},
	"contains":        {2, 2, []shape{aSequence, anything &^ aNull}},
	"ephemeralasnull": {1, 1, []shape{anything}},
	"flatten":         {1, 1, []shape{aSequence}},
	"formatlist":      {1, unlimited, []shape{aPrimitive, anything}},
	"issensitive":     {1, 1, []shape{anything}},
	"keys":            {1, 1, []shape{aMap}},
	"length":          {1, 1, []shape{aString | aCollection}},
	"lookup":          {2, 3, []shape{aMap, aPrimitive, anything}},
	"merge":           {0, unlimited, []shape{aMap | aNull}},
	"nonsensitive":    {1, 1, []shape{anything}},
	"sensitive":       {1, 1, []shape{anything}},
	"templatefile":    {2, 2, []shape{aPrimitive, aMap}},
	"templatestring":  {2, 2, []shape{aPrimitive, aMap}},
	"tolist":          {1, 1, []shape{aSequence | aNull}},
	"tomap":           {1, 1, []shape{aMap | aNull}},
	"toset":           {1, 1, []shape{aSequence | aNull}},
	"zipmap":          {2, 2, []shape{aSequence, aList}},
}

// signature takes any call of a function that tfstage does not know.
func (ev *Evaluator) signature(name string) signature {
	if listed, is := signatures[name]; is {
		return listed
	}
	open := signature{0, unlimited, []shape{anything}}
	if f, implemented := ev.functions[name]; implemented {
		if open.least = len(f.Params()); f.VarParam() == nil {
			open.most = open.least
		}
	}
	return open
}

// refusal returns the error of a call that cannot succeed, whatever its unknown parts turn out to be.
func (ev *Evaluator) refusal(name string, arguments []value.Value) (failure value.Value, refused bool) {
	s := ev.signature(name)
	refused = len(arguments) < s.least || len(arguments) > s.most || name == "coalesce" && clash(arguments)
	failure = value.Error
	for i, argument := range arguments {
		failure = failure.From(argument)
		refused = refused || !mayBe(argument, s.shapes[min(i, len(s.shapes)-1)])
	}
	return failure, refused
}
