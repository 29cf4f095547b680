package graph

import (
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// question asks what one argument of a block waits for, in one module instance.
type question struct {
	argument string
	exprs    []*config.Expr // nil if the question does not apply to the block
	ask      func(*eval.Scope, *Blocker) *value.Waits
}

// trace answers a question for the nodes that failed. If the engine is sure of
// an unknown value and none is found by value, the answer is by reference. So it
// is for a node whose question cannot be answered by value.
func (v *View) trace(nodes []Node, engineIsSure bool, pose func(*config.Block) question) []Blocker {
	var found, outlines []Blocker
	for _, n := range nodes {
		b := v.deps.Block(n)
		if b == nil || !v.blocked.Has(n) && engineIsSure {
			continue
		}
		q := pose(b)
		if q.exprs = slices.DeleteFunc(q.exprs, func(e *config.Expr) bool { return e == nil }); len(q.exprs) == 0 {
			continue
		}
		outline := Blocker{Addr: v.label(n, unkeyed(n).Module), Argument: q.argument, Place: placeOf(q.exprs[0].Range), node: n, exprs: q.exprs}
		outlines = append(outlines, outline)
		traced, answered := v.byValue(outline, q)
		if !answered {
			traced = []Blocker{v.Widen(outline, ByReference)}
		}
		if answered || engineIsSure || len(traced[0].Prerequisites) > 0 {
			found = append(found, traced...)
		}
	}
	switch {
	case !engineIsSure || slices.ContainsFunc(found, func(b Blocker) bool { return b.Flaw != nil }):
		return found
	case len(found) == 0 || !v.basis.CoversAll():
		found = outlines
	}
	for i, b := range found {
		if len(b.Prerequisites) == 0 {
			found[i] = v.Widen(b, ByReference)
		}
	}
	return found
}

func (v *View) byValue(outline Blocker, q question) (found []Blocker, answered bool) {
	answered = v.ask(func() {
		for _, scope := range v.ev.Scopes(outline.node.Path) {
			b := outline
			b.Addr = v.label(b.node, scope.Addr)
			waits := q.ask(scope, &b)
			unsure := b.Expected && !scope.Addr.Exact()
			if unsure {
				waits = waits.AtMost(Likely)
			}
			blocked := b.waitFor(waits) || b.Flaw != nil
			// A module whose keys cannot be told may have no instance, and then no flaw.
			if blocked && (!unsure || b.Flaw == nil) {
				found = append(found, b)
			}
		}
		found = v.shownBlockers(found)
	})
	if !answered {
		return nil, false
	}
	return found, true
}

// label returns the address that users know a block by: for an import, that of its resource.
func (v *View) label(n Node, module addr.Module) addr.Addr {
	if to, ok := v.deps.Imported(n); ok {
		return unkeyed(to)
	}
	return addr.Addr{Module: module, Name: n.Name}
}

func keysQuestion(b *config.Block) question {
	argument := b.Repetition()
	if argument == nil {
		return question{}
	}
	return question{argument.Name, []*config.Expr{argument}, func(scope *eval.Scope, blocker *Blocker) *value.Waits {
		x := scope.Expand(b)
		if x.Secret || x.Null {
			blocker.Flaw = &Flaw{Sensitive: x.Secret, Null: !x.Secret}
		}
		return x.Waits
	}}
}

// overInstances joins what ask finds for each instance of b with what their keys wait for.
func overInstances(b *config.Block, ask func(*eval.Scope, addr.Key) *value.Waits) func(*eval.Scope, *Blocker) *value.Waits {
	return func(scope *eval.Scope, _ *Blocker) *value.Waits {
		x := scope.Expand(b)
		waits := []*value.Waits{x.Waits}
		for _, key := range x.Keys {
			waits = append(waits, ask(scope, key))
		}
		return value.Join(waits...)
	}
}

// UnknownKeys traces the count, for_each or enabled of resources and module calls.
func (v *View) UnknownKeys(nodes []Node) []Blocker { return v.trace(nodes, true, keysQuestion) }

// UnknownImport traces everything in import blocks.
func (v *View) UnknownImport(nodes []Node) []Blocker {
	return v.trace(nodes, true, func(b *config.Block) question {
		if b.Kind != config.Import {
			return question{}
		}
		return question{"import", append(b.Exprs(), b.Repetition(), b.Meta["to"]), overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
			return value.Join(scope.BodyWaits(b, key), scope.IndexWaits(b, key, b.Meta["to"]))
		})}
	})
}

