package graph

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Trace returns the blockers of a kind, among blocks for which the engine has reported an unknown value.
func (v *View) Trace(kind record.BlockerKind, nodes []Node) []record.Blocker {
	return v.trace(nodes, record.Blocker{Kind: kind}, true)
}

// TraceInstance returns a blocker if an argument of an instance is unknown, or the number of its dynamic blocks.
func (v *View) TraceInstance(kind record.BlockerKind, a addr.Addr, argument string) []record.Blocker {
	return v.trace([]Node{NodeOf(a)}, record.Blocker{Kind: kind, Addr: a, Argument: argument}, false)
}

// trace answers a question for the nodes that failed. If the engine is sure of
// an unknown value and none is found by value, the answer is by reference. So it
// is for a node whose question cannot be answered by value.
func (v *View) trace(nodes []Node, like record.Blocker, engineIsSure bool) []record.Blocker {
	var found, outlines []record.Blocker
	for _, n := range nodes {
		b := v.deps.Block(n)
		if b == nil || !v.blocked.Has(n) && engineIsSure {
			continue
		}
		q := questionFor(b, like)
		if len(q.exprs) == 0 {
			continue
		}
		outline := q.blockerAt(n)
		outline.Addr = v.label(n, unkeyed(n).Module)
		outlines = append(outlines, outline)
		traced, answered := v.byValue(outline, q)
		if !answered {
			traced = []record.Blocker{v.Widen(outline, ByReference)}
		}
		if answered || engineIsSure || len(traced[0].Prerequisites) > 0 {
			found = append(found, traced...)
		}
	}
	switch {
	case !engineIsSure || slices.ContainsFunc(found, func(b record.Blocker) bool { return b.Flaw != nil }):
		return found
	case len(found) == 0 || !v.basis.CoversAll():
		found = outlines
	}
	for i, b := range found {
		if len(b.Prerequisites) == 0 {
			found[i] = v.Widen(b, ByReference)
		}
	}
	return found
}

func (v *View) byValue(outline record.Blocker, q question) (found []record.Blocker, answered bool) {
	answered = v.ask(func() {
		for _, scope := range v.ev.Scopes(outline.Block.Module.Path()) {
			b := outline
			b.Addr = v.label(NodeOf(b.Block), scope.Addr)
			waits := q.ask(scope, &b)
			unsure := b.Expected && !scope.Addr.Exact()
			if unsure {
				waits = waits.AtMost(record.Likely)
			}
			blocked := waitFor(&b, waits) || b.Flaw != nil
			// A module whose keys cannot be told may have no instance, and then no flaw.
			if blocked && (!unsure || b.Flaw == nil) {
				found = append(found, b)
			}
		}
		found = v.shownBlockers(found)
	})
	if !answered {
		return nil, false
	}
	return found, true
}

// label returns the address that users know a block by: for an import, that of its resource.
func (v *View) label(n Node, module addr.Module) addr.Addr {
	if to, ok := v.deps.Imported(n); ok {
		return unkeyed(to)
	}
	return addr.Addr{Module: module, Name: n.Name}
}
