package graph

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/fill"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/record"
)

// TakesHelper reports whether a helper can be put beside a block, in every instance of its module.
func (v *View) TakesHelper(n Node) bool {
	return v.managed(n) && fill.CanEditForApply(v.deps, n.Path)
}

// blockedCalls returns the calls around a block that cannot be planned.
func (v *View) blockedCalls(n Node) (calls []Node) {
	for n.Path != "" {
		if n = deps.CallOf(n.Path); v.deps.Block(n) != nil && v.blocked.Has(n) {
			calls = append(calls, n)
		}
	}
	return calls
}

// RemovableInCopy reports whether an object's block is gone from a module that cannot be planned, and a StageCopy can delete it all the same.
func (v *View) RemovableInCopy(a addr.Addr) bool {
	n := NodeOf(a)
	if a.Name == "" || !v.blocked.Has(n) || v.deps.Block(n) != nil || v.Removes(a) || v.HasDerivedProviders() {
		return false
	}
	return !slices.ContainsFunc(v.blockedCalls(n), func(call Node) bool {
		// Where the same folder is not blocked, its keys have to stay the real ones.
		inUse := func(path string) bool {
			return v.deps.Dir(path) == v.deps.Dir(call.Path) && !v.blocked.Has(Node{Path: path, Name: call.Name})
		}
		return !fill.CanOverwrite(v.deps, call) || slices.ContainsFunc(v.deps.Paths(), inUse)
	})
}

// StageCopy returns the configuration with a helper beside some blocks, and the instances of those helpers.
// In it the blocked modules around some removed objects have the keys that are in the state.
func (v *View) StageCopy(blocks []Node, removed []addr.Addr) (helpers []addr.Addr, edited inputs.Copy) {
	calls, inState := map[Node][]addr.Key{}, v.storedKeys()
	for _, a := range removed {
		for _, call := range v.blockedCalls(NodeOf(a)) {
			calls[call] = inState[call]
		}
	}
	taken := map[string]bool{}
	for _, o := range v.facts.Values.Objects {
		taken[o.Addr.Name] = true
	}
	names, after := map[string]string{}, map[Node][]string{}
	for _, n := range blocks {
		// One that exists would not change, and so would bring nothing into the apply.
		for number := 1; names[n.Path] == ""; number++ {
			if name := addr.HelperName(number); !taken[name] {
				names[n.Path], taken[name] = name, true
			}
		}
		helper := Node{Path: n.Path, Name: names[n.Path]}
		after[helper] = append(after[helper], n.Name)
		for _, c := range v.facts.Values.ChangesOf(n.Path, n.Name) {
			if c.Pending() && !c.Removes() {
				helpers = append(helpers, addr.Addr{Module: c.Addr.Module, Name: helper.Name})
			}
		}
	}
	return addr.Sorted(helpers), fill.Stage{Helpers: after, Calls: calls}.Copy(v.deps)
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
