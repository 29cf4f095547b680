package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Fact is one thing that a change knows of its object. Text may hold a secret.
type Fact struct{ Attribute, Text string }

// KnownFacts returns what c has settled of its object: each largest part that is
// known, and the shape of each part that is not. They are among Facts of any change that keeps them.
func (c *Change) KnownFacts() []Fact { return facts(c.After, c.AfterUnknown, false) }

// Facts returns what c has settled of its object, at every depth.
func (c *Change) Facts() []Fact { return facts(c.After, c.AfterUnknown, true) }

func facts(object, unknown json.RawMessage, everyDepth bool) []Fact {
	var found []Fact
	var visit func(attribute, path string, value, unknown json.RawMessage)
	visit = func(attribute, path string, value, unknown json.RawMessage) {
		if Flagged(unknown) {
			return
		}
		known := !AnyFlagged(unknown)
		if known {
			found = append(found, Fact{attribute, path + "=" + string(value)})
		}
		if known && !everyDepth {
			return
		}
		values, flags := Open(value), Open(unknown)
		names := MemberNames(values, flags)
		found = append(found, Fact{attribute, path + " has " + strconv.Itoa(len(values.Items)) + " " + strconv.Quote(strings.Join(names, "\x00"))})
		for name, member := range values.Members {
			visit(attribute, path+"."+strconv.Quote(name), member, flags.At(name))
		}
		// A set's order changes as its elements become known, so a fact has no position.
		for i, item := range values.Items {
			visit(attribute, path+"[]", item, flags.At(strconv.Itoa(i)))
		}
	}
	flags := Open(unknown)
	for name, member := range Open(object).Members {
		visit(name, name, member, flags.At(name))
	}
	return found
}

// MemberNames returns the names of the members of any of the trees, in order.
func MemberNames(trees ...Tree) []string {
	var names []string
	for _, tree := range trees {
		names = slices.AppendSeq(names, maps.Keys(tree.Members))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Attributes returns the names of the attributes that c sets or changes, in order.
func (c *Change) Attributes() []string {
	before, after, unknown := Open(c.Before), Open(c.After), Open(c.AfterUnknown)
	text := func(raw json.RawMessage) string { return cmp.Or(string(raw), "null") }
	return slices.DeleteFunc(append([]string{}, MemberNames(after, unknown)...), func(name string) bool {
		return !AnyFlagged(unknown.At(name)) && text(before.At(name)) == text(after.At(name))
	})
}

// Undoes reports whether the state that p starts from no longer holds what an
// applied change made, although no refresh found the object changed.
func (p *Plan) Undoes(applied *Change) bool {
	now := p.Change(applied.Addr)
	if now == nil || !now.Pending() || slices.Contains(p.Drifted, applied.Addr) {
		return false
	}
	if o := p.Object(applied.Addr); o == nil || o.Tainted {
		return true
	}
	stored := facts(now.Before, nil, true)
	lost := slices.ContainsFunc(applied.KnownFacts(), func(f Fact) bool { return !slices.Contains(stored, f) })
	// Some providers store other values than they planned, which must not bring a second replacement.
	return lost && now.Actions.Update()
}
