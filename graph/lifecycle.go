package graph

import (
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Dependents returns the managed resources that depend on n, directly or not, within the user's -target and -exclude.
func (v *View) Dependents(n Node) []Node {
	return list.Filter(v.deps.Downstream(n).Blocks(), func(dependent Node) bool {
		return dependent != n && v.managed(dependent) && v.wanted(dependent)
	})
}

// Users returns the resources whose values come straight from n, whether or not the user's -target leaves them in.
func (g *Graph) Users(n Node) []Node {
	return list.Filter(g.deps.Downstream(n).Blocks(), func(user Node) bool {
		return user != n && g.managed(user) && g.PointsAt(user, n)
	})
}

// PointsAt reports whether from depends on to with no managed resource in between.
func (g *Graph) PointsAt(from, to Node) bool {
	return slices.Contains(deps.Walk(g.DirectNeeds(from), func(n Node) []Node {
		if g.managed(n) {
			return nil
		}
		return g.DirectNeeds(n)
	}), to)
}

// DirectNeeds returns what n itself refers to or comes after: resources, and also locals, outputs and the like.
func (g *Graph) DirectNeeds(n Node) []Node { return g.deps.DirectNeeds(n) }

// DependingOn returns a test for whether a node is one of roots or depends on one.
func (g *Graph) DependingOn(roots []Node) func(Node) bool { return g.deps.Downstream(roots...).Has }

// KeysDependOn reports whether any count or for_each depends on one of roots.
func (g *Graph) KeysDependOn(roots []Node) bool {
	downstream := g.deps.Downstream(roots...)
	return slices.ContainsFunc(downstream.Blocks(), func(n Node) bool {
		b := g.deps.Block(n)
		return b != nil && b.Repetition() != nil &&
			slices.ContainsFunc(deps.Ends(g.deps.Referred(n.Path, b.Repetition())), downstream.Has)
	})
}

// OnlyInState reports whether creating a resource's objects touches nothing but the state.
func (g *Graph) OnlyInState(n Node) bool {
	b := g.deps.Block(n)
	if b == nil || !b.Managed() || b.Meta["provider"] != nil || len(b.Hooks)+len(b.ActionTriggers()) > 0 {
		return false
	}
	provider, _, _ := strings.Cut(n.Type(), "_")
	return n.Type() == "terraform_data" ||
		slices.Contains([]string{"hashicorp/null", "hashicorp/random", "hashicorp/tls"},
			g.deps.Module(n.Path).ProviderSource(provider))
}

// Lifecycle is what a block says of how its objects come and go.
type Lifecycle struct {
	Declared     bool         // the block is in the configuration
	Place        record.Place // where it starts
	Protected    bool         // prevent_destroy
	CreatesFirst bool         // create_before_destroy, not counting what it inherits
	HasActions   bool         // action_trigger
	Provisioned  bool         // it has a provisioner, which can write anything
}

// Lifecycle returns the settings of a block.
func (g *Graph) Lifecycle(n Node) Lifecycle {
	b := g.deps.Block(n)
	if b == nil {
		return Lifecycle{}
	}
	return Lifecycle{
		Declared: true, Place: placeOf(b.Ranges[0]),
		Protected: b.Meta["prevent_destroy"].Is(true), CreatesFirst: b.Meta["create_before_destroy"].Is(true),
		HasActions: len(b.ActionTriggers()) > 0, Provisioned: len(b.Hooks) > 0,
	}
}

// Dependencies returns the managed resources that the blocks of targets depend on.
func (g *Graph) Dependencies(targets []addr.Addr) map[Node]bool {
	return list.Set(list.Filter(g.deps.Needs(slices.Compact(list.Map(targets, NodeOf))...), g.managed))
}

// Brought returns the managed resources that targets bring into a plan in all their instances. It is Dependencies,
// less the blocks inside a module of which only one instance is targeted.
func (g *Graph) Brought(targets []addr.Addr) map[Node]bool {
	brought := g.Dependencies(slices.DeleteFunc(slices.Clone(targets), addr.Addr.IsModuleInstance))
	for _, target := range targets {
		if !target.IsModuleInstance() {
			continue
		}
		for n := range g.Dependencies([]addr.Addr{target}) {
			if !target.Unkeyed().Contains(n.Addr()) {
				brought[n] = true
			}
		}
	}
	return brought
}

// Removes reports whether a removed block is about an address.
func (g *Graph) Removes(a addr.Addr) bool { return len(g.removedBlocks(a)) > 0 }

// forgets reports whether an object that is no longer configured only leaves the state.
func (g *Graph) forgets(a addr.Addr) bool {
	if b := g.deps.Block(NodeOf(a)); b != nil && b.Meta["destroy"].Is(false) {
		return true // OpenTofu 1.12 has that setting on a resource too
	}
	return slices.ContainsFunc(g.removedBlocks(a), func(b *config.Block) bool {
		// Where a removed block does not say, Terraform destroys and OpenTofu does not.
		return b.Meta["destroy"].Is(false) || b.Meta["destroy"] == nil && g.tofu
	})
}

func (g *Graph) removedBlocks(a addr.Addr) (blocks []*config.Block) {
	for _, outer := range NodeOf(a).Enclosing() {
		for _, b := range g.deps.Module(outer.Path).Blocks {
			if b.Kind != config.Removed || b.Meta["from"] == nil {
				continue
			}
			from, err := addr.Parse(addr.Join(outer.Addr().Module.String(), config.Dotted(b.Meta["from"].Syntax)))
			if err == nil && from.Contains(a.Unkeyed()) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// Implied returns the instances that applying n is sure to apply too, as blocks
// with a key where only one instance is referred to. An apply follows
// references only through resources that change, so this does the same.
func (v *View) Implied(n Node) (implied []addr.Addr) {
	deps.Walk(v.deps.Edges(n), func(edge deps.Edge) []deps.Edge {
		if b := v.deps.Block(edge.To); b != nil && b.Kind == config.Resource {
			a := edge.To.Addr()
			a.Key = edge.Key
			implied = append(implied, a)
			changes := v.facts.Values.ChangesOf(edge.To.Path, edge.To.Name)
			stops := func(c *plan.Change) bool { return c.Actions.NoOp() || c.Removes() }
			if len(changes) == 0 || slices.ContainsFunc(changes, stops) {
				return nil
			}
		}
		return v.deps.Edges(edge.To)
	})
	return implied
}

// AlwaysReplaced returns the call that makes every plan replace an instance.
// It is nil if there is none, or if the question is Unanswered.
func (v *View) AlwaysReplaced(a addr.Addr) (call *record.Call) {
	v.askAbout(NodeOf(a), func() {
		if origin, sure := v.ev.AlwaysReplaced(a); !sure {
			v.unanswered[NodeOf(a)] = true
		} else if origin != nil {
			call = callOf(*origin)
		}
	})
	return call
}

// AlwaysChanges reports whether it is sure that every plan updates or replaces an instance.
func (v *View) AlwaysChanges(a addr.Addr) (always bool) {
	v.ask(func() { always = v.ev.AlwaysChanges(a) })
	return always
}

// Watchers returns the resources whose replace_triggered_by names a's block.
func (g *Graph) Watchers(a addr.Addr) []Node {
	var watchers []Node
	namesIt := func(ref config.Ref) bool { return ref.Name == a.Name }
	for _, b := range g.deps.Module(a.Module.Path()).Blocks {
		if slices.ContainsFunc(b.Meta["replace_triggered_by"].Refs(), namesIt) {
			watchers = append(watchers, Node{Path: a.Module.Path(), Name: b.Name})
		}
	}
	return watchers
}

// OnlyWatches reports whether nothing but replace_triggered_by makes watcher depend on watched.
// A destroy-time provisioner may use watched in ways that no reference shows.
func (g *Graph) OnlyWatches(watcher, watched Node) bool {
	b := g.deps.Block(watcher)
	if b == nil || b.ProvisionsOnDestroy() {
		return false
	}
	triggers := g.deps.Referred(watcher.Path, b.Meta["replace_triggered_by"])
	others := slices.Clone(g.deps.Edges(watcher))
	for _, trigger := range triggers {
		i := slices.Index(others, trigger)
		others = slices.Delete(others, i, i+1)
	}
	dependsOnWatched := g.DependingOn([]Node{watched})
	return !slices.ContainsFunc(others, func(edge deps.Edge) bool { return dependsOnWatched(edge.To) })
}

// Triggered returns the existing instances that c makes the engine replace.
// Where the engine planned an instance, that plan decides.
func (v *View) Triggered(c *plan.Change) []addr.Addr {
	var triggered []addr.Addr
	for _, watcher := range v.Watchers(c.Addr) {
		for _, o := range v.facts.Values.ObjectsOf(watcher.Path, watcher.Name) {
			if o.Addr.Module != c.Addr.Module {
				continue
			}
			planned := v.facts.Values.Change(o.Addr)
			if planned == nil || !v.basis.CoversAll() {
				if v.wanted(watcher) && v.fires(o.Addr, c) {
					triggered = append(triggered, o.Addr)
				}
			} else if planned.Replaces() && (planned.Triggered || v.fires(o.Addr, c)) {
				triggered = append(triggered, o.Addr)
			}
		}
	}
	return triggered
}

func (v *View) fires(watcher addr.Addr, c *plan.Change) bool {
	if !c.Actions.Update() && !c.Replaces() {
		return false
	}
	fires := true // what cannot be evaluated is taken to fire
	v.askAbout(NodeOf(watcher), func() {
		scope, b := v.ev.Find(watcher)
		fires = slices.ContainsFunc(scope.Triggers(b, watcher.Key), func(t eval.Trigger) bool { return t.FiredBy(c) })
	})
	return fires
}
