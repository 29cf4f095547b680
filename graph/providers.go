package graph

import (
	"regexp"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

var providerBlock = regexp.MustCompile(`\bprovider(?:\s*["/]|\s+\w)|"provider"\s*:\s*[{\[]`)

// HasDerivedProviders reports whether any provider is configured from a managed resource.
func (g *Graph) HasDerivedProviders() bool { return g.derivedProviders() }

func (g *Graph) findDerivedProviders() bool {
	for n, b := range g.deps.Blocks(providerBlock) {
		if b.Kind == config.Provider && slices.ContainsFunc(g.deps.Needs(n), g.managed) {
			return true
		}
	}
	return false
}

// ProviderOf returns the provider block that configures a resource, if there is one.
func (g *Graph) ProviderOf(resource Node) (Node, bool) { return g.deps.ProviderOf(resource) }

func (g *Graph) managed(n Node) bool {
	b := g.deps.Block(n)
	return b != nil && b.Managed()
}

// providerFor returns the provider block of a resource, and any other block itself.
func (g *Graph) providerFor(n Node) Node {
	if b := g.deps.Block(n); b == nil || b.Kind == config.Resource {
		n, _ = g.deps.ProviderOf(n)
	}
	return n
}

// unknownProviders returns a blocker for each provider whose settings wait for a
// resource. nodes are provider blocks, or resources that stand for their providers.
func (v *View) unknownProviders(nodes []Node) []record.Blocker {
	providers := list.Filter(list.Unique(list.Map(nodes, v.providerFor)), func(n Node) bool {
		b := v.deps.Block(n)
		return b != nil && b.Kind == config.Provider
	})
	found := v.trace(providers, record.Blocker{Kind: record.UnknownSettings}, false)
	for i, b := range found {
		// timestamp() in a default tag is unknown too, and does no harm.
		found[i].Flaw = nil
		for j := range b.Prerequisites {
			b.Prerequisites[j].Cause = record.Provider
		}
	}
	return slices.DeleteFunc(found, func(b record.Blocker) bool { return len(b.Prerequisites) == 0 })
}

// UnknownProvidersInUse returns a blocker for each provider with unknown settings that has objects in the state,
// or that has read a data source for a full plan.
func (v *View) UnknownProvidersInUse() []record.Blocker {
	// An object that was looked for on the wrong server is left in the plan only as drift.
	stored := list.Map(v.facts.Values.Objects, func(o *plan.Object) addr.Addr { return o.Addr })
	var nodes []Node
	for _, a := range slices.Concat(v.facts.Values.Drifted, stored) {
		if n := NodeOf(a); (a.Managed() || v.basis == plan.FullPlan) && v.wanted(n) {
			nodes = append(nodes, n)
		}
	}
	return v.unknownProviders(slices.Compact(nodes))
}
