package fill

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/value"
)

// unknown is an expression that no plan can tell, not even its type.
const unknown = "jsondecode(timestamp())"

// writer writes values as expressions on one line, as far as they are known. A secret is only referred to.
type writer struct {
	*filling
	secrets *secrets
	// retyped is set once a list may have been written for a set, and vague once an unknown for what the engine may know.
	retyped, vague bool
}

func (w *writer) write(v value.Value) string {
	if v.Marks().Has(value.Sensitive) {
		return "sensitive(" + w.unmarked(v) + ")"
	}
	return w.unmarked(v)
}

func (w *writer) unmarked(v value.Value) string {
	// A reference has the engine's own value, with its type and marks, and writes nothing down.
	if name := v.NameIn(w.place.Addr); name != "" && v.Waits() == nil && !v.Marks().Has(value.Ephemeral) {
		return name
	}
	if !w.clears(v.Waits()) {
		return unknown
	}
	if known, is := v.Cty(); is && v.Marks() == 0 {
		return constant(known)
	}
	items, sized := v.Items()
	switch {
	case v.Marks() != 0:
		if all := v.Scan(); all.Concrete && !all.Marks.Has(value.Ephemeral) && w.clears(all.Waits) {
			if reference, kept := w.secrets.add(all.Value); kept {
				w.retyped = w.retyped || !all.Value.Type().IsPrimitiveType() || !v.Marks().Has(value.Sensitive)
				return reference
			}
		}
	case v.Kind() == value.OneOf:
		return w.common(v.Alternatives())
	case sized && v.Kind() == value.Object:
		return object(len(items), func(i int) (cty.Value, string) {
			name, _ := items[i].Key.Cty()
			return name, w.write(items[i].Value())
		})
	case sized:
		elements := list(len(items), func(i int) string { return w.write(items[i].Value()) })
		if v.IsSet() {
			return "toset(" + elements + ")"
		}
		w.retyped = w.retyped || !v.Listed()
		return elements
	}
	w.vague = true
	return unknown
}

// common writes what all of the alternatives agree on.
func (w *writer) common(alternatives []value.Value) string {
	texts := make([]string, len(alternatives))
	members := map[string][]value.Value{}
	var names []string
	alike := true
	for i, alternative := range alternatives {
		texts[i] = w.write(alternative)
		items, sized := alternative.Items()
		alike = alike && sized && !alternative.Unkeyed() && alternative.Marks() == 0
		for j := 0; alike && j < len(items); j++ {
			name, _ := items[j].Key.Cty()
			if members[name.AsString()] = append(members[name.AsString()], items[j].Value()); i == 0 {
				names = append(names, name.AsString())
			}
		}
		alike = alike && len(items) == len(names) && len(members) == len(names)
	}
	if len(slices.Compact(texts)) == 1 {
		return texts[0]
	}
	if w.vague = true; !alike {
		return unknown
	}
	return object(len(names), func(i int) (cty.Value, string) {
		return cty.StringVal(names[i]), w.write(value.Either(members[names[i]]))
	})
}

func constant(v cty.Value) string {
	if v.IsNull() {
		return "null"
	}
	if !v.CanIterateElements() {
		return string(hclwrite.TokensForValue(v).Bytes())
	}
	var keys, elements []cty.Value
	for key, element := range v.Elements() {
		keys, elements = append(keys, key), append(elements, element)
	}
	members := func() string {
		return object(len(keys), func(i int) (cty.Value, string) { return keys[i], constant(elements[i]) })
	}
	items := func() string { return list(len(elements), func(i int) string { return constant(elements[i]) }) }
	switch ty := v.Type(); {
	case ty.IsObjectType():
		return members()
	case ty.IsMapType():
		return "tomap(" + members() + ")"
	case ty.IsSetType():
		return "toset(" + items() + ")"
	case ty.IsListType():
		return "tolist(" + items() + ")"
	}
	return items()
}

func quoted(text string) string { return constant(cty.StringVal(text)) }

func list(size int, element func(int) string) string { return "[" + joined(size, element) + "]" }

func object(size int, member func(int) (cty.Value, string)) string {
	return "{" + joined(size, func(i int) string {
		name, text := member(i)
		return constant(name) + " = " + text
	}) + "}"
}

func joined(size int, part func(int) string) string {
	parts := make([]string, size)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, ", ")
}
