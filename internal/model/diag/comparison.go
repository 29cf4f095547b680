package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// comparison is the two sides of a failed ==, which OpenTofu shows as a diff. Sensitive values are in clear.
type comparison struct {
	Before          json.RawMessage `json:"before"`
	After           json.RawMessage `json:"after"`
	BeforeSensitive json.RawMessage `json:"before_sensitive"`
	AfterSensitive  json.RawMessage `json:"after_sensitive"`
}

// lines returns the diff, or nothing if a side is missing.
func (c comparison) lines() []string {
	// One mark hides all, so that no mistake in matching marks to values can show a secret.
	if bytes.Contains(slices.Concat(c.BeforeSensitive, c.AfterSensitive), []byte("true")) {
		return []string{"(sensitive value)"}
	}
	var before, after ctyjson.SimpleJSONValue
	if before.UnmarshalJSON(c.Before) != nil || after.UnmarshalJSON(c.After) != nil {
		return nil
	}
	return changed(before.Value, after.Value)
}

func changed(before, after cty.Value) []string {
	switch from, to := before.Type(), after.Type(); {
	case from.IsObjectType() && to.IsObjectType():
		return enclosed("{", changedAttributes(before.AsValueMap(), after.AsValueMap()), "}")
	case from.IsTupleType() && to.IsTupleType():
		return enclosed("[", changedElements(before.AsValueSlice(), after.AsValueSlice()), "]")
	case from == cty.String && to == cty.String && strings.Contains(before.AsString()+after.AsString(), "\n"):
		return enclosed("<<-EOT", changedText(strings.Split(before.AsString(), "\n"), strings.Split(after.AsString(), "\n")), "EOT")
	}
	return joined(literal(before, "-"), " -> ", literal(after, "+"))
}

func changedAttributes(before, after map[string]cty.Value) (lines []string) {
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)))))
	width, same := widest(names), 0
	for _, name := range names {
		old, had := before[name]
		now, has := after[name]
		label := fmt.Sprintf("%-*s = ", width, name)
		switch {
		case !had:
			lines = append(lines, entry("+", label, literal(now, "+"), "")...)
		case !has:
			lines = append(lines, entry("-", label, literal(old, "-"), "")...)
		case old.RawEquals(now):
			same++
		default:
			lines = append(lines, entry("~", label, changed(old, now), "")...)
		}
	}
	return append(lines, hidden(same, "attribute")...)
}

// changedElements shows one unchanged element on each side of those that differ.
func changedElements(before, after []cty.Value) []string {
	head, tail := commonEnds(before, after, cty.Value.RawEquals)
	rest := len(before) - tail
	return slices.Concat(
		hidden(head-1, "element"), elements(" ", before[max(head-1, 0):head]),
		elements("-", before[head:rest]), elements("+", after[head:len(after)-tail]),
		elements(" ", before[rest:rest+min(tail, 1)]), hidden(tail-1, "element"))
}

func changedText(before, after []string) (lines []string) {
	head, tail := commonEnds(before, after, func(a, b string) bool { return a == b })
	add := func(mark string, part []string) {
		for _, line := range part {
			lines = append(lines, entry(mark, "", []string{line}, "")...)
		}
	}
	add(" ", before[:head])
	add("-", before[head:len(before)-tail])
	add("+", after[head:len(after)-tail])
	add(" ", before[len(before)-tail:])
	return lines
}

// commonEnds returns how many items two lists share at their starts, and then at their ends.
func commonEnds[T any](a, b []T, equal func(T, T) bool) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && equal(a[head], b[head]) {
		head++
	}
	for head+tail < shorter && equal(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return head, tail
}

// literal prints a whole value, with mark before each of its parts.
func literal(v cty.Value, mark string) []string {
	switch ty := v.Type(); {
	case v.IsNull():
		return []string{"null"}
	case ty == cty.String:
		return []string{strconv.Quote(v.AsString())}
	case ty == cty.Number:
		return []string{v.AsBigFloat().Text('f', -1)}
	case ty == cty.Bool:
		return []string{strconv.FormatBool(v.True())}
	case ty.IsTupleType():
		return enclosed("[", elements(mark, v.AsValueSlice()), "]")
	}
	var lines []string
	names := slices.Sorted(maps.Keys(v.AsValueMap()))
	width := widest(names)
	for _, name := range names {
		lines = append(lines, entry(mark, fmt.Sprintf("%-*s = ", width, name), literal(v.GetAttr(name), mark), "")...)
	}
	return enclosed("{", lines, "}")
}

func elements(mark string, values []cty.Value) (lines []string) {
	for _, v := range values {
		lines = append(lines, entry(mark, "", literal(v, mark), ",")...)
	}
	return lines
}

// entry indents a value as a part of another.
func entry(mark, label string, value []string, end string) []string {
	lines := []string{"  " + mark + " " + label + value[0]}
	for _, line := range value[1:] {
		lines = append(lines, "    "+line)
	}
	lines[len(lines)-1] += end
	return lines
}

func enclosed(opening string, lines []string, closing string) []string {
	if len(lines) == 0 {
		return []string{opening + closing}
	}
	return slices.Concat([]string{opening}, lines, []string{closing})
}

func joined(left []string, between string, right []string) []string {
	last := len(left) - 1
	return slices.Concat(left[:last], []string{left[last] + between + right[0]}, right[1:])
}

func hidden(count int, noun string) []string {
	if count < 1 {
		return nil
	}
	if count > 1 {
		noun += "s"
	}
	return []string{fmt.Sprintf("    # (%d unchanged %s hidden)", count, noun)}
}

func widest(names []string) (width int) {
	for _, name := range names {
		width = max(width, len(name))
	}
	return width
}
