package graph

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// An edit of keys comes with the moves of one state. In any other, the plan then deletes objects and creates their twins.

// MovesToTwins returns a move for each object that the plan deletes, and creates again under another key.
func (v *View) MovesToTwins() (moves []Move) {
	for _, gone := range v.Values().Pending() {
		if !gone.Actions.Delete() || gone.IsLeftOver() {
			continue
		}
		n, o := NodeOf(gone.Addr), v.Values().Object(gone.Addr)
		twins := list.Filter(v.Values().ChangesOf(n.Path, n.Name), func(c *plan.Change) bool {
			return c.Actions.Create() && c.IsIn(o)
		})
		ways := list.Unique(list.Map(twins, func(c *plan.Change) Move { return outermostMove(gone.Addr, c.Addr) }))
		if len(ways) > 1 {
			ways = list.Filter(ways, v.hasOldKeyAsValue)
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
func (v *View) hasOldKeyAsValue(m Move) (has bool) {
	instance := func(a addr.Addr) addr.Addr {
		if steps := a.Module.Steps(); a.Name == "" {
			last := steps[len(steps)-1]
			return addr.Addr{Module: addr.ModuleOf(steps[:len(steps)-1]), Name: "module." + last.Name, Key: last.Key}
		}
		return a
	}
	from, to := instance(m.From), instance(m.To)
	v.ask(func() {
		scope, b := v.ev.Find(to)
		if b == nil || b.Meta["for_each"] == nil {
			return
		}
		items, _ := scope.Eval(nil, addr.NoKey, b.Meta["for_each"]).Items()
		for _, item := range items {
			key, _ := item.Key.Cty()
			text, known := item.Value().Convert(cty.String, nil).Text()
			has = has || known && config.KeyOf(key) == to.Key && addr.Name(text) == from.Key
		}
	})
	return has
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
