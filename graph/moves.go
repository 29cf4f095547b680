package graph

import (
	"regexp"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Move is a change of address that a plan makes by itself.
type Move struct{ From, To string }

// BlockedMoves returns the pending moves of the objects in a state that no ordinary stage can
// make, because one end cannot be planned. Each starts from the address that the state holds.
func (v *View) BlockedMoves(state *plan.Plan) []Move {
	ends := map[addr.Addr]addr.Addr{}
	var moving []addr.Addr
	for _, c := range v.MovesBehind(state) {
		ends[c.MovedFrom], moving = c.Addr, append(moving, c.MovedFrom)
	}
	var moves []Move
	for _, from := range addr.Sorted(moving) {
		move := Move{from.String(), ends[from].String()}
		if movesWhole(state, from.Block(), ends[from].Block(), ends) {
			move = Move{from.Block().String(), ends[from].Block().String()}
		}
		moves = append(moves, move)
	}
	return slices.Compact(moves)
}

// MovesBehind is BlockedMoves as a change for each instance.
func (v *View) MovesBehind(state *plan.Plan) (moves []*plan.Change) {
	statements := v.moveStatements()
	for _, o := range state.Objects {
		end := v.destination(statements, o.Addr)
		if o.Addr.Managed() && end != o.Addr && state.Object(end) == nil && (v.Behind(end) || v.Behind(o.Addr)) {
			moves = append(moves, &plan.Change{Addr: end, MovedFrom: o.Addr})
		}
	}
	return moves
}

// movesWhole reports whether every instance of a block keeps its key and goes to a block that is empty.
func movesWhole(state *plan.Plan, from, to addr.Addr, ends map[addr.Addr]addr.Addr) bool {
	occupied := slices.ContainsFunc(state.ObjectsOf(to.Module.Path(), to.Name), func(o *plan.Object) bool { return o.Addr.Block() == to })
	return !occupied && !slices.ContainsFunc(state.ObjectsOf(from.Module.Path(), from.Name), func(o *plan.Object) bool {
		return o.Addr.Block() == from && ends[o.Addr] != addr.Addr{Module: to.Module, Name: to.Name, Key: o.Addr.Key}
	})
}

// moveStatement is a moved block. It holds in every instance of the module at path.
type moveStatement struct {
	path     string
	from, to addr.Addr
}

func (g *Graph) moveStatements() []moveStatement {
	var statements []moveStatement
	for _, path := range g.deps.Paths() {
		if !g.deps.Mentions(path, movedBlock) {
			continue
		}
		for _, b := range g.deps.Module(path).Blocks {
			if b.Kind != config.Moved || b.Meta["from"] == nil || b.Meta["to"] == nil {
				continue
			}
			from, fromErr := addr.Parse(config.Dotted(b.Meta["from"].Syntax))
			to, toErr := addr.Parse(config.Dotted(b.Meta["to"].Syntax))
			if fromErr == nil && toErr == nil {
				statements = append(statements, moveStatement{path, from, to})
			}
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
	depth := len(unkeyed(Node{Path: m.path}).Module.Steps())
	from, to := m.from.Module.Steps(), m.to.Module.Steps()
	if len(steps) < depth+len(from) || addr.ModuleOf(steps[:depth]).Path() != m.path {
		return a, false
	}
	outer, named, inner := steps[:depth], steps[depth:depth+len(from)], steps[depth+len(from):]
	// With no key at either end, a statement is about every instance, and each keeps its key.
	if m.from.Name == "" && len(from) > 0 && len(to) > 0 && from[len(from)-1].Key == addr.NoKey && to[len(to)-1].Key == addr.NoKey {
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

// MoveInto returns the pending move that ends in a block.
func (v *View) MoveInto(block addr.Addr) Move {
	var module addr.Module
	for _, step := range append(block.Module.Steps(), addr.Step{}) {
		for _, b := range v.deps.Module(module.Path()).Blocks {
			if b.Kind != config.Moved || b.Meta["from"] == nil || b.Meta["to"] == nil {
				continue
			}
			move := Move{addr.Join(module.String(), config.Dotted(b.Meta["from"].Syntax)), addr.Join(module.String(), config.Dotted(b.Meta["to"].Syntax))}
			if to, err := addr.Parse(move.To); err == nil && to.Block().Contains(block) {
				return move
			}
		}
		module = module.Child(step.Name, step.Key)
	}
	// Without a moved block, the move comes of adding or removing count.
	if b := v.deps.Block(NodeOf(block)); b != nil && b.Meta["count"] == nil {
		return Move{block.String() + "[0]", block.String()}
	}
	return Move{block.String(), block.String() + "[0]"}
}
