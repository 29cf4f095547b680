package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Level is how widely prerequisites are looked for.
type Level uint8

// The levels, narrowest first.
const (
	ByValue     Level = iota // what the unknown part of the value comes from
	ByReference              // the first resources on every path of references
	ByGraph                  // all that those references depend on in the engine's graph
)

// Widen returns b with the prerequisites of a level wider than ByValue.
func (v *View) Widen(b record.Blocker, level Level) record.Blocker {
	n, walk := NodeOf(b.Block), v.newWalk()
	block := v.deps.Block(n)
	var exprs []*config.Expr
	if block != nil {
		exprs = questionFor(block, b).exprs
	}
	walk.exprs(n, exprs, nil)
	if level == ByGraph {
		roots := []Node{n}
		if block != nil && block.Kind == config.Resource {
			roots = deps.Ends(v.deps.Referred(n.Path, exprs...))
			if n.Path != "" {
				roots = append(roots, deps.CallOf(n.Path))
			}
		}
		walk.pendingAmong(append(v.deps.Needs(roots...), list.Filter(roots, Node.Whole)...), nil)
	}
	b.Prerequisites = walk.found
	return b
}

// referenceWalk follows references back to managed resources. It goes depth first, to record the path to each.
type referenceWalk struct {
	view  *View
	seen  map[Node]bool
	found []record.Prerequisite
	// ordering is set when an output's depends_on counts as well as its value.
	ordering bool
}

func (v *View) newWalk() *referenceWalk { return &referenceWalk{view: v, seen: map[Node]bool{}} }

// exprs follows expressions that stand in the block at from.
func (w *referenceWalk) exprs(from Node, exprs []*config.Expr, path []record.Hop) {
	g := w.view.deps
	for _, e := range exprs {
		for _, ref := range e.Refs() {
			if edge, ok := g.Follow(from.Path, ref); ok {
				w.node(edge.To, ref.Attr, path)
			} else if b := g.Block(from); ref.Name == "each" && b != nil && e != b.Repetition() {
				w.exprs(from, []*config.Expr{b.Repetition()}, path)
			}
		}
	}
}

func (w *referenceWalk) node(n Node, attribute string, path []record.Hop) {
	if w.seen[n] {
		return
	}
	w.seen[n] = true
	g := w.view.deps
	if n.Whole() {
		for _, output := range g.Outputs(n.Path) {
			w.node(output, "", path)
		}
		return
	}
	b := g.Block(n)
	if b == nil {
		return
	}
	here := record.Hop{Name: n.Addr().String(), Place: placeOf(b.Ranges[0])}
	switch {
	case b.Managed():
		like := record.Prerequisite{Attribute: attribute, Place: here.Place, ByReference: true}
		like.Path = slices.Clone(path)
		w.found = append(w.found, w.view.prerequisitesIn(n, like)...)
	case b.Kind == config.Resource:
		here.Kind = record.DataSource
		path = append(path, here)
		w.exprs(n, b.Inputs(), path)
		w.allDependsOn(n, path)
	case b.Kind != config.Variable:
		w.exprs(n, b.Exprs(), append(path, here))
		if w.ordering {
			w.dependsOn(n, path)
		}
	case g.Argument(n) != nil:
		here.Place = placeOf(g.Argument(n).Range)
		w.exprs(deps.CallOf(n.Path), []*config.Expr{g.Argument(n)}, append(path, here))
	}
}

// allDependsOn follows the depends_on of n and of every call around it.
func (w *referenceWalk) allDependsOn(n Node, path []record.Hop) {
	for _, outer := range n.Enclosing() {
		w.dependsOn(outer, path)
	}
}

func (w *referenceWalk) dependsOn(n Node, path []record.Hop) {
	g := w.view.deps
	b := g.Block(n)
	if b == nil || b.Meta["depends_on"] == nil {
		return
	}
	place := placeOf(b.Meta["depends_on"].Range)
	path = append(path, record.Hop{Name: "depends_on of " + n.Name, Place: place, Kind: record.DependsOn})
	for _, edge := range g.Referred(n.Path, b.Meta["depends_on"]) {
		if named := g.Block(edge.To); named != nil && named.Kind == config.Resource {
			w.node(edge.To, "", path) // a data source passes on what defers it
		}
		w.pendingAmong(g.Covered(edge.To), path)
	}
}

// pendingAmong takes the pending changes of nodes. For a whole module, those are the removals of blocks that are gone.
func (w *referenceWalk) pendingAmong(nodes []Node, path []record.Hop) {
	for _, n := range nodes {
		if w.view.managed(n) {
			w.node(n, "", path)
		}
		if !n.Whole() {
			continue
		}
		for _, a := range w.view.facts.Values.RemovalsIn(n.Path) {
			if w.view.deps.Block(NodeOf(a)) == nil {
				w.found = append(w.found, record.Prerequisite{Addr: a, ByReference: true, Path: slices.Clone(path)})
			}
		}
	}
}

// prerequisitesIn returns a copy of like for each pending instance of n. Without a
// full plan it is not known what is pending, so there is one for each whole block.
func (v *View) prerequisitesIn(n Node, like record.Prerequisite) (prerequisites []record.Prerequisite) {
	if !v.basis.CoversAll() {
		for _, like.Addr = range v.Blocks(n) {
			prerequisites = append(prerequisites, like)
		}
		return prerequisites
	}
	for _, c := range v.facts.Values.ChangesOf(n.Path, n.Name) {
		like.Addr = c.Addr
		if c.Pending() {
			prerequisites = append(prerequisites, like)
		}
	}
	return prerequisites
}

// OrderedAfter returns the pending resources in the depends_on of n and of the calls around it.
// A local has none of its own, so those of its users count.
func (v *View) OrderedAfter(n Node) []record.Prerequisite {
	walk := v.newWalk()
	walk.allDependsOn(n, nil)
	if b := v.deps.Block(n); b != nil && b.Kind == config.Local {
		for _, user := range v.Dependents(n) {
			if v.PointsAt(user, n) {
				walk.allDependsOn(user, nil)
			}
		}
	}
	return walk.found
}

// PendingDependencies returns the pending resources that n depends on, directly or not.
func (v *View) PendingDependencies(n Node) []record.Prerequisite {
	walk := v.newWalk()
	walk.pendingAmong(append(v.deps.Needs(n), list.Filter([]Node{n}, Node.Whole)...), nil)
	return walk.found
}
