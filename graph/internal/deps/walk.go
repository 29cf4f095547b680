package deps

import (
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/memo"
	"tfstage/internal/model/list"
)

// Walk returns from and all that it leads to, once each and nearest first. through gives the next steps from one.
// It is safe on cycles.
func Walk[T comparable](from []T, through func(T) []T) (found []T) {
	seen := map[T]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if next := todo[0]; !seen[next] {
			seen[next] = true
			found = append(found, next)
			todo = append(todo, through(next)...)
		}
	}
	return found
}

// Ends returns the node that each edge leads to.
func Ends(edges []Edge) []Node { return list.Map(edges, func(e Edge) Node { return e.To }) }

// DirectNeeds returns what n itself refers to or comes after.
func (g *Graph) DirectNeeds(n Node) []Node { return Ends(g.Edges(n)) }

// Needs returns everything that roots depend on, directly or not, nearest
// first. A root is included only if another one needs it.
func (g *Graph) Needs(roots ...Node) []Node {
	return Walk(list.FlatMap(roots, g.DirectNeeds), g.DirectNeeds)
}

// Downstream is a set of nodes together with everything that depends on them.
type Downstream struct {
	graph *Graph
	roots []Node
	known map[Node]bool
}

// Downstream returns roots with everything that depends on them.
func (g *Graph) Downstream(roots ...Node) *Downstream {
	return &Downstream{graph: g, roots: roots, known: list.Set(roots)}
}

// Has reports whether n is a root or depends on one. It is safe on cycles.
func (d *Downstream) Has(n Node) bool {
	return len(d.roots) > 0 && memo.Get(d.known, n, func() bool { return d.hasAny(d.graph.Edges(n)) })
}

func (d *Downstream) hasAny(edges []Edge) bool {
	return slices.ContainsFunc(edges, func(e Edge) bool { return d.Has(e.To) })
}

// Blocks lists the resources, module calls and imports in d. It enters only
// modules that hold a root or are given something from d.
func (d *Downstream) Blocks() []Node { return d.collect("", false, nil) }

func (d *Downstream) collect(path string, providerInside bool, found []Node) []Node {
	var calls []*config.Block
	for _, b := range d.graph.Module(path).Blocks {
		n := Node{path, b.Name}
		switch b.Kind {
		case config.Provider:
			providerInside = providerInside || d.Has(n)
		case config.Call:
			calls = append(calls, b)
			fallthrough
		case config.Resource, config.Import:
			if d.Has(n) {
				found = append(found, n)
			}
		}
	}
	for _, call := range calls {
		n := Node{path, call.Name}
		child := n.childPath()
		holdsRoot := slices.ContainsFunc(d.roots, func(root Node) bool {
			return strings.HasPrefix(root.Path+".", child+".")
		})
		if providerInside || holdsRoot || d.Has(n) || d.hasAny(d.graph.Referred(path, call.Exprs()...)) {
			found = d.collect(child, providerInside, found)
		}
	}
	return found
}

// Covered returns the nodes whose pending changes defer a read that has named in its depends_on, or in that of a call
// around it. A resource or a data source stands for itself alone, and anything else for all that it needs too.
// A whole module among the nodes also stands for the removal of blocks that are gone from it.
func (g *Graph) Covered(named Node) []Node {
	if b := g.Block(named); b != nil && b.Kind == config.Resource {
		return []Node{named}
	}
	return append(g.Needs(named), named)
}
