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
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A plan of the real state shows what an edit does to the objects that exist there.
// These questions ask the same of the objects that a new environment will get.

// keepsArguments reports whether each resource is given the same under its new keys as under the old ones.
// The old keys are not known, so both sides get made-up values for all that b waits for.
func (v *View) keepsArguments(b record.Blocker, edited []Node, changed *Graph) bool {
	madeUp := map[addr.Addr]*plan.Change{}
	for _, s := range b.Prerequisites {
		if c := cmp.Or(madeUp[s.Addr], v.Values().Change(s.Addr)); c != nil && s.Attribute != "" {
			madeUp[s.Addr] = c.WithText(s.Attribute, s.Name())
		}
	}
	facts := v.facts
	facts.Values = facts.Values.With(slices.Collect(maps.Values(madeUp)))
	before, after, reached := v.View(facts), changed.View(facts), v.deps.Downstream(edited...)
	for _, n := range reached.Blocks() {
		old, now := before.instancesOf(n), after.instancesOf(n)
		if (n == NodeOf(b.Block) || !maps.Equal(old.keys, now.keys)) && changed.takesKeyAsValue(n, reached) {
			return false
		}
		for i, values := range old.arguments {
			if !values[unknownDigest] && !now.arguments[i][unknownDigest] && !maps.Equal(values, now.arguments[i]) {
				return false
			}
		}
	}
	return true
}

// instances is the keys that a block has in any module instance, and the values that each of its arguments takes.
type instances struct {
	keys      map[addr.Key]bool
	arguments []map[string]bool // of digests; nil unless it is a resource
}

const unknownDigest = ""

func (v *View) instancesOf(n Node) instances {
	all, block := instances{keys: map[addr.Key]bool{}}, v.deps.Block(n)
	if block.Kind == config.Resource {
		all.arguments = list.Map(block.Exprs(), func(*config.Expr) map[string]bool { return map[string]bool{} })
	}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			all.keys[key] = true
			for i, argument := range b.Exprs()[:len(all.arguments)] {
				digest, whole := scope.Eval(b, key, argument).Digest()
				if !whole {
					digest = unknownDigest
				}
				all.arguments[i][digest] = true
			}
		})
	})
	return all
}

// takesKeyAsValue reports whether a block uses each.key for more than to look up what an edit has reached.
// That shows also where values cannot be compared.
func (g *Graph) takesKeyAsValue(n Node, reached *deps.Downstream) bool {
	b, uses := g.deps.Block(n), 0
	isReached := func(e *config.Expr) bool {
		return slices.ContainsFunc(deps.Ends(g.deps.Referred(n.Path, e)), reached.Has)
	}
	for _, e := range slices.Concat(b.Exprs(), b.Hooks, b.Checks) {
		for _, use := range config.Find[*hclsyntax.ScopeTraversalExpr](e.Syntax) {
			if config.Dotted(use) == "each.key" {
				uses++
			}
		}
		for _, index := range config.Find[*hclsyntax.IndexExpr](e.Syntax) {
			if config.Dotted(index.Key) == "each.key" && isReached(&config.Expr{Syntax: index.Collection}) {
				uses--
			}
		}
	}
	return uses > 0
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
