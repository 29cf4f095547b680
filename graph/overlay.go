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
	calls = list.Filter(n.Enclosing()[1:], func(call Node) bool {
		b := v.deps.Block(call)
		return b != nil && b.Repetition() != nil && v.blocked.Has(call)
	})
	// An override file cannot take a depends_on away.
	can = !slices.ContainsFunc(v.orderedAfter(n), v.blocked.Has)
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
	for _, b := range g.deps.Blocks(helperName) {
		if (addr.Addr{Name: b.Name}).IsHelper() {
			return placeOf(b.Ranges[0]), true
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
		for _, edge := range g.deps.Referred(n.Path, b.Inputs()...) {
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
	for _, outer := range n.Enclosing() {
		if b := g.deps.Block(outer); b != nil {
			named = append(named, deps.Ends(g.deps.Referred(outer.Path, b.Meta["depends_on"]))...)
		}
	}
	return named
}
