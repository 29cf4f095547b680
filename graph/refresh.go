package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// A refresh-only plan takes every value from the state, so to it a resource that does not exist yet is unknown.

// lacking returns all that a refresh-only plan of some targets works out, and a test for what is unknown in it.
func (v *View) lacking(targets []addr.Addr) (nodes []Node, unknown func(Node) bool) {
	nodes = list.Map(targets, NodeOf)
	nodes = append(v.deps.Needs(nodes...), nodes...)
	creates := func(c *plan.Change) bool { return c.Actions.Create() }
	return nodes, v.DependingOn(list.Filter(nodes, func(n Node) bool {
		values := v.facts.Values
		incomplete := slices.ContainsFunc(values.ChangesOf(n.Path, n.Name), creates) || v.blocked.Has(n)
		return v.managed(n) && (incomplete || len(values.ObjectsOf(n.Path, n.Name)) == 0) || slices.Contains(v.failed, n)
	}))
}

// RefreshEdits returns the edits with which a refresh-only plan of some targets works out nothing that is unknown
// to it. The engine moves and refreshes an object all the same if its block has no instance. No output changes.
func (v *View) RefreshEdits(targets []addr.Addr) Edits {
	nodes, unknown := v.lacking(targets)
	edits := Edits{Outputs: v.deps.Outputs(""), Unknown: list.Filter(nodes, unknown), NoBuiltin: !v.HasFullPlan()}
	edits.Emptied = list.Filter(slices.Concat(nodes, v.failed), func(n Node) bool {
		b := v.deps.Block(n)
		if !v.CanEmpty(n) || b.Kind != config.Resource && b.Kind != config.Call {
			return false
		}
		return slices.Contains(v.failed, n) || slices.ContainsFunc(deps.Ends(v.deps.Referred(n.Path, b.Repetition())), unknown)
	})
	return edits
}

// UnsetInRefresh returns a provider that a refresh-only plan of some targets may start without its settings.
func (v *View) UnsetInRefresh(targets []addr.Addr) (provider addr.Addr, found bool) {
	nodes, unknown := v.lacking(targets)
	for _, n := range list.Filter(nodes, unknown) {
		if b := v.deps.Block(n); b != nil && b.Kind == config.Provider {
			return n.Addr(), true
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
