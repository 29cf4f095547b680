package eval

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// One call of a function can take all memory before any other limit is looked
// at. So its result is sized first, in elements; this much text counts as one.
const bytesPerElement = 32

// function returns a built-in function that keeps within the limits.
func (ev *Evaluator) function(name string) operation {
	return ev.bounded(name, caller(ev.functions[name]))
}

func (ev *Evaluator) bounded(name string, apply operation) operation {
	return func(arguments []cty.Value) (cty.Value, error) {
		given := countElements(0, arguments...)
		expected := given + min(growth(name, arguments), maxElements)
		limit(expected, maxElements, "elements in one value")
		result, err := apply(arguments)
		if swallowed := (function.PanicError{}); errors.As(err, &swallowed) {
			panic(swallowed.Value)
		}
		if err == nil {
			ev.spend(countElements(0, result))
		}
		return result, err
	}
}

// countElements adds the size of values to count. It stops at the limit, since
// a value that shares its parts can be far larger than the memory that it takes.
func countElements(count int, values ...cty.Value) int {
	for _, v := range values {
		count += 1 + len(textOf(v))/bytesPerElement
		limit(count, maxElements, "elements in one value")
		if lengthOf(v) > 0 {
			count = countElements(count, v.AsValueSlice()...)
		}
	}
	return count
}

var formatWidth = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d+))?`)

// growth returns about how many elements a function can add to those that it is given.
func growth(name string, arguments []cty.Value) int {
	text := func(i int) string {
		if i >= len(arguments) {
			return ""
		}
		return textOf(arguments[i])
	}
	elements := 1.0
	switch name {
	case "setproduct":
		for _, set := range arguments {
			elements *= float64(lengthOf(set))
		}
		elements *= float64(len(arguments) + 1)
	case "join":
		for _, list := range arguments {
			elements += float64(lengthOf(list)) * float64(len(text(0))) / bytesPerElement
		}
	case "split", "regexall":
		elements = float64(len(text(1)))
		if name == "split" {
			elements = float64(strings.Count(text(1), text(0)))
		}
	case "replace":
		matches := strings.Count(text(0), text(1))
		if strings.HasPrefix(text(1), "/") {
			matches = len(text(0))
		}
		elements = float64(matches) * float64(len(text(2))) / bytesPerElement
	case "indent":
		if len(arguments) > 0 {
			elements = numberOf(arguments[0]) * float64(strings.Count(text(1), "\n")+1) / bytesPerElement
		}
	case "format", "formatlist":
		elements = formatGrowth(text(0), arguments)
	}
	return int(min(max(elements, 0), maxElements))
}

func formatGrowth(format string, arguments []cty.Value) float64 {
	rows, longest := 1, 0
	for _, argument := range arguments[min(1, len(arguments)):] {
		rows = max(rows, lengthOf(argument))
		longest = max(longest, len(textOf(argument)))
	}
	bytes := float64(len(format))
	for _, verb := range formatWidth.FindAllStringSubmatch(format, -1) {
		width, _ := strconv.ParseFloat(verb[1], 64) // zero if there is none
		precision, _ := strconv.ParseFloat(verb[2], 64)
		bytes += width + precision + float64(longest)
	}
	return float64(rows) * bytes / bytesPerElement
}

func present(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

func textOf(v cty.Value) string {
	if present(v) && v.Type() == cty.String {
		return v.AsString()
	}
	return ""
}

func lengthOf(v cty.Value) int {
	if present(v) && v.CanIterateElements() {
		return v.LengthInt()
	}
	return 0
}

func numberOf(v cty.Value) float64 {
	if present(v) && v.Type() == cty.Number {
		number, _ := v.AsBigFloat().Float64()
		return number
	}
	number, _ := strconv.ParseFloat(textOf(v), 64) // the function rejects what is no number
	return number
}