// UnknownProviderKey traces the key that picks an instance of a provider.
func (v *View) UnknownProviderKey(nodes []Node) []Blocker {
	return v.trace(nodes, true, func(b *config.Block) question {
		return question{"provider key", []*config.Expr{b.Meta["provider"], b.Meta["providers"]}, overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
			return value.Join(scope.IndexWaits(b, key, b.Meta["provider"]), scope.IndexWaits(b, key, b.Meta["providers"]))
		})}
	})
}

// UnknownLifecycle traces what the engine has to know of a resource's lifecycle to plan it: prevent_destroy and
// the conditions of its action triggers. For an action block, it traces the configuration.
func (v *View) UnknownLifecycle(nodes []Node) []Blocker {
	found := v.trace(nodes, true, func(b *config.Block) question {
		argument, exprs := "prevent_destroy", []*config.Expr{b.Meta["prevent_destroy"]}
		for _, trigger := range b.ActionTriggers() {
			argument, exprs = "action condition", append(exprs, trigger.Args["condition"])
		}
		if strings.HasPrefix(b.Name, "action.") {
			argument, exprs = "action config", b.Exprs()
		}
		exprs = slices.DeleteFunc(exprs, func(e *config.Expr) bool { return e == nil })
		return question{argument, exprs, overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
			var waits []*value.Waits
			for _, e := range exprs {
				waits = append(waits, scope.Eval(b, key, e).Scan().Waits)
			}
			return value.Join(waits...)
		})}
	})
	for at, b := range found {
		if block := v.deps.Block(b.node); strings.HasPrefix(block.Name, "action.") {
			found[at].Kind = record.ActionConfig
		} else if len(block.ActionTriggers()) > 0 {
			found[at].Kind = record.ActionCondition
		}
		for i := range b.Prerequisites {
			b.Prerequisites[i].Cause = record.LifecycleSetting
		}
	}
	return found
}

// UnknownArgument returns a blocker if one argument of an instance is unknown.
func (v *View) UnknownArgument(a addr.Addr, name string) []Blocker {
	return v.trace([]Node{NodeOf(a)}, false, func(b *config.Block) question {
		only := *b
		only.Args = map[string]*config.Expr{}
		if b.Args[name] != nil {
			only.Args[name] = b.Args[name]
		}
		only.Nested = slices.DeleteFunc(slices.Clone(b.Nested), func(n *config.Nested) bool { return n.Type != name })
		return question{name, only.Exprs(), func(scope *eval.Scope, _ *Blocker) *value.Waits {
			if scope.Addr != a.Module && scope.Addr.Exact() {
				return nil
			}
			return scope.BodyWaits(&only, a.Key)
		}}
	})
}

// UnknownDynamic returns a blocker if the number of blocks inside an instance is unknown.
func (v *View) UnknownDynamic(a addr.Addr) []Blocker {
	return v.trace([]Node{NodeOf(a)}, false, func(b *config.Block) question {
		return question{"dynamic block", dynamicExprs(b.Body), func(scope *eval.Scope, _ *Blocker) *value.Waits {
			if scope.Addr != a.Module && scope.Addr.Exact() {
				return nil
			}
			return scope.DynamicWaits(b, a.Key)
		}}
	})
}

func dynamicExprs(body config.Body) []*config.Expr {
	var exprs []*config.Expr
	for _, nested := range body.Nested {
		exprs = append(append(exprs, nested.ForEach), dynamicExprs(nested.Body)...)
	}
	return exprs
}
