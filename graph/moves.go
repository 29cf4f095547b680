package graph

import (
	"regexp"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// BlockedMoves returns the pending moves of the objects in a state that no ordinary stage can
// make, because one end cannot be planned.
func (v *View) BlockedMoves(state *plan.Plan) (moves []*plan.Change) {
	statements := v.moveStatements()
	for _, o := range state.Objects {
		end := v.destination(statements, o.Addr)
		if o.Addr.Managed() && end != o.Addr && state.Object(end) == nil && (v.Blocked(end) || v.Blocked(o.Addr)) {
			moves = append(moves, &plan.Change{Addr: end, MovedFrom: o.Addr})
		}
	}
	return moves
}

// moveStatement is a moved block. It holds in every instance of the module at path.
type moveStatement struct {
	path     string
	from, to addr.Addr
}

func (g *Graph) moveStatements() (statements []moveStatement) {
	for n, b := range g.deps.Blocks(movedBlock) {
		if b.Kind != config.Moved || b.Meta["from"] == nil || b.Meta["to"] == nil {
			continue
		}
		from, fromErr := addr.Parse(config.Dotted(b.Meta["from"].Syntax))
		to, toErr := addr.Parse(config.Dotted(b.Meta["to"].Syntax))
		if fromErr == nil && toErr == nil {
			statements = append(statements, moveStatement{n.Path, from, to})
		}
	}
	return statements
}

var movedBlock = regexp.MustCompile(`\bmoved\b`)

// destination follows moved blocks from an address, and then the move that comes of adding or removing count.
func (g *Graph) destination(statements []moveStatement, a addr.Addr) addr.Addr {
	keyChosen := false
	for range statements {
		start := a
		for _, statement := range statements {
			if next, moved := statement.apply(a); moved {
				keyChosen = keyChosen || next.Key != a.Key
				a = next
			}
		}
		if a == start {
			break
		}
	}
	switch b := g.deps.Block(NodeOf(a)); {
	case b == nil || keyChosen:
	case a.Key == addr.NoKey && b.Meta["count"] != nil:
		a.Key = addr.Index(0)
	case a.Key == addr.Index(0) && b.Meta["count"] == nil && b.Meta["for_each"] == nil:
		a.Key = addr.NoKey
	}
	return a
}

// apply returns where the statement takes an instance, if it is about that instance.
func (m moveStatement) apply(a addr.Addr) (addr.Addr, bool) {
	steps := a.Module.Steps()
	depth := len(Node{Path: m.path}.Addr().Module.Steps())
	from, to := m.from.Module.Steps(), m.to.Module.Steps()
	if len(steps) < depth+len(from) || addr.ModuleOf(steps[:depth]).Path() != m.path {
		return a, false
	}
	outer, named, inner := steps[:depth], steps[depth:depth+len(from)], steps[depth+len(from):]
	// With no key at either end, a statement is about every instance, and each keeps its key.
	if m.from.Name == "" && len(from) > 0 && len(to) > 0 &&
		from[len(from)-1].Key == addr.NoKey && to[len(to)-1].Key == addr.NoKey {
		from[len(from)-1].Key, to[len(to)-1].Key = named[len(named)-1].Key, named[len(named)-1].Key
	}
	if !slices.Equal(named, from) {
		return a, false
	}
	moved := addr.Addr{Module: addr.ModuleOf(slices.Concat(outer, to, inner)), Name: a.Name, Key: a.Key}
	if m.from.Name == "" {
		return moved, true
	}
	keyed := m.from.Key != addr.NoKey || m.to.Key != addr.NoKey
	moved.Name = m.to.Name
	if keyed {
		moved.Key = m.to.Key
	}
	return moved, len(inner) == 0 && a.Name == m.from.Name && (!keyed || a.Key == m.from.Key)
}
