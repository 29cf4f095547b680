package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/value"
)

// These list what a collection of unknown size may hold, so that a trial plan gets all that can be worked out.

type entryList = func() []value.Entry

// certainly returns entries for values that are there, in that order.
func certainly(values ...value.Value) []value.Entry { return value.SequenceOf(values).Entries() }

// listOf returns a list of unknown size that waits for nothing itself.
func listOf(entries entryList) value.Value { return value.Value{}.WithEntries(value.Listed, entries) }

// kept returns the entries that may pass a test, in the positions that they then have.
func kept(entries []value.Entry, test func(value.Entry) (passes, known bool)) []value.Entry {
	return value.Renumbered(mayPass(entries, test))
}

// mayPass returns the entries that may pass a test. One is sure only if it is known to pass.
func mayPass(entries []value.Entry, test func(value.Entry) (passes, known bool)) (passing []value.Entry) {
	for _, entry := range entries {
		if passes, known := test(entry); passes || !known {
			entry.Sure = entry.Sure && known
			passing = append(passing, entry)
		}
	}
	return passing
}

// joined returns the entries of each of some collections in turn.
func (ev *Evaluator) joined(parts []value.Entry, entriesOf func(value.Value) []value.Entry) (all []value.Entry) {
	for _, part := range parts {
		collection := part.Value()
		entries := entriesOf(collection)
		ev.spend(len(entries))
		for _, entry := range entries {
			if !part.Placed() {
				entry.Position = value.Value{}
			}
			all = append(all, entry.Within(part).Revealing(collection))
		}
	}
	return value.Renumbered(all)
}

// overridden returns the entries of a map in which the last of equal keys counts.
// inOrder says that they are listed in the order in which they are put in.
func overridden(entries []value.Entry, inOrder bool) (left []value.Entry) {
	lastUnnamed, at := -1, map[string]int{}
	for i, entry := range entries {
		if _, named := entry.Name(); !named {
			lastUnnamed = i
		}
	}
	for i, entry := range entries {
		name, named := entry.Name()
		mayBeOverridden := i < lastUnnamed || !named && i < len(entries)-1 || !inOrder && lastUnnamed >= 0
		entry.Assumed = entry.Assumed || mayBeOverridden
		j, repeated := at[name]
		switch {
		case !named:
			left = append(left, entry)
		case !repeated:
			at[name], left = len(left), append(left, entry)
		case entry.Sure && inOrder:
			left[j] = entry
		default:
			sure := left[j].Sure || entry.Sure
			left[j] = entry.Within(left[j]).Holding(value.Either([]value.Value{left[j].Value(), entry.Value()}))
			left[j].Sure = sure
		}
	}
	return value.Unplaced(left)
}

// grouped returns the entries of a map that has a list of the values for each key.
func grouped(entries []value.Entry) (groups []value.Entry) {
	byName, unnamed := map[string][]value.Entry{}, false
	for _, entry := range entries {
		name, named := entry.Name()
		if unnamed = unnamed || !named; named {
			byName[name] = append(byName[name], entry)
		}
	}
	for i, group := range entries {
		name, named := group.Name()
		members := byName[name]
		if !named {
			groups = append(groups, group.Holding(listOf(func() []value.Entry {
				all := value.Unplaced(slices.Clone(entries))
				for j := range all {
					all[j].Sure = j == i
				}
				return all
			})))
			continue
		} else if members == nil {
			continue
		}
		delete(byName, name)
		for _, member := range members {
			group = group.Within(member)
		}
		inOrder := len(members) == 1 || !slices.ContainsFunc(members, func(e value.Entry) bool { return !e.Placed() })
		elements := listOf(func() []value.Entry { return value.Renumbered(members) })
		if group.Sure && inOrder {
			member := func(j int) value.Value { return members[j].Value() }
			elements = value.NewSequence(len(members), value.Listed, member)
		}
		group.Sure = slices.ContainsFunc(members, func(e value.Entry) bool { return e.Sure })
		group.Assumed = group.Assumed || unnamed
		groups = append(groups, group.Holding(elements))
	}
	return value.Unplaced(groups)
}

func (e *env) loopEntries(expr *hclsyntax.ForExpr, collection value.Value) (entries []value.Entry) {
	entries = collection.Entries()
	e.scope.ev.spend(len(entries))
	if expr.CondExpr != nil {
		entries = mayPass(entries, func(entry value.Entry) (bool, bool) {
			condition := e.iteration(expr, entry.Item).eval(expr.CondExpr)
			holds, known := truth(condition)
			// That an element is left out must not give a secret away.
			return holds, known && !condition.Marks().Private()
		})
	}
	for i, entry := range entries {
		inner := e.iteration(expr, entry.Item)
		if entries[i].Value = inner.later(expr.ValExpr); expr.KeyExpr != nil {
			entries[i].Key = inner.computedKey(expr.KeyExpr)
		}
	}
	switch {
	case expr.Group:
		return grouped(entries)
	case expr.KeyExpr != nil:
		return value.Unplaced(entries)
	case expr.CondExpr != nil:
		return value.Renumbered(entries)
	}
	return entries
}

// eachOf returns the entries of a collection with other values, in the same positions.
func eachOf(entries []value.Entry, change func(value.Entry) value.Value) []value.Entry {
	for i, entry := range entries {
		entries[i].Value = func() value.Value { return change(entry) }
	}
	return entries
}
