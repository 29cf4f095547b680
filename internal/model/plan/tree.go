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

// Part is one place in a planned object, with its part of after_unknown.
type Part struct {
	Path           []string
	Value, Unknown json.RawMessage
}

// Planned returns all of the object that a change leads to.
func (c *Change) Planned() Part { return Part{nil, c.After, c.AfterUnknown} }

// Open returns what is one level inside p.
func (p Part) Open() (members map[string]Part, items []Part) {
	values, unknown := Open(p.Value), Open(p.Unknown)
	at := func(step string) Part {
		return Part{append(slices.Clip(p.Path), step), values.At(step), unknown.At(step)}
	}
	members = map[string]Part{}
	for _, name := range MemberNames(values, unknown) {
		members[name] = at(name)
	}
	for i := range values.Items {
		items = append(items, at(strconv.Itoa(i)))
	}
	return members, items
}

// At returns the member that a name stands for, which may be missing.
func (p Part) At(name string) Part {
	return Part{append(slices.Clip(p.Path), name), Open(p.Value).At(name), Open(p.Unknown).At(name)}
}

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
