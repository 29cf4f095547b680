package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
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

// uses returns the attributes of a resource that n's arguments are built on, with no managed resource in between.
// An empty name is all of them. A data source passes on what it was given, since modules often read a resource back.
func (g *Graph) uses(n, resource Node) (attributes []string) {
	type visit struct {
		node      Node
		attribute string
		reader    string // the type of the nearest data source on the way
	}
	follow := func(path, reader string, exprs ...*config.Expr) (next []visit) {
		for _, ref := range slices.Concat(list.Map(exprs, (*config.Expr).Refs)...) {
			if edge, ok := g.deps.Follow(path, ref); ok {
				next = append(next, visit{edge.To, ref.Attr, reader})
			}
		}
		return next
	}
	if start := g.deps.Block(n); start != nil {
		deps.Walk(follow(n.Path, "", start.Inputs()...), func(at visit) []visit {
			switch b := g.deps.Block(at.node); {
			case b == nil || b.Managed() && at.node != resource:
			case b.Managed() && at.node.Type() == at.reader:
				attributes = append(attributes, "") // whatever it was looked up by, the lookup has all of it
			case b.Managed():
				attributes = append(attributes, at.attribute)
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
	return attributes
}

// BuiltAlongside returns the resources that a data source on a prerequisite's path may be
// looking for: those that are built on the same attribute of the prerequisite as it is.
func (v *View) BuiltAlongside(prerequisite record.Prerequisite) (siblings []Node) {
	parent := NodeOf(prerequisite.Addr)
	isWaitedFor := func(attribute string) bool { return attribute == "" || attribute == prerequisite.Attribute }
	for _, data := range list.Map(prerequisite.Reads(), NodeOf) {
		read, needsRead := v.uses(data, parent), v.DependingOn([]Node{data})
		isShared := func(attribute string) bool {
			if prerequisite.Attribute == "" {
				return slices.Contains(read, attribute)
			}
			return isWaitedFor(attribute) && slices.ContainsFunc(read, isWaitedFor)
		}
		for _, n := range v.Dependents(parent) {
			if !needsRead(n) && slices.ContainsFunc(v.uses(n, parent), isShared) {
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
