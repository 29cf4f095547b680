package graph

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// An edit of keys comes with the moves of one state. In any other, the plan then deletes objects and creates their twins.

// MovesToTwins returns a move for each object that the plan deletes, and creates again under another key.
// The old key has to be one that an edit has replaced. A key that the user has changed may well stand for another object.
func (v *View) MovesToTwins() (moves []Move) {
	for _, gone := range v.Values().Pending() {
		if !gone.Actions.Delete() || gone.IsLeftOver() {
			continue
		}
		n, o := NodeOf(gone.Addr), v.Values().Object(gone.Addr)
		created := list.Filter(v.Values().ChangesOf(n.Path, n.Name), func(c *plan.Change) bool { return c.Actions.Create() })
		waysTo := func(twins []*plan.Change) []Move {
			return list.Unique(list.Map(twins, func(c *plan.Change) Move { return outermostMove(gone.Addr, c.Addr) }))
		}
		ways := list.Filter(waysTo(created), v.hasOldKeyAsValue)
		if len(ways) == 0 {
			alike := list.Filter(created, func(c *plan.Change) bool { return c.IsIn(o) })
			ways = list.Filter(waysTo(alike), v.leavesComputedKey)
		}
		if len(ways) == 1 {
			moves = append(moves, ways[0])
		}
	}
	moves = list.Unique(moves)
	ends := map[addr.Addr]int{}
	for _, m := range moves {
		ends[m.From]++
		ends[m.To]++
	}
	return list.Filter(moves, func(m Move) bool { return ends[m.From] == 1 && ends[m.To] == 1 })
}

// MisledMoves returns the right move for each object that the plan takes to another's key.
// The moved blocks of one state do that in another, if both have the same ids under different keys.
func (v *View) MisledMoves() (moves []Move) {
	for _, c := range v.Values().Changes {
		if !c.Moves() || NodeOf(c.MovedFrom) != NodeOf(c.Addr) {
			continue
		}
		planned := outermostMove(c.MovedFrom, c.Addr)
		from, to := instanceOf(planned.From), instanceOf(planned.To)
		keys := v.keysWithValue(to, from.Key)
		if len(keys) > 0 && !slices.Contains(keys, to.Key) && v.leavesComputedKey(planned) {
			to.Key = keys[0]
			moves = append(moves, Move{from, to})
		}
	}
	return list.Unique(moves)
}

// outermostMove returns the move of the first module whose keys differ in two addresses, or else of the instance.
func outermostMove(from, to addr.Addr) Move {
	old, steps := from.Module.Steps(), to.Module.Steps()
	for i := range steps {
		if old[i] != steps[i] {
			return Move{addr.Addr{Module: addr.ModuleOf(old[:i+1])}, addr.Addr{Module: addr.ModuleOf(steps[:i+1])}}
		}
	}
	return Move{from, to}
}

// hasOldKeyAsValue reports whether a for_each gives the new key the old one, as when a set has become a map.
func (v *View) hasOldKeyAsValue(m Move) bool {
	from, to := instanceOf(m.From), instanceOf(m.To)
	return slices.Contains(v.keysWithValue(to, from.Key), to.Key)
}

// keysWithValue returns the keys to which the for_each of an instance's block gives an old key as their value.
func (v *View) keysWithValue(instance addr.Addr, old addr.Key) (keys []addr.Key) {
	v.ask(func() {
		scope, b := v.ev.Find(instance)
		if b == nil || b.Meta["for_each"] == nil {
			return
		}
		items, _ := scope.Eval(nil, addr.NoKey, b.Meta["for_each"]).Items()
		for _, item := range items {
			key, _ := item.Key.Cty()
			if text, known := item.Value().Convert(cty.String, nil).Text(); known && addr.Name(text) == old {
				keys = append(keys, config.KeyOf(key))
			}
		}
	})
	return keys
}

// leavesComputedKey reports whether an old key has a value that a provider has chosen for an object which stays.
func (v *View) leavesComputedKey(m Move) bool {
	from := instanceOf(m.From)
	key, _ := from.Key.AsName()
	isInKey := func(text string) bool { return len(text) >= shortestID && strings.Contains(key, text) }
	for _, n := range list.Filter(v.deps.Needs(NodeOf(from)), v.managed) {
		for _, c := range v.Values().ChangesOf(n.Path, n.Name) {
			for name, value := range plan.Open(c.Before).Members {
				if !c.Destroys() && v.deps.Block(n).Args[name] == nil && slices.ContainsFunc(plan.Strings(value), isInKey) {
					return true
				}
			}
		}
	}
	return false
}

// shortestID keeps a short value from being found in a key by chance.
const shortestID = 4

// instanceOf returns a module's address as an instance of its call, and any other as it is.
func instanceOf(a addr.Addr) addr.Addr {
	if steps := a.Module.Steps(); a.Name == "" {
		last := steps[len(steps)-1]
		return addr.Addr{Module: addr.ModuleOf(steps[:len(steps)-1]), Name: "module." + last.Name, Key: last.Key}
	}
	return a
}

// Chained returns a move that can stand beside the root module's own. The engine takes only one
// for each new address, so where another state's leads there already, this one goes to its start.
func (g *Graph) Chained(m Move) Move {
	statements := g.moveStatements()
	for range statements {
		for _, statement := range statements {
			if statement.path == "" && statement.to == m.To {
				m.To = statement.from
			}
		}
	}
	return m
}

// Source returns the text of a file, or nil if there is none.
func (g *Graph) Source(name string) []byte { return g.deps.Source(name) }

// Own reports whether a file is the user's own code, and not downloaded or vendored.
func (g *Graph) Own(name string) bool { return g.deps.Own(strings.TrimPrefix(name, "./")) }
