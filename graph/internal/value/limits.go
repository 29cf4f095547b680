package value

import (
	"fmt"
	"math"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// maxDigits bounds a number on each side of its point. 1e99999999 is short, but
// cty writes all of its digits to compare it, hash it or make it a string.
const maxDigits = 1000

// LimitError is a question that would take more than the evaluator allows.
type LimitError struct {
	Most int
	What string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the configuration is past a limit: %d %s", e.Most, e.What)
}

// Limit ends the current question if count is too high. The evaluator's Guard returns the error.
func Limit(count, most int, what string) {
	if count > most {
		panic(&LimitError{most, what})
	}
}

// LimitDigits ends the current question if a number has too many digits.
func LimitDigits(count int) { Limit(count, maxDigits, "digits in one number") }

// whollyKnown is cty's IsWhollyKnown, and keeps each number within the limit.
func whollyKnown(v cty.Value) bool {
	switch {
	case !v.IsKnown():
		return false
	case v.IsNull():
	case v.Type() == cty.Number:
		bits := v.AsBigFloat().MantExp(nil)
		LimitDigits(int(math.Abs(float64(bits)) * math.Ln2 / math.Ln10))
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			if !whollyKnown(element) {
				return false
			}
		}
	}
	return true
}

// LimitNumeral keeps a text that is about to be read as a number within the limit.
func LimitNumeral(text string) {
	// Reading many digits is slow too.
	LimitDigits(len(text) - len(strings.TrimLeft(text, "+-.0123456789")))
	if number, err := cty.ParseNumberVal(text); err == nil { // whoever reads it reports what is no number
		whollyKnown(number)
	}
}

// ConvertCty is cty's conversion, for which no string may stand for a number past the limit.
func ConvertCty(v cty.Value, ty cty.Type) (cty.Value, error) {
	LimitNumerals(v, ty)
	// cty compares the types in a tuple pair by pair, which a list spares it.
	if present := v.IsKnown() && !v.IsNull(); present && v.Type().IsTupleType() && (ty.IsListType() || ty.IsSetType()) {
		if elements := v.AsValueSlice(); len(elements) > 0 && !v.Type().HasDynamicTypes() && cty.CanListVal(elements) {
			v = cty.ListVal(elements)
		}
	}
	return convert.Convert(v, ty)
}

// LimitNumerals is LimitNumeral for each string in v where ty has a number.
func LimitNumerals(v cty.Value, ty cty.Type) {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String && ty == cty.Number:
		LimitNumeral(v.AsString())
	case v.CanIterateElements() && ty != cty.DynamicPseudoType:
		position := 0
		for key, element := range v.Elements() {
			named := !v.Type().IsSetType() && key.Type() == cty.String
			switch {
			case ty.IsCollectionType():
				LimitNumerals(element, ty.ElementType())
			case ty.IsTupleType() && position < ty.Length():
				LimitNumerals(element, ty.TupleElementType(position))
			case ty.IsObjectType() && named && ty.HasAttribute(key.AsString()):
				LimitNumerals(element, ty.AttributeType(key.AsString()))
			}
			position++
		}
	}
}
