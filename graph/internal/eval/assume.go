package eval

import (
	"math"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"

	"tfstage/graph/internal/value"
)

// OpenTofu's assume functions return their first argument. While that is unknown
// they settle some questions about it, which then wait for nothing.

var lengthAssumption = regexp.MustCompile(`^assume(list|set|map)length(min|max|)$`)

var collectionTypes = map[string]cty.Type{
	"list": cty.List(cty.DynamicPseudoType), "set": cty.Set(cty.DynamicPseudoType), "map": cty.Map(cty.DynamicPseudoType),
}

func assume(name string, args []value.Value) (result value.Value, handled bool) {
	switch {
	case len(args) == 0 || !strings.HasPrefix(name, "assume"):
		return value.Value{}, false
	case name == "assumenotnull" && len(args) == 1:
		return assumeNotNull(args[0]), true
	case name == "assumeequal" && len(args) == 2:
		return assumeEqual(args[0], args[1]), true
	case name == "assumestringprefix" && len(args) == 2:
		return assumePrefix(args[0], args[1]), true
	}
	match := lengthAssumption.FindStringSubmatch(name)
	if match == nil {
		return value.Value{}, false
	}
	bounds := args[1:]
	switch match[2] {
	case "min":
		bounds = []value.Value{args[len(args)-1], value.Of(cty.NumberIntVal(math.MaxInt))}
	case "max":
		bounds = []value.Value{value.Of(cty.Zero), args[len(args)-1]}
	}
	if len(args) < 2 || len(bounds) != 2 {
		return value.Error, true
	}
	collection, promised := args[0].Convert(collectionTypes[match[1]], nil), args[0].Assumed()
	promised.List = match[1] == "list"
	return assumeLength(collection.Assuming(promised), bounds[0], bounds[1]), true
}

func assumeNotNull(v value.Value) value.Value {
	if v.Null() && v.Waits() == nil {
		return value.Error
	}
	if seen := v.Seen(); !seen.IsKnown() && seen.Type().IsPrimitiveType() {
		v = v.SeenAs(seen.RefineNotNull())
	}
	promised := v.Assumed()
	promised.NotNull = true
	return withKnownLength(v.Assuming(promised))
}

func assumeEqual(got, assumed value.Value) value.Value {
	actual, promised := got.Scan(), assumed.Scan()
	if actual.Invalid {
		return value.Error
	}
	if actual.Concrete && actual.Waits == nil && promised.Concrete && promised.Value.Type().IsPrimitiveType() && text(actual.Value) != text(promised.Value) {
		return value.Error
	}
	return assumed.Marked(actual.Marks)
}

func assumePrefix(v, prefix value.Value) value.Value {
	v, prefix = v.Convert(cty.String, nil), prefix.Convert(cty.String, nil)
	seen, start := v.Seen(), textOf(prefix.Seen())
	if seen.Type() != cty.String || seen.IsNull() {
		return v
	}
	// A later character may combine with the last of a prefix, so cty may keep less of it.
	start = cty.UnknownVal(cty.String).Refine().StringPrefix(start).NewValue().Range().StringPrefix()
	had := seen.Range().StringPrefix()
	switch {
	case strings.HasPrefix(had, start):
		return v
	case !strings.HasPrefix(start, had):
		return value.Error
	case seen.IsKnown():
		return v
	}
	return v.SeenAs(seen.Refine().StringPrefixFull(start).NewValue()).Revealing(prefix)
}

func assumeLength(v, least, most value.Value) value.Value {
	low, lowKnown := wholeNumber(least)
	high, highKnown := wholeNumber(most)
	if !lowKnown || !highKnown {
		return v
	}
	promised := v.Assumed()
	promised.Least, promised.Most = max(promised.Least, low), min(promised.Most, high)
	items, sized := v.Counted().Items()
	if promised.Least > promised.Most || sized && v.Waits() == nil && (len(items) < promised.Least || len(items) > promised.Most) {
		return value.Error
	}
	return withKnownLength(v.Assuming(promised).Revealing(least).Revealing(most))
}

func wholeNumber(v value.Value) (n int, known bool) {
	number := v.Convert(cty.Number, nil).Seen()
	known = present(number) && gocty.FromCtyValue(number, &n) == nil
	return n, known
}

// withKnownLength returns a list that is there and has just one possible length as a known list of unknown elements.
func withKnownLength(v value.Value) value.Value {
	promised := v.Assumed()
	if v.Waits() == nil || !promised.NotNull || promised.Least != promised.Most || !promised.List {
		return v
	}
	value.Limit(promised.Least, maxElements, "elements in one value")
	element := func(i int) value.Value { return v.Index(value.Of(cty.NumberIntVal(int64(i)))) }
	return value.NewSequence(promised.Least, value.Listed, element).Marked(v.Marks())
}

// assumedLength returns the length of v as the engine has it now, which is a range unless it is promised exactly.
func assumedLength(v value.Value) cty.Value {
	promised := v.Assumed()
	if promised.Least == 0 && promised.Most == math.MaxInt {
		return cty.UnknownVal(cty.Number)
	}
	return cty.UnknownVal(cty.Number).Refine().NotNull().
		NumberRangeInclusive(cty.NumberIntVal(int64(promised.Least)), cty.NumberIntVal(int64(promised.Most))).NewValue()
}
