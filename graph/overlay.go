package graph

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/fill"
	"tfstage/graph/internal/overlay"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Edits is how the configuration of one plan differs from the user's.
type Edits = overlay.Edits

// Overlay returns the files for a plan with some edits.
func (g *Graph) Overlay(edits Edits) inputs.Overlay { return edits.Files(g.deps) }

// CanEmpty reports whether Edits can leave a block with no instance. OpenTofu 1.11 ignores enabled in an override file.
func (g *Graph) CanEmpty(n Node) bool {
	b := g.deps.Block(n)
	return b != nil && cmp.Or(b.Meta["count"], b.Meta["for_each"]) != nil
}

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

// OutputReads returns those of the outputs that pass a test, which is given the resources that an output needs.
func (g *Graph) OutputReads(chosen func(resources []Node) bool) (reads []OutputRead) {
	for _, output := range g.deps.Outputs("") {
		needed := append(g.deps.Needs(output), output)
		if !chosen(list.Filter(needed, g.managed)) {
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

var helperName = regexp.MustCompile("tfstage_")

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
		keysFrom := deps.Ends(v.deps.Referred(n.Path, b.Repetition()))
		return slices.Contains(v.failed, n) || slices.ContainsFunc(keysFrom, unknown)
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
				if a := scope.Address(b, key); a.Exact() && v.facts.Values.Object(a) == nil {
					missing = append(missing, v.ev.Shown(a))
				}
			})
		}
	})
	return missing
}

// TrialCopy is a configuration with its blocked keys filled in.
type TrialCopy = fill.Copy

// Copy returns the configuration with its blocked keys filled in, for a trial plan.
// blocked is the blocks whose keys the engine did not know in an earlier copy.
// Its plan reads what is behind the blockers, and also some other instances.
func (v *View) Copy(blocked map[Node]bool, also []addr.Addr) (filled *TrialCopy, err error) {
	inputs := v.ev.Inputs
	inputs.Trial, inputs.Expected = &eval.Trial{Blocked: blocked, Planned: v.plannedBefore}, v.expected
	trial := &View{Graph: v.Graph, ev: eval.New(v.deps, inputs)}
	trial.ask(func() { filled, err = fill.New(v.deps, trial.ev, v.blocked) })
	if filled != nil && !v.hasLoneCheck() {
		filled.Within = append(v.Selecting(slices.Concat(v.behindBlockers(), also), v.Values()), fill.Guard)
	}
	return filled, cmp.Or(trial.degraded, err, v.Err())
}
