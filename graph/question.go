package graph

import (
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// question asks what one argument of a block waits for, in one module instance.
type question struct {
	kind     record.BlockerKind
	argument string
	exprs    []*config.Expr // nil if the question does not apply to the block
	ask      func(*eval.Scope, *record.Blocker) *value.Waits
}

func (q question) blockerAt(n Node) record.Blocker {
	return record.Blocker{Kind: q.kind, Argument: q.argument, Place: placeOf(q.exprs[0].Range), Block: unkeyed(n)}
}

// questionFor returns what to ask of a block for a kind of blocker. For two kinds, like has the instance too.
func questionFor(b *config.Block, like record.Blocker) (q question) {
	inInstance := func(ask func(*eval.Scope) *value.Waits) func(*eval.Scope, *record.Blocker) *value.Waits {
		return func(scope *eval.Scope, _ *record.Blocker) *value.Waits {
			if scope.Addr != like.Addr.Module && scope.Addr.Exact() {
				return nil
			}
			return ask(scope)
		}
	}
	switch q.kind = like.Kind; like.Kind {
	case record.UnknownKeys:
		q = keysQuestion(b)
	case record.UnknownImport:
		if b.Kind == config.Import {
			q.argument, q.exprs = "import", append(b.Exprs(), b.Repetition(), b.Meta["to"])
		}
		q.ask = overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
			return value.Join(scope.BodyWaits(b, key), scope.IndexWaits(b, key, b.Meta["to"]))
		})
	case record.UnknownProviderKey:
		q.argument, q.exprs = "provider key", []*config.Expr{b.Meta["provider"], b.Meta["providers"]}
		q.ask = overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
			return value.Join(scope.IndexWaits(b, key, b.Meta["provider"]), scope.IndexWaits(b, key, b.Meta["providers"]))
		})
	case record.UnknownSettings:
		q.argument, q.exprs = "settings", b.Exprs()
		q.ask = overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits { return scope.BodyWaits(b, key) })
	case record.UnknownLifecycle, record.UnknownActionCondition, record.UnknownActionConfig:
		q = lifecycleQuestion(b)
	case record.UnknownArgument:
		only := withOnly(b, like.Argument)
		q.argument, q.exprs = like.Argument, only.Exprs()
		q.ask = inInstance(func(scope *eval.Scope) *value.Waits { return scope.BodyWaits(only, like.Addr.Key) })
	case record.UnknownDynamic:
		q.argument, q.exprs = "dynamic block", dynamicExprs(b.Body)
		q.ask = inInstance(func(scope *eval.Scope) *value.Waits { return scope.DynamicWaits(b, like.Addr.Key) })
	}
	q.exprs = present(q.exprs)
	return q
}

func present(exprs []*config.Expr) []*config.Expr {
	return list.Filter(exprs, func(e *config.Expr) bool { return e != nil })
}

func keysQuestion(b *config.Block) question {
	argument := b.Repetition()
	if argument == nil {
		return question{}
	}
	ask := func(scope *eval.Scope, blocker *record.Blocker) *value.Waits {
		x := scope.Expand(b)
		if x.Secret || x.Null {
			blocker.Flaw = &record.Flaw{Sensitive: x.Secret, Null: !x.Secret}
		}
		return x.Waits
	}
	return question{record.UnknownKeys, argument.Name, []*config.Expr{argument}, ask}
}

// overInstances joins what ask finds for each instance of b with what their keys wait for.
func overInstances(b *config.Block, ask func(*eval.Scope, addr.Key) *value.Waits) func(*eval.Scope, *record.Blocker) *value.Waits {
	return func(scope *eval.Scope, _ *record.Blocker) *value.Waits {
		x := scope.Expand(b)
		waits := []*value.Waits{x.Waits}
		for _, key := range x.Keys {
			waits = append(waits, ask(scope, key))
		}
		return value.Join(waits...)
	}
}

// lifecycleQuestion is about what the engine has to know of a resource's lifecycle to plan it: prevent_destroy and
// the conditions of its action triggers. For an action block, it is about the configuration.
func lifecycleQuestion(b *config.Block) question {
	q := question{kind: record.UnknownLifecycle, argument: "prevent_destroy"}
	q.exprs = []*config.Expr{b.Meta["prevent_destroy"]}
	for _, trigger := range b.ActionTriggers() {
		q.kind, q.argument = record.UnknownActionCondition, "action condition"
		q.exprs = append(q.exprs, trigger.Args["condition"])
	}
	if strings.HasPrefix(b.Name, "action.") {
		q.kind, q.argument, q.exprs = record.UnknownActionConfig, "action config", b.Exprs()
	}
	exprs := present(q.exprs)
	q.ask = overInstances(b, func(scope *eval.Scope, key addr.Key) *value.Waits {
		var waits []*value.Waits
		for _, e := range exprs {
			waits = append(waits, scope.Eval(b, key, e).Scan().Waits)
		}
		return value.Join(waits...)
	})
	return q
}

// withOnly returns a block without its other arguments and nested blocks.
func withOnly(b *config.Block, name string) *config.Block {
	only := *b
	only.Args = map[string]*config.Expr{}
	if b.Args[name] != nil {
		only.Args[name] = b.Args[name]
	}
	only.Nested = list.Filter(b.Nested, func(n *config.Nested) bool { return n.Type == name })
	return &only
}

func dynamicExprs(body config.Body) []*config.Expr {
	var exprs []*config.Expr
	for _, nested := range body.Nested {
		exprs = append(append(exprs, nested.ForEach), dynamicExprs(nested.Body)...)
	}
	return exprs
}
