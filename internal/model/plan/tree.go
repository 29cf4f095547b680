package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"tfstage/internal/model/list"
)

// Tree is one level of a JSON value: the members of an object or the items of an array.
type Tree struct {
	Members map[string]json.RawMessage // nil unless an object
	Items   []json.RawMessage          // nil unless an array
}

// Open decodes the outermost level of raw. A scalar gives an empty Tree.
func Open(raw json.RawMessage) Tree {
	var t Tree
	// raw was cut from a document that parsed, so these cannot fail.
	if len(raw) > 0 && raw[0] == '{' {
		_ = json.Unmarshal(raw, &t.Members)
	} else if len(raw) > 0 && raw[0] == '[' {
		_ = json.Unmarshal(raw, &t.Items)
	}
	return t
}

// At returns the member or the item that step names, or nil.
func (t Tree) At(step string) json.RawMessage {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(t.Items) {
		return t.Items[i]
	}
	return t.Members[step]
}

// Open opens the member or the item that step names.
func (t Tree) Open(step string) Tree { return Open(t.At(step)) }

// parts returns the members or the items.
func (t Tree) parts() []json.RawMessage { return slices.AppendSeq(t.Items, maps.Values(t.Members)) }

// encode returns strings and parts of a document that parsed as JSON again. Only a bug can make that fail.
func encode[T string | []Action | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Flagged reports whether a node of after_unknown or after_sensitive is set.
func Flagged(raw json.RawMessage) bool { return string(raw) == "true" }

// Strings returns every string in raw, at any depth.
func Strings(raw json.RawMessage) []string {
	var text string
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		return []string{text}
	}
	return list.FlatMap(Open(raw).parts(), Strings)
}

// Alters reports whether c changes the attribute at path, or may.
func (c *Change) Alters(path []string) bool {
	before, after, unknown := c.Before, c.After, c.AfterUnknown
	for _, step := range path {
		if Flagged(unknown) {
			return true
		}
		before, after, unknown = Open(before).At(step), Open(after).At(step), Open(unknown).At(step)
	}
	return AnyFlagged(unknown) || string(before) != string(after)
}

// AnyFlagged reports whether a node of after_unknown or after_sensitive is set, or one inside it.
func AnyFlagged(raw json.RawMessage) bool {
	return Flagged(raw) || slices.ContainsFunc(Open(raw).parts(), AnyFlagged)
}

// WithText returns the change with a text as the known value of one attribute.
func (c Change) WithText(attribute, text string) *Change {
	values, flags := map[string]json.RawMessage{}, Open(c.AfterUnknown).Members
	maps.Copy(values, Open(c.After).Members)
	values[attribute] = encode(text)
	delete(flags, attribute)
	c.After, c.AfterUnknown = encode(values), encode(flags)
	return &c
}

// WithUnknown returns the change with some more of its attributes unknown.
func (c Change) WithUnknown(attributes []string) *Change {
	flags := map[string]json.RawMessage{}
	maps.Copy(flags, Open(c.AfterUnknown).Members)
	for _, name := range attributes {
		flags[name] = json.RawMessage("true")
	}
	c.AfterUnknown = encode(flags)
	return &c
}
