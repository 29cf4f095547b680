package value

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// Entry is an element that a collection may have. Its key need not be known.
type Entry struct {
	Item
	Sure bool // the collection has it, unless an equal key takes its place
}

// WithEntries returns a collection of unknown size that has no other elements than those listed.
func (v Value) WithEntries(lister func() ([]Entry, bool)) Value {
	if v.kind == Many {
		v.parts = new(*v.parts)
		v.parts.entries = lister
	}
	return v
}

// Entries returns all that v may hold, without v's own waits. It fails if those cannot be listed.
func (v Value) Entries() (entries []Entry, listed bool) {
	if items, sized := v.Items(); sized {
		return list.Map(items, func(item Item) Entry { return Entry{item, true} }), true
	}
	switch {
	case v.kind == Many && v.parts.entries != nil:
		entries, listed = v.parts.entries()
		for i := 0; i < len(entries) && v.IsSet(); i++ {
			entries[i].Key = entries[i].Value()
		}
	case v.kind == OneOf:
		for _, alternative := range v.members() {
			more, known := alternative.Entries()
			if !known {
				return nil, false
			}
			for _, entry := range more {
				element := func() Value { return entry.Value().Revealing(alternative) }
				entries = append(entries, Entry{Item: Item{entry.Key.Revealing(alternative), element}})
			}
		}
		listed = true
	}
	return entries, listed
}

func mappedEntries(lister func() ([]Entry, bool), change func(Value) Value) func() ([]Entry, bool) {
	if lister == nil {
		return nil
	}
	return func() ([]Entry, bool) {
		entries, listed := lister()
		for i, entry := range entries {
			entries[i].Value = func() Value { return change(entry.Value()) }
		}
		return entries, listed
	}
}

// Alternatives returns each value that v may turn out to be.
func (v Value) Alternatives() []Value {
	if v.kind == OneOf {
		return v.members()
	}
	return []Value{v.Bare()}
}

// Either is NewOneOf with the marks of every alternative, so that no secret among them passes for none.
func Either(alternatives []Value) Value {
	v := NewOneOf(alternatives...)
	for _, alternative := range alternatives {
		v = v.Marked(alternative.marks)
	}
	return v
}

// Name is a reference that gives a value in one module instance.
type Name struct {
	Module addr.Module
	Text   string
}

// Named returns v with the reference that gives it, and so for its members.
// One that waits has none, since the engine cannot look into it.
func (v Value) Named(name Name) Value {
	if v.waits != nil || v.kind == Invalid {
		return v
	}
	v.name = &name
	if old := v.parts; v.kind == Object || v.kind == Sequence && old.order == Listed {
		v.parts = new(*old)
		v.parts.at = func(i int) Value {
			if old.names != nil {
				return old.at(i).Named(name.attribute(old.names[i]))
			}
			return old.at(i).Named(Name{name.Module, name.Text + "[" + strconv.Itoa(i) + "]"})
		}
		if old.other != nil {
			v.parts.other = func(member string) Value { return old.other(member).Named(name.attribute(member)) }
		}
	}
	return v
}

// Member returns the reference to an element or an instance.
func (n Name) Member(key cty.Value) Name {
	return Name{n.Module, n.Text + "[" + string(hclwrite.TokensForValue(key).Bytes()) + "]"}
}

// attribute uses a dot where it can, since the engine takes nothing else after a resource.
func (n Name) attribute(name string) Name {
	if hclsyntax.ValidIdentifier(name) {
		return Name{n.Module, n.Text + "." + name}
	}
	return n.Member(cty.StringVal(name))
}

// NameIn returns the reference that gives v in a module instance, or nothing.
func (v Value) NameIn(module addr.Module) string {
	if v.name == nil || v.name.Module != module {
		return ""
	}
	return v.name.Text
}

// Listed reports whether v is surely a list or a tuple.
func (v Value) Listed() bool {
	return slices.Contains([]Kind{Sequence, Many}, v.kind) && v.parts.order == Listed
}
