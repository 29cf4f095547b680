package graph

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/overlay"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Edits is how the configuration of one plan differs from the user's.
type Edits = overlay.Edits

// Overlay returns the files for a plan with some edits.
func (g *Graph) Overlay(edits Edits) inputs.Overlay { return edits.Files(g.deps) }

// CanEmpty reports whether Edits can leave a block with no instance.
func (g *Graph) CanEmpty(n Node) bool { return overlay.CanEmpty(g.deps.Block(n)) }

// EmptiedToRemove reports whether an object's block is gone from a module that cannot be planned, and
// a plan can delete it all the same. That takes the returned calls to have no instance.
func (v *View) EmptiedToRemove(a addr.Addr) (calls []Node, can bool) {
	n := NodeOf(a)
	if a.Name == "" || !v.blocked.Has(n) || v.deps.Block(n) != nil || v.Removes(a) || v.HasDerivedProviders() {
		return nil, false
	}
	for n.Path != "" {
		n = deps.CallOf(n.Path)
		if b := v.deps.Block(n); b != nil && b.Repetition() != nil && v.blocked.Has(n) {
			calls = append(calls, n)
		}
	}
	// An override file cannot take a depends_on away.
	can = !slices.ContainsFunc(v.orderedAfter(NodeOf(a)), v.blocked.Has)
	return calls, can && len(list.Filter(calls, v.CanEmpty)) == len(calls)
}

// OutputRead is a reference on the way from a root output to a resource or a module.
type OutputRead struct {
	Output Node
	deps.Edge
}

// OutputReads returns those of the outputs that a plan of some resources works out.
func (g *Graph) OutputReads(planned map[Node]bool) (reads []OutputRead) {
	for _, output := range g.deps.Outputs("") {
		needed := append(g.deps.Needs(output), output)
		if slices.ContainsFunc(needed, func(n Node) bool { return g.managed(n) && !planned[n] }) {
			continue
		}
		for _, n := range slices.DeleteFunc(needed, g.managed) {
			for _, edge := range g.deps.Edges(n) {
				reads = append(reads, OutputRead{output, edge})
			}
		}
	}
	return reads
}

// LookupsOf returns the data sources that targets depend on.
func (g *Graph) LookupsOf(targets []addr.Addr) []Node {
	return list.Filter(g.deps.Needs(list.Map(targets, NodeOf)...), func(n Node) bool {
		return strings.HasPrefix(n.Name, "data.")
	})
}

var helperName = regexp.MustCompile(strings.TrimPrefix(addr.HelperPrefix, "terraform_data."))

// NamedLikeHelper returns the place of a block that would pass for a helper, if there is one.
func (g *Graph) NamedLikeHelper() (record.Place, bool) {
	for _, path := range g.deps.Paths() {
		if !g.deps.Mentions(path, helperName) {
			continue
		}
		blocks := g.deps.Module(path).Blocks
		if i := slices.IndexFunc(blocks, func(b *config.Block) bool { return addr.Addr{Name: b.Name}.IsHelper() }); i >= 0 {
			return placeOf(blocks[i].Ranges[0]), true
		}
	}
	return record.Place{}, false
}

// DeferringReads returns the blocks whose pending change puts off a data source that is one of nodes, or that they need.
// A whole module is among them if even a block that is gone from it does.
func (g *Graph) DeferringReads(nodes []Node) map[Node]bool {
	deferring := map[Node]bool{}
	var withAllAbove []Node
	for _, n := range append(g.deps.Needs(nodes...), nodes...) {
		b := g.deps.Block(n)
		if b == nil || b.Kind != config.Resource || b.Managed() {
			continue
		}
		if b.FirstCheck != nil {
			withAllAbove = append(withAllAbove, n)
		}
		for _, edge := range g.deps.Referred(n.Path, append(b.Exprs(), b.Repetition())...) {
			deferring[edge.To] = deferring[edge.To] || g.managed(edge.To)
		}
		for _, named := range g.orderedAfter(n) {
			if deferring[named] = true; !g.managed(named) {
				withAllAbove = append(withAllAbove, named)
			}
		}
	}
	for _, n := range g.deps.Needs(withAllAbove...) {
		deferring[n] = true
	}
	return deferring
}

// orderedAfter returns what the depends_on of n, and of every call around it, names.
func (g *Graph) orderedAfter(n Node) (named []Node) {
	if b := g.deps.Block(n); b != nil {
		for _, edge := range g.deps.Referred(n.Path, b.Meta["depends_on"]) {
			named = append(named, edge.To)
		}
	}
	if n.Path == "" {
		return named
	}
	return append(named, g.orderedAfter(deps.CallOf(n.Path))...)
}
