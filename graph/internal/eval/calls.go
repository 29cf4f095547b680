package eval

import (
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

func (e *env) call(expr *hclsyntax.FunctionCallExpr) value.Value {
	ev, name := e.scope.ev, strings.TrimPrefix(expr.Name, "core::")
	origin := value.Origin{Kind: value.Impure, Name: name + "()", Range: expr.Range()}
	switch {
	case name == "try" && !expr.ExpandFinal:
		return e.try(expr.Args, hop(record.Try, "try()", expr.Range()))
	case name == "can" && !expr.ExpandFinal:
		return e.can(expr)
	case name == "convert":
		return e.convert(expr)
	case name == "plantimestamp":
		origin.Kind = value.Volatile
		fallthrough
	case name == "timestamp", name == "uuid", name == "bcrypt":
		return value.Value{}.After(value.WaitFor(origin)).SeenAs(ev.refined(cty.UnknownVal(cty.String).RefineNotNull()))
	}
	arguments := list.Map(expr.Args, e.eval)
	if !expr.ExpandFinal || len(arguments) == 0 {
		return e.apply(name, arguments, expr.Range())
	}
	last := arguments[len(arguments)-1].Counted()
	if !mayBe(last, aSequence) {
		return value.Error.From(last)
	}
	arguments = arguments[:len(arguments)-1]
	written := slices.Clone(arguments)
	items, confidence := iterate(last)
	for _, item := range items {
		arguments = append(arguments, item.Value().AtMost(confidence))
	}
	if confidence != record.Sure {
		// An opaque argument stands for the others, so that no exact result comes of one typical element.
		arguments = append(arguments, value.Value{})
		if ev.signature(name).most != unlimited {
			return value.Compute(arguments, nil).From(last) // it is not known which argument is which
		}
		parts := func() []value.Entry { return append(certainly(written...), last.Entries()...) }
		return e.apply(name, arguments, expr.Range()).WithEntries(ev.joining(name, parts)).From(last)
	}
	return e.apply(name, arguments, expr.Range()).From(last)
}

func (e *env) apply(name string, arguments []value.Value, place hcl.Range) value.Value {
	ev := e.scope.ev
	if failure, refused := ev.refusal(name, arguments); refused {
		return failure
	}
	if missing := ev.missingFile(name, arguments, place); missing != nil {
		return value.Compute(arguments, nil).After(missing)
	}
	result := e.compute(name, slices.Clone(arguments), place)
	if _, sized := result.Size(); !sized {
		if order, entries := ev.listing(name, arguments); entries != nil {
			return result.WithEntries(order, entries)
		}
	}
	return result
}

func (e *env) compute(name string, arguments []value.Value, place hcl.Range) value.Value {
	ev := e.scope.ev
	if name != "length" && name != "lookup" {
		ev.spendOn(arguments...)
	}
	if result, handled := ev.partial(name, arguments); handled {
		return result
	}
	if name == "templatefile" || name == "templatestring" {
		return e.template(name, arguments[0], arguments[1])
	}
	// The rest need all of their arguments, so an unknown element spreads to the whole result.
	cause := hop(record.Function, name+"()", place)
	for i, argument := range arguments {
		if argument.Kind() != value.Opaque && argument.Kind() != value.Known {
			arguments[i] = argument.Bare().Via(cause).From(argument)
		}
	}
	if _, implemented := ev.functions[name]; implemented {
		return ev.scalar(arguments, ev.function(name))
	}
	return value.Compute(arguments, nil)
}

// convert is apart from other functions because its second argument is a type.
func (e *env) convert(expr *hclsyntax.FunctionCallExpr) value.Value {
	if len(expr.Args) != 2 || expr.ExpandFinal {
		return value.Error
	}
	v := e.eval(expr.Args[0])
	// typeexpr works out the defaults in a type with no limit, so we do it first.
	for _, call := range config.Find[*hclsyntax.FunctionCallExpr](expr.Args[1]) {
		if call.Name == "optional" && len(call.Args) == 2 {
			e.eval(call.Args[1]).Scan()
		}
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr.Args[1])
	if diags.HasErrors() {
		// A newer engine may know more types.
		return value.Compute([]value.Value{v}, nil)
	}
	// Only a whole value shows whether it fits the type.
	if all := v.Scan(); all.Concrete && all.Waits == nil && all.Marks == 0 {
		v = value.Of(all.Value)
	}
	return v.Convert(ty, defaults)
}

// attempt evaluates an argument of try() or can(). The result waits for all of the argument.
func (e *env) attempt(expr hclsyntax.Expression, cause record.Hop) value.Value {
	v := e.eval(expr)
	all := v.Bare().Scan()
	waits := []*value.Waits{e.scope.ev.withoutVarying(all.Waits)}
	if !e.scope.ev.Rules.PreciseTry {
		for _, traversal := range expr.Variables() {
			if mentioned := e.reference(traversal); mentioned.Kind() != value.Invalid {
				waits = append(waits, mentioned.Scan().Waits)
			}
		}
	}
	result := v.Bare()
	if all.Invalid {
		result, waits[0] = value.Error, nil
	}
	return result.After(value.Join(waits...).Via(cause)).From(v)
}

func (e *env) try(attempts []hclsyntax.Expression, cause record.Hop) value.Value {
	if len(attempts) == 0 {
		return value.Error
	}
	first := e.attempt(attempts[0], cause)
	switch {
	case first.Kind() == value.Invalid:
		return e.try(attempts[1:], cause).After(first.Waits()).Revealing(first)
	case !certain(first) && first.Waits() == nil && len(attempts) > 1:
		return value.NewOneOf(first, e.try(attempts[1:], cause).AtMost(record.Possible))
	}
	// An unknown argument is taken to succeed. If it fails later, the next plan shows it.
	return first
}

// certain reports whether it is settled that v is no error, and not null unless it is Known.
func certain(v value.Value) bool { return v.Kind() != value.Opaque && v.Kind() != value.OneOf }

func (e *env) can(expr *hclsyntax.FunctionCallExpr) value.Value {
	if len(expr.Args) != 1 {
		return value.Error
	}
	attempt := e.attempt(expr.Args[0], hop(record.Try, "can()", expr.Range()))
	if !certain(attempt) {
		return value.Value{}.After(attempt.Waits())
	}
	return value.Of(cty.BoolVal(attempt.Kind() != value.Invalid)).After(attempt.Waits()).Revealing(attempt)
}

// template renders a template, which waits only for the variables that it uses.
func (e *env) template(name string, source, variables value.Value) value.Value {
	filename := "template"
	if source.Kind() == value.Known && name == "templatefile" {
		if path, known := source.Text(); known && !source.Marks().Private() {
			filename = path
		}
		source = value.Compute([]value.Value{source}, e.scope.ev.function("file"))
	}
	text, known := source.Text()
	items, sized := variables.Items()
	if !known {
		return value.Compute([]value.Value{source, variables}, nil)
	}
	parsed, diags := hclsyntax.ParseTemplate([]byte(text), filename, hcl.InitialPos)
	if diags.HasErrors() {
		return value.Error
	}
	inner := &env{scope: e.scope, sealed: true}
	if !sized {
		// Whatever it is given, it also waits for its own calls, such as uuid().
		for _, use := range parsed.Variables() {
			inner = inner.with(use.RootName(), func() value.Value { return value.Value{} })
		}
		return value.Compute([]value.Value{source, variables}, nil).After(inner.eval(parsed).Scan().Waits)
	}
	for _, item := range items {
		if key, known := item.Key.Text(); known {
			inner = inner.with(key, item.Value)
		}
	}
	return inner.eval(parsed).From(variables).From(source)
}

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
