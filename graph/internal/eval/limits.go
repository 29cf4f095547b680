package eval

import (
	"errors"
	"regexp"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tfstage/graph/internal/value"
	"tfstage/internal/model/bug"
)

// Past one of these limits a question is left unanswered, and the stage goes by references.
const (
	maxSteps     = 20_000_000 // expressions evaluated for one question
	maxDepth     = 10_000     // expressions and references inside one another
	maxInstances = 200_000    // of one block in one module instance, and of modules in all
	maxElements  = 1_000_000  // in what one function is given or returns
	maxHeapMiB   = 256        // by which one evaluator's values may grow the heap

	// maxWastedSteps ends all questions once so many steps have gone into unanswered ones.
	maxWastedSteps = 2 * maxSteps
	// stepsBetweenHeapChecks is few enough that the heap cannot grow far in between.
	stepsBetweenHeapChecks = 4096
)

// Guard runs one question. Every use of an Evaluator and its values belongs
// inside it. The error is a *value.LimitError or a *bug.Error, and it has no effect on other questions.
func (ev *Evaluator) Guard(question func()) (err error) {
	if ev.wastedSteps > maxWastedSteps {
		return &value.LimitError{Most: maxWastedSteps, What: "steps spent on questions past other limits"}
	}
	ev.steps = 0
	defer func() {
		switch cause := recover().(type) {
		case nil:
			return
		case *value.LimitError:
			err = cause
		default:
			err = bug.Recovered(cause)
		}
		ev.wastedSteps += ev.steps
		// The caches hold placeholders for whatever was being worked out.
		ev.clearCaches()
	}()
	question()
	return nil
}

// spend counts work towards the current question's limits.
func (ev *Evaluator) spend(steps int) {
	before := ev.steps
	ev.steps += steps
	value.Limit(ev.steps, maxSteps, "evaluation steps")
	if before/stepsBetweenHeapChecks != ev.steps/stepsBetweenHeapChecks {
		ev.checkHeap()
	}
}

// spendOn counts the work of going through the elements of each value.
func (ev *Evaluator) spendOn(values ...value.Value) {
	for _, v := range values {
		size, _ := v.Size()
		ev.spend(size)
	}
}

func (ev *Evaluator) checkHeap() {
	// The slack keeps a heap just under the limit from being collected at every check.
	const slackMiB = 64
	if heapMiB()-ev.heapAtStartMiB <= maxHeapMiB+slackMiB {
		return
	}
	runtime.GC()
	value.Limit(heapMiB()-ev.heapAtStartMiB, maxHeapMiB, "MiB of values")
}

// heapMiB includes garbage that has not been collected yet.
func heapMiB() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64() >> 20)
}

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
		limitNumbersRead(name, arguments)
		expected := given + min(growth(name, arguments), maxElements)
		value.Limit(expected, maxElements, "elements in one value")
		ev.spend(given)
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
		count += 1 + len(textOf(v))/bytesPerElement + digitsCost(v)
		value.Limit(count, maxElements, "elements in one value")
		if lengthOf(v) > 0 {
			count = countElements(count, v.AsValueSlice()...)
		}
	}
	return count
}

// digitsCost is the work of writing a number out, which grows with the square of its length.
func digitsCost(v cty.Value) int {
	if !present(v) || v.Type() != cty.Number {
		return 0
	}
	words := v.AsBigFloat().MantExp(nil) / 64
	return min(words*words, maxElements/100)
}

// limitNumbersRead covers the functions that make numbers of text by themselves.
func limitNumbersRead(name string, arguments []cty.Value) {
	switch name {
	case "tonumber":
		value.LimitNumeral(textOf(arguments[0]))
	case "parseint":
		value.LimitDigits(len(textOf(arguments[0])))
	case "jsondecode", "yamldecode":
		document := textOf(arguments[0])
		for digits := range strings.FieldsFuncSeq(document, func(r rune) bool { return r < '0' || r > '9' }) {
			value.LimitDigits(len(digits))
		}
		if name == "yamldecode" {
			for _, key := range yamlNumberKey.FindAllStringSubmatch(document, -1) {
				value.LimitNumeral(key[1])
			}
		}
	case "format", "formatlist":
		for _, verb := range formatVerbs(arguments) {
			if strings.ContainsAny(verb.letter, "bdoxXeEfgG") {
				value.LimitNumerals(verb.argument, cty.Number)
				value.LimitNumerals(verb.argument, cty.List(cty.Number))
			}
		}
	}
}

// yamlNumberKey finds the keys that yamldecode reads as numbers, and then writes out in full.
var yamlNumberKey = regexp.MustCompile(`(?m)(?:^|[\s{,])([-+]?[\d.]+[eE][-+]?\d+)\s*:`)

// growth returns about how many elements a function can add to those that it is given.
func growth(name string, arguments []cty.Value) int {
	text := func(i int) string { return textOf(arguments[i]) }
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
		elements = numberOf(arguments[0]) * float64(strings.Count(text(1), "\n")+1) / bytesPerElement
	case "format", "formatlist":
		elements = formatGrowth(name, arguments)
	}
	return int(min(max(elements, 0), maxElements))
}

// formatVerb is one verb of a format, such as %5.2f, with the argument that it prints.
type formatVerb struct {
	letter   string
	padding  float64
	argument cty.Value
}

var verbSyntax = regexp.MustCompile(`%%|%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z])`)

// formatVerbs leaves out a verb that has no argument, which the function rejects.
func formatVerbs(arguments []cty.Value) (verbs []formatVerb) {
	next := 1
	for _, match := range verbSyntax.FindAllStringSubmatch(textOf(arguments[0]), maxElements) {
		if match[0] == "%%" {
			continue
		}
		if position, err := strconv.Atoi(match[3]); err == nil {
			next = position
		}
		width, _ := strconv.ParseFloat(match[1], 64) // zero if there is none
		precision, _ := strconv.ParseFloat(match[2], 64)
		if next < len(arguments) {
			verbs = append(verbs, formatVerb{match[4], width + precision, arguments[next]})
			next++
		}
	}
	return verbs
}

func formatGrowth(name string, arguments []cty.Value) float64 {
	rows := 1
	if name == "formatlist" {
		for _, argument := range arguments {
			rows = max(rows, lengthOf(argument))
		}
	}
	inEachRow, inAll := float64(len(textOf(arguments[0])))/bytesPerElement, 0.0
	for _, verb := range formatVerbs(arguments) {
		inEachRow += verb.padding / bytesPerElement
		if size := float64(countElements(0, verb.argument)); lengthOf(verb.argument) == rows {
			inAll += size
		} else {
			inEachRow += size
		}
		if inEachRow+inAll > maxElements {
			break // counting takes time too
		}
	}
	return float64(rows)*inEachRow + inAll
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
