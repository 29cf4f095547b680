package graph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/memo"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A plan of the real state shows what an edit does to the objects that exist there.
// These questions ask the same of the objects that a new environment will get.

// changedBy returns a line whose meaning an edit changes for a resource or an output, if there is one.
// The old keys are not known, so both sides get made-up values for all that b waits for.
func (v *View) changedBy(b record.Blocker, edited []Node, changed *Graph) (record.Place, bool) {
	madeUp := map[addr.Addr]*plan.Change{}
	for _, s := range v.waitsOfAllCalls(b) {
		if c := cmp.Or(madeUp[s.Addr], v.Values().Change(s.Addr)); c != nil && s.Attribute != "" {
			madeUp[s.Addr] = c.WithText(s.Attribute, s.Name())
		}
	}
	// What exists under an old key would be known on one side only.
	facts, reached := v.facts, v.deps.Downstream(edited...)
	others := list.Filter(v.Values().Objects, func(o *plan.Object) bool { return !reached.Has(NodeOf(o.Addr)) })
	values := plan.New(v.Values().Changes, others).With(slices.Collect(maps.Values(madeUp)))
	values.Variables = v.Values().Variables
	facts.Values = values.As(v.basis)
	before, after := v.View(facts), changed.View(facts)
	// While the old keys stay open, so does all that is made from them.
	isComparable := !before.instancesOf(NodeOf(b.Block)).keys[addr.AnyKey]
	for _, n := range append(reached.Blocks(), list.Filter(v.deps.Outputs(""), reached.Has)...) {
		block, old, now := v.deps.Block(n), before.instancesOf(n), after.instancesOf(n)
		if n == NodeOf(b.Block) || !maps.Equal(old.keys, now.keys) {
			if use := changed.keyAsValue(n, reached); use >= 0 {
				return placeOf(argumentsOf(block)[use].Range), true
			}
		}
		cannotTell := before.Degraded() != nil || after.Degraded() != nil
		if cannotTell || isComparable && old.count != now.count || v.losesNeed(n, b, changed) {
			return placeOf(cmp.Or(block.Repetition(), &config.Expr{Range: block.Ranges[0]}).Range), true
		}
		for i, argument := range argumentsOf(block) {
			isKnown := !old.open[i] && !now.open[i]
			if (isComparable || isKnown) && !maps.Equal(old.digests[i], now.digests[i]) {
				return placeOf(argument.Range), true
			}
		}
	}
	return record.Place{}, false
}

// waitsOfAllCalls returns the prerequisites of b, and those of its block in the other calls of its module.
func (v *View) waitsOfAllCalls(b record.Blocker) []record.Prerequisite {
	n, all := NodeOf(b.Block), slices.Clone(b.Prerequisites)
	for _, path := range v.callsLike(n.Path) {
		if twin := (Node{Path: path, Name: n.Name}); twin != n && v.Blocked(twin.Addr()) {
			for _, other := range v.Trace(record.Blocker{Kind: b.Kind, Argument: b.Argument}, twin) {
				all = append(all, other.Prerequisites...)
			}
		}
	}
	return all
}

// callsLike returns the path of every module that has the same folder as the one at path.
func (g *Graph) callsLike(path string) []string {
	return list.Filter(g.deps.Paths(), func(other string) bool { return g.deps.Dir(other) == g.deps.Dir(path) })
}

// losesNeed reports whether a block has come after a prerequisite of b, and no longer does after an edit.
func (g *Graph) losesNeed(n Node, b record.Blocker, changed *Graph) bool {
	old, now := list.Set(g.deps.Needs(n)), list.Set(changed.deps.Needs(n))
	return slices.ContainsFunc(b.Prerequisites, func(s record.Prerequisite) bool {
		return old[NodeOf(s.Addr)] && !now[NodeOf(s.Addr)]
	})
}

func argumentsOf(b *config.Block) []*config.Expr { return slices.Concat(b.Exprs(), b.Hooks, b.Checks) }

// instances is what a block comes to, in all instances of its module.
type instances struct {
	keys  map[addr.Key]bool
	count int
	// These go by the index of an argument: the values that it takes, and whether a part of one is unknown.
	digests map[int]map[string]bool
	open    map[int]bool
}

func (v *View) instancesOf(n Node) instances {
	all := instances{keys: map[addr.Key]bool{}, digests: map[int]map[string]bool{}, open: map[int]bool{}}
	arguments := argumentsOf(v.deps.Block(n))
	note := func(argument *config.Expr, given value.Value) {
		i := slices.Index(arguments, argument)
		digest, whole := given.Digest()
		if given.Scan().Invalid {
			digest, whole = "invalid", true
		}
		all.open[i] = all.open[i] || !whole
		memo.Get(all.digests, i, func() map[string]bool { return map[string]bool{} })[digest] = true
	}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			if key.Unknown() {
				key = addr.AnyKey
			}
			all.keys[key], all.count = true, all.count+1
			if b.Kind != config.Call { // its inputs show in what the module makes of them
				scope.EachArgument(b, key, note)
			}
		})
	})
	return all
}

// keyAsValue returns the index of an argument that uses each.key for more than to look up what an edit has reached,
// or -1. That shows also where values cannot be compared.
func (g *Graph) keyAsValue(n Node, reached *deps.Downstream) int {
	isKey := func(e hclsyntax.Expression) bool { return config.Dotted(e) == "each.key" }
	isLookup := func(index *hclsyntax.IndexExpr) bool {
		edges := g.deps.Referred(n.Path, &config.Expr{Syntax: index.Collection})
		return isKey(index.Key) && slices.ContainsFunc(deps.Ends(edges), reached.Has)
	}
	return slices.IndexFunc(argumentsOf(g.deps.Block(n)), func(e *config.Expr) bool {
		uses := list.Filter(config.Find[hclsyntax.Expression](e.Syntax), isKey)
		return len(uses) > len(list.Filter(config.Find[*hclsyntax.IndexExpr](e.Syntax), isLookup))
	})
}

// changesList reports whether, with the values in the state, two lists in some blocks have different elements.
func (v *View) changesList(blocks []Node, before, after hclsyntax.Expression) (changes bool) {
	applied := v.asApplied(v.Graph)
	applied.ask(func() {
		for _, n := range blocks {
			for _, scope := range applied.ev.Scopes(n.Path) {
				old, known := elementsOf(scope, before)
				now, alsoKnown := elementsOf(scope, after)
				changes = changes || known && alsoKnown && !slices.EqualFunc(old, now, cty.Value.RawEquals)
			}
		}
	})
	return changes
}

func elementsOf(scope *eval.Scope, list hclsyntax.Expression) (elements []cty.Value, known bool) {
	all := scope.Eval(nil, addr.NoKey, &config.Expr{Syntax: list}).Scan()
	if !all.Concrete || all.Value.IsNull() || !all.Value.CanIterateElements() {
		return nil, false
	}
	return all.Value.AsValueSlice(), true
}
