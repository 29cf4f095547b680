package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"tfstage/internal/model/plan"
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
	if plan.AnyFlagged(c.BeforeSensitive) || plan.AnyFlagged(c.AfterSensitive) {
		return []string{"(sensitive value)"}
	}
	if c.Before == nil || c.After == nil {
		return nil
	}
	return strings.Split(changed(c.Before, c.After), "\n")
}

func changed(before, after json.RawMessage) string {
	from, to := plan.Open(before), plan.Open(after)
	switch {
	case from.Members != nil && to.Members != nil:
		return "{" + block(attributes(from, to, "+")) + "}"
	case from.Items != nil && to.Items != nil:
		return "[" + block(changedElements(from.Items, to.Items)) + "]"
	case before[0] == '"' && after[0] == '"':
		if old, now := plan.Strings(before)[0], plan.Strings(after)[0]; strings.Contains(old+now, "\n") {
			return "<<-EOT" + block(changedLines(strings.Split(old, "\n"), strings.Split(now, "\n"))) + "EOT"
		}
	}
	return literal(before, "-") + " -> " + literal(after, "+")
}

// literal prints a whole value, with mark before each of its parts.
func literal(value json.RawMessage, mark string) string {
	switch value[0] {
	case '"':
		return strconv.Quote(plan.Strings(value)[0])
	case '[':
		return "[" + block(elements(mark, plan.Open(value).Items)) + "]"
	case '{':
		return "{" + block(attributes(plan.Tree{}, plan.Open(value), mark)) + "}"
	}
	return string(value)
}

// attributes lists those that differ. added is the mark of one that only after has.
func attributes(before, after plan.Tree, added string) (text string) {
	names, width, same := plan.MemberNames(before, after), 0, 0
	for _, name := range names {
		width = max(width, len(name))
	}
	for _, name := range names {
		label := fmt.Sprintf("%-*s = ", width, name)
		switch old, now := before.At(name), after.At(name); {
		case old == nil:
			text += entry(added, label+literal(now, added))
		case now == nil:
			text += entry("-", label+literal(old, "-"))
		case bytes.Equal(old, now):
			same++
		default:
			text += entry("~", label+changed(old, now))
		}
	}
	return text + hidden(same, "attribute")
}

// changedElements shows one unchanged element on each side of those that differ.
func changedElements(before, after []json.RawMessage) string {
	head, removed, added, tail := parted(before, after)
	return hidden(len(head)-1, "element") + elements(" ", head[max(len(head)-1, 0):]) +
		elements("-", removed) + elements("+", added) +
		elements(" ", tail[:min(len(tail), 1)]) + hidden(len(tail)-1, "element")
}

func elements(mark string, values []json.RawMessage) (text string) {
	for _, value := range values {
		text += entry(mark, literal(value, mark)+",")
	}
	return text
}

func changedLines(before, after []string) string {
	marked := func(mark string, lines []string) (text string) {
		for _, line := range lines {
			text += entry(mark, line)
		}
		return text
	}
	head, removed, added, tail := parted(before, after)
	return marked(" ", head) + marked("-", removed) + marked("+", added) + marked(" ", tail)
}

// parted returns what two lists share at their starts and at their ends, and what each has in between.
func parted[T string | json.RawMessage](before, after []T) (head, removed, added, tail []T) {
	shorter, start, end := min(len(before), len(after)), 0, 0
	for start < shorter && string(before[start]) == string(after[start]) {
		start++
	}
	for start+end < shorter && string(before[len(before)-1-end]) == string(after[len(after)-1-end]) {
		end++
	}
	return before[:start], before[start : len(before)-end], after[start : len(after)-end], before[len(before)-end:]
}

// entry indents a value as a part of another.
func entry(mark, value string) string {
	return "  " + mark + " " + strings.ReplaceAll(value, "\n", "\n    ") + "\n"
}

// block starts entries on a line of their own, if there are any.
func block(entries string) string {
	if entries == "" {
		return ""
	}
	return "\n" + entries
}

func hidden(count int, noun string) string {
	if count < 1 {
		return ""
	}
	if count > 1 {
		noun += "s"
	}
	return fmt.Sprintf("    # (%d unchanged %s hidden)\n", count, noun)
}
