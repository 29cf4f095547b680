package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// These questions are for plans that read only a part of the stack, and are never applied.

// mostInstances is how many instances of a module are targeted one by one. The engine is slow on long lists.
const mostInstances = 20

// Planned returns the blocks that a plan with some targets works out.
func (g *Graph) Planned(targets []addr.Addr) map[Node]bool {
	nodes := list.Unique(list.Map(targets, NodeOf))
	return list.Set(append(g.deps.Needs(nodes...), nodes...))
}

// Selecting returns targets for the blocks of some addresses. A target keeps
// the other instances of its module out of the plan, so those that have objects are targets too.
func (g *Graph) Selecting(addrs []addr.Addr, state *plan.Plan) (targets []addr.Addr) {
	blocks := map[Node][]addr.Addr{}
	for _, a := range addrs {
		blocks[NodeOf(a)] = append(blocks[NodeOf(a)], a.Block().Targetable())
	}
	for n, named := range blocks {
		for _, o := range state.ObjectsOf(n.Path, n.Name) {
			named = append(named, o.Addr.Block())
		}
		if named = addr.Sorted(named); len(named) > mostInstances {
			named = list.Map(named, addr.Addr.AllInstances)
		}
		targets = append(targets, named...)
	}
	targets = addr.Sorted(targets)
	modules := list.Filter(targets, func(a addr.Addr) bool { return a.Name == "" })
	return slices.DeleteFunc(targets, func(a addr.Addr) bool {
		return slices.ContainsFunc(modules, func(module addr.Addr) bool { return module != a && module.Contains(a) })
	})
}

// CreatingFirstAfter returns the dependents of some blocks that set create_before_destroy.
func (g *Graph) CreatingFirstAfter(nodes []Node) []Node {
	return list.Filter(g.deps.Downstream(nodes...).Blocks(), func(n Node) bool { return g.Lifecycle(n).CreatesFirst })
}

// behindBlockers returns all that the engine could not plan. An output there is worked out only if all
// its resources are targets, so those are added if it has a precondition, or if that takes no more reads.
func (v *View) behindBlockers() (addrs []addr.Addr) {
	nodes := v.blocked.Blocks()
	anyway := list.Set(append(v.deps.Needs(nodes...), nodes...))
	costsRead := func(n Node) bool { return !anyway[n] && len(v.Values().ObjectsOf(n.Path, n.Name)) > 0 }
	for _, output := range list.Filter(v.deps.Outputs(""), v.blocked.Has) {
		if needs := v.deps.Needs(output); len(v.deps.Block(output).Checks) > 0 || !slices.ContainsFunc(needs, costsRead) {
			nodes = append(nodes, needs...)
		}
	}
	for _, n := range list.Unique(nodes) {
		switch b := v.deps.Block(n); {
		case b == nil:
		case b.Managed() || b.IsData():
			addrs = append(addrs, v.Blocks(n)...)
		case b.Kind == config.Call && v.blocked.Has(n):
			for _, call := range v.Blocks(n) {
				addrs = append(addrs, addr.Addr{Module: call.Module.Child(b.Label(), addr.NoKey)})
			}
		}
	}
	for _, o := range v.Values().Unplanned() {
		addrs = append(addrs, o.Addr)
	}
	return addrs
}

// hasLoneCheck reports whether a blocked value may be there only to raise an error. No target makes the engine work it out.
func (v *View) hasLoneCheck() bool {
	isResource := func(n Node) bool { return v.deps.Block(n) != nil && v.deps.Block(n).Kind == config.Resource }
	users := append(list.Filter(v.blocked.Blocks(), isResource), v.deps.Outputs("")...)
	used := list.Set(append(v.deps.Needs(users...), users...))
	exported := list.Set(v.deps.Needs(list.FlatMap(v.deps.Paths(), v.deps.Outputs)...))
	for n, b := range v.deps.Blocks(nil) {
		isCheck := b.Kind == config.Local && !exported[n] || b.Kind != config.Resource && len(b.Checks) > 0
		if isCheck && !used[n] && v.blocked.Has(n) {
			return true
		}
	}
	return false
}
