package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/fill"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
)

// A refresh-only plan takes every value from the state, so to it a resource that does not exist yet is unknown.

// refreshed returns all that a refresh-only plan of some targets works out.
func (v *View) refreshed(targets []addr.Addr) []Node {
	nodes := make([]Node, len(targets))
	for i, target := range targets {
		nodes[i] = NodeOf(target)
	}
	return append(v.deps.Needs(nodes...), nodes...)
}

// RefreshCopy returns the configuration in which the targets, and what they need, have the keys that are in the state.
func (v *View) RefreshCopy(targets []addr.Addr) inputs.Copy {
	nodes, inState := v.refreshed(targets), v.storedKeys()
	computed := v.DependingOn(slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !v.managed(n) }))
	stored := map[Node][]addr.Key{}
	for _, n := range v.keyedBy(nodes, computed) {
		stored[n] = inState[n]
	}
	return fill.ForRefresh(v.deps, stored, slices.DeleteFunc(nodes, func(n Node) bool { return !computed(n) }))
}

// keyedBy returns those of nodes whose count, for_each or enabled refers to something that passes a test.
func (v *View) keyedBy(nodes []Node, test func(Node) bool) []Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool {
		b := v.deps.Block(n)
		return b == nil || b.Kind != config.Resource && b.Kind != config.Call ||
			!slices.ContainsFunc(v.deps.Referred(n.Path, b.Repetition()), func(edge deps.Edge) bool { return test(edge.To) })
	})
}

// storedKeys returns the keys that each resource and call has in the state, once the moves are made.
func (v *View) storedKeys() map[Node][]addr.Key {
	keys, statements := map[Node][]addr.Key{}, v.moveStatements()
	for _, o := range v.facts.Values.Objects {
		a := o.Addr
		if v.basis != plan.FullPlan {
			a = v.destination(statements, a)
		}
		keys[NodeOf(a)] = append(keys[NodeOf(a)], a.Key)
		for steps := a.Module.Steps(); len(steps) > 0; steps = steps[:len(steps)-1] {
			call := deps.CallOf(addr.ModuleOf(steps).Path())
			keys[call] = append(keys[call], steps[len(steps)-1].Key)
		}
	}
	return keys
}

// UnsetInRefresh returns a provider that a refresh-only plan of some targets, or of their RefreshCopy, may start without its settings.
func (v *View) UnsetInRefresh(targets []addr.Addr, inCopy bool) (provider addr.Addr, found bool) {
	nodes := v.refreshed(targets)
	resources := slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !v.managed(n) })
	unknown := slices.DeleteFunc(slices.Clone(resources), func(n Node) bool {
		creates := slices.ContainsFunc(v.facts.Values.ChangesOf(n.Path, n.Name), func(c *plan.Change) bool { return c.Actions.Create() })
		return !creates && !v.blocked.Has(n) && len(v.facts.Values.ObjectsOf(n.Path, n.Name)) > 0
	})
	if inCopy {
		unknown = append(unknown, v.keyedBy(nodes, v.DependingOn(resources))...)
	}
	unset := v.DependingOn(unknown)
	for _, n := range nodes {
		if b := v.deps.Block(n); b != nil && b.Kind == config.Provider && unset(n) {
			return unkeyed(n), true
		}
	}
	return addr.Addr{}, false
}

// Unapplied returns the instances that one line of n refers to, and that are configured but not in the state.
func (v *View) Unapplied(n Node, line int) (missing []addr.Addr) {
	prerequisites := v.PendingInputs(n, line)
	v.ask(func() {
		for _, prerequisite := range prerequisites {
			v.eachInstance(NodeOf(prerequisite.Addr), func(scope *eval.Scope, b *config.Block, key addr.Key) {
				if a := (addr.Addr{Module: scope.Addr, Name: b.Name, Key: key}); a.Exact() && v.facts.Values.Object(a) == nil {
					missing = append(missing, v.ev.Shown(a))
				}
			})
		}
	})
	return missing
}
