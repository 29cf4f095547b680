package graph

import (
	"slices"
	"strings"

	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// UsersAmong returns, for each change that deletes or replaces, those of the objects that use a value of
// the old object. A reference alone is not enough: one to a module leads to all that is in the module.
func (v *View) UsersAmong(objects []*plan.Object, changes []*plan.Change) map[*plan.Change][]addr.Addr {
	byAddr, byValue := map[addr.Addr][]*plan.Change{}, map[string][]*plan.Change{}
	for _, c := range changes {
		if !c.Deposed {
			byAddr[c.Addr] = append(byAddr[c.Addr], c)
		}
		for _, name := range namesLost(c) {
			byValue[name] = append(byValue[name], c)
		}
	}
	users, keysWaitFor := map[*plan.Change][]addr.Addr{}, map[addr.Addr][]addr.Addr{}
	for _, o := range objects {
		used := list.FlatMap(wordsOf(o), func(word string) []*plan.Change { return byValue[word] })
		trace := func() {
			scope, b := v.ev.Find(o.Addr)
			if b == nil {
				return
			}
			waitedFor := takenFrom(scope.BodyWaits(b, o.Addr.Key))
			// A key that is not an old object's own name may still be made from one of its values.
			if _, named := o.Addr.Key.AsName(); named && len(used) == 0 {
				if _, asked := keysWaitFor[o.Addr.Block()]; !asked {
					keysWaitFor[o.Addr.Block()] = takenFrom(scope.Expand(b).Waits)
				}
				waitedFor = append(waitedFor, keysWaitFor[o.Addr.Block()]...)
			}
			used = append(used, list.FlatMap(waitedFor, func(a addr.Addr) []*plan.Change { return byAddr[a] })...)
		}
		// The answer bears on no decision, so a failure degrades none.
		if !v.HasFullPlan() || v.guard(trace) != nil {
			used = changes
		}
		for _, c := range used {
			users[c] = append(users[c], o.Addr)
		}
	}
	return users
}

// takenFrom returns the instances whose attributes go into a value.
func takenFrom(waits *value.Waits) (instances []addr.Addr) {
	for _, wait := range waits.List() {
		// These steps make a value unknown without putting anything into it.
		onlyDelayed := wait.Passes(record.DependsOn, record.Try, record.ReadCondition)
		if wait.Kind == value.Resource && wait.Name != "" && !onlyDelayed {
			instances = append(instances, wait.Addr)
		}
	}
	return instances
}

// namesLost returns the values by which others may name an old object.
// Its other values, such as a region, are not its own.
func namesLost(c *plan.Change) (names []string) {
	before := plan.Open(c.Before)
	for _, attribute := range append([]string{"id", "arn", "self_link"}, c.ForcedBy...) {
		if raw := before.At(attribute); len(raw) > 0 && raw[0] == '"' && c.Alters([]string{attribute}) {
			names = append(names, plan.Strings(raw)...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// wordsOf returns the strings of an object, whole and as they would stand in a policy or a script.
func wordsOf(o *plan.Object) (words []string) {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'\\,=[]{}", r) }
	for _, text := range append(plan.Strings(o.Values), o.Addr.String()) {
		words = append(words, text)
		for _, word := range strings.FieldsFunc(text, separates) {
			words = append(words, strings.TrimRight(word, "/:*"))
		}
	}
	return words
}
