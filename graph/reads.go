package graph

import (
	"maps"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// These questions are about values that are known too early: the engine reads a
// data source at plan time unless it names a pending resource directly.

// PendingInputs returns the pending resources that n's arguments refer to, through
// locals, variables, outputs and data sources. With a line, only arguments on that line count.
func (v *View) PendingInputs(n Node, line int) []record.Prerequisite {
	b := v.deps.Block(n)
	if b == nil {
		return nil
	}
	walk := &referenceWalk{view: v, seen: map[Node]bool{n: true}}
	walk.exprs(n, exprsOn(b, line), nil)
	return walk.found
}

// exprsOn returns the expressions that a plan evaluates on one line of a block, or with 0 on any.
func exprsOn(b *config.Block, line int) []*config.Expr {
	all := present(slices.Concat(b.Exprs(), b.Checks, []*config.Expr{b.Repetition()}))
	return list.Filter(all, func(e *config.Expr) bool { return line <= 0 || config.Spans(e.Range, line) })
}

// use is an attribute of a managed resource. An empty attribute is all of them.
type use struct {
	node      Node
	attribute string
}

// uses returns the attributes that n's arguments are built on, with no managed resource in between.
// A data source passes on what it was given, since modules often read a resource back before they use it.
func (g *Graph) uses(n Node) map[use]bool {
	type visit struct {
		use
		reader string // the type of the nearest data source on the way
	}
	follow := func(path, reader string, exprs ...*config.Expr) (next []visit) {
		for _, ref := range slices.Concat(list.Map(exprs, (*config.Expr).Refs)...) {
			if edge, ok := g.deps.Follow(path, ref); ok {
				next = append(next, visit{use{edge.To, ref.Attr}, reader})
			}
		}
		return next
	}
	found := map[use]bool{}
	if start := g.deps.Block(n); start != nil {
		deps.Walk(follow(n.Path, "", start.Inputs()...), func(at visit) []visit {
			switch b := g.deps.Block(at.node); {
			case b == nil:
			case b.Managed() && at.node.Type() == at.reader:
				found[use{at.node, ""}] = true // whatever it was looked up by, the lookup has all of it
			case b.Managed():
				found[at.use] = true
			case b.Kind == config.Variable:
				return follow(deps.CallOf(at.node.Path).Path, at.reader, g.deps.Argument(at.node))
			case b.Kind == config.Resource:
				return follow(at.node.Path, at.node.Type(), b.Inputs()...)
			default:
				return follow(at.node.Path, at.reader, b.Exprs()...)
			}
			return nil
		})
	}
	return found
}

// BuiltAlongside returns the resources that a data source on a prerequisite's path may be
// looking for: those that are built on the same attribute of the prerequisite as it is.
func (v *View) BuiltAlongside(prerequisite record.Prerequisite) (siblings []Node) {
	parent := NodeOf(prerequisite.Addr)
	for _, hop := range prerequisite.Path {
		var data addr.Addr
		if hop.Kind != record.DataSource || data.UnmarshalText([]byte(hop.Name)) != nil {
			continue
		}
		read, needsRead := v.uses(NodeOf(data)), v.DependingOn([]Node{NodeOf(data)})
		if prerequisite.Attribute != "" {
			maps.DeleteFunc(read, func(u use, _ bool) bool {
				return u.attribute != "" && u.attribute != prerequisite.Attribute
			})
		}
		for _, n := range v.Dependents(parent) {
			shares := func(u use) bool {
				same := u.attribute == prerequisite.Attribute || u.attribute == ""
				isRead := read[use{parent, ""}] || read[use{parent, prerequisite.Attribute}]
				return u.node == parent && (read[u] || same && isRead)
			}
			if !needsRead(n) && slices.ContainsFunc(slices.Collect(maps.Keys(v.uses(n))), shares) {
				siblings = append(siblings, n)
			}
		}
	}
	return siblings
}

// ReadsOutside reports whether some blocks depend on a lookup or a file, which a command may change.
func (g *Graph) ReadsOutside(nodes []Node) bool {
	return slices.ContainsFunc(append(g.deps.Needs(nodes...), nodes...), func(n Node) bool {
		b := g.deps.Block(n)
		if b == nil {
			return false
		}
		isRead := b.Kind == config.Resource && !b.Managed()
		exprs := b.Inputs()
		if b.Kind == config.Variable {
			exprs = append(exprs, g.deps.Argument(n))
		}
		return isRead || slices.ContainsFunc(present(exprs), (*config.Expr).ReadsFiles)
	})
}
