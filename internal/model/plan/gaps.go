package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// Gap is a part of an object that a plan gives a value for, although a later plan will give another.
type Gap struct {
	Path  []string // an attribute, then names and positions
	Cause GapCause
}

// GapCause is why the value in a Gap does not hold.
type GapCause uint8

// The causes.
const (
	Varies      GapCause = iota + 1 // it differs in every plan
	Unwritten                       // it comes from a file that an early stage may write
	Placeholder                     // it is the one element that stands for any number of dynamic blocks
)

// Gaps has the gaps of each instance, data sources included.
type Gaps map[addr.Addr][]Gap

// WithGaps returns the change with some parts unknown.
func (c Change) WithGaps(gaps []Gap) *Change {
	for _, gap := range gaps {
		c.After, c.AfterUnknown = forget(c.After, c.AfterUnknown, gap.Path)
	}
	c.Gaps = gaps
	return &c
}

// forget makes one part unknown, in the form that the engine gives to such a part.
func forget(value, unknown json.RawMessage, path []string) (_, _ json.RawMessage) {
	if len(path) == 0 || Flagged(unknown) {
		return nil, json.RawMessage("true")
	}
	values, flags := Open(value), Open(unknown)
	inner, flag := forget(values.At(path[0]), flags.At(path[0]), path[1:])
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(values.Items) {
		for len(flags.Items) < len(values.Items) {
			flags.Items = append(flags.Items, json.RawMessage("false"))
		}
		values.Items[i], flags.Items[i] = inner, flag
		return encode(values.Items), encode(flags.Items)
	} else if values.Members == nil {
		return value, unknown
	}
	if flags.Members == nil {
		flags.Members = members{}
	}
	if values.Members[path[0]], flags.Members[path[0]] = inner, flag; inner == nil {
		delete(values.Members, path[0])
	}
	return encode(values.Members), encode(flags.Members)
}

// WithGaps returns the document with some parts of its changes unknown.
func (d Document) WithGaps(gaps Gaps) Document {
	d.Entries = list.Map(d.Entries, func(e Entry) Entry {
		if len(gaps[e.Addr]) == 0 || e.Deposed {
			return e
		}
		c, entry := e.WithGaps(gaps[e.Addr]), Open(e.json)
		change := entry.Open("change").Members
		change["after"], change["after_unknown"] = c.After, c.AfterUnknown
		entry.Members["change"] = encode(change)
		return Entry{c, encode(entry.Members)}
	})
	return d
}

// Differing returns the smallest parts of p's objects for which both plans know a value, and not the same one.
func (p *Plan) Differing(other *Plan) Gaps {
	found := Gaps{}
	note := func(a addr.Addr, one, two Part) {
		for _, path := range one.differing(two) {
			found[a] = append(found[a], Gap{path, Varies})
		}
	}
	for _, o := range p.Objects {
		// A read that is put off leaves its last result in the state.
		isRead := !o.Addr.Managed() && p.Change(o.Addr) == nil && other.Change(o.Addr) == nil
		if same := other.Object(o.Addr); isRead && same != nil {
			note(o.Addr, Part{Value: o.Values}, Part{Value: same.Values})
		}
	}
	for _, c := range p.Pending() {
		if same := other.Change(c.Addr); same != nil && !c.IsLeftOver() && !c.Removes() && !same.Removes() {
			note(c.Addr, c.Planned(), same.Planned())
		}
	}
	return found
}

func (p Part) differing(other Part) (paths [][]string) {
	if Flagged(p.Unknown) || Flagged(other.Unknown) || bytes.Equal(p.Value, other.Value) {
		return nil
	}
	members, items := p.Open()
	otherMembers, otherItems := other.Open()
	names := slices.Sorted(maps.Keys(members))
	// The elements of a set change places with their values, so those that both have are left out.
	items, otherItems = lacking(items, otherItems), lacking(otherItems, items)
	switch {
	case Open(p.Value).Members != nil && (len(p.Path) == 0 || slices.Equal(names, slices.Sorted(maps.Keys(otherMembers)))):
		for _, name := range names {
			paths = append(paths, members[name].differing(otherMembers[name])...)
		}
	case len(items) > 0 && len(items) == len(otherItems):
		for i, item := range items {
			paths = append(paths, item.differing(otherItems[i])...)
		}
	case len(p.Path) > 0:
		return [][]string{p.Path}
	}
	return paths
}

// lacking returns the items that others does not have.
func lacking(items, others []Part) []Part {
	has := list.Set(list.Map(others, func(item Part) string { return string(item.Value) }))
	return list.Filter(items, func(item Part) bool { return !has[string(item.Value)] })
}

// Touch reports whether an instance has a gap in an attribute.
func (g Gaps) Touch(a addr.Addr, attribute string) bool {
	return slices.ContainsFunc(g[a], func(gap Gap) bool { return gap.Path[0] == attribute })
}
