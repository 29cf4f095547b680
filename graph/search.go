package graph

import (
	"slices"
	"strconv"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Field returns the string at a path in a document, or nothing.
type Field func(path ...string) string

// Documents returns the pending instances that match accepts, of the resources
// that set one of arguments to an object or to YAML text.
func (v *View) Documents(arguments []string, match func(Field) bool) (shown []record.Prerequisite) {
	v.ask(func() {
		var found []record.Prerequisite
		for n, b := range v.deps.Blocks(nil) {
			for _, name := range arguments {
				if b.Args[name] == nil || !b.Managed() {
					continue
				}
				v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
					a := scope.Address(b, key)
					if match(fieldsOf(scope.Eval(b, key, b.Args[name]))) && slices.Contains(scope.Pending(b), a) {
						found = append(found, record.Prerequisite{Addr: a, Place: placeOf(b.Ranges[0])})
					}
				})
			}
		}
		shown = v.shownPrerequisites(found)
	})
	return shown
}

func fieldsOf(document value.Value) Field {
	if text, known := document.Cty(); known && text.Type() == cty.String {
		document = value.Compute([]value.Value{document}, yaml.YAMLDecodeFunc.Call)
	}
	return func(path ...string) string {
		field := document
		for _, name := range path {
			field = field.Attr(name)
		}
		text, _ := field.Text()
		return text
	}
}

// GivesSet reports whether the configuration is sure to give a set to a part of an instance.
// The path starts with an argument's name.
func (v *View) GivesSet(a addr.Addr, path []string) (isSet bool) {
	v.ask(func() {
		scope, b := v.ev.Find(a)
		if b == nil || b.Args[path[0]] == nil {
			return
		}
		given := scope.Eval(b, a.Key, b.Args[path[0]])
		for _, step := range path[1:] {
			member := given.Attr(step)
			if index, err := strconv.Atoi(step); err == nil && member.Kind() == value.Invalid {
				member = given.Index(value.Int(index))
			}
			given = member
		}
		isSet = given.IsSet()
	})
	return isSet
}
