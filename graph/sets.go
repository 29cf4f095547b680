package graph

import (
	"strconv"

	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
)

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
