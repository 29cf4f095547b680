package graph

import (
	"cmp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Trace returns the blockers of a kind, among blocks for which the engine has reported an unknown value.
func (v *View) Trace(kind record.BlockerKind, nodes []Node) []record.Blocker {
	return v.trace(nodes, record.Blocker{Kind: kind}, true)
}

// TraceInstance returns a blocker if an argument of an instance is unknown, or the number of its dynamic blocks.
func (v *View) TraceInstance(kind record.BlockerKind, a addr.Addr, argument string) []record.Blocker {
	return v.trace([]Node{NodeOf(a)}, record.Blocker{Kind: kind, Addr: a, Argument: argument}, false)
}

// trace answers a question for the nodes that failed. If the engine is sure of
// an unknown value and none is found by value, the answer is by reference. So it
// is for a node whose question cannot be answered by value.
func (v *View) trace(nodes []Node, like record.Blocker, engineIsSure bool) []record.Blocker {
	var found, outlines []record.Blocker
	for _, n := range nodes {
		b := v.deps.Block(n)
		if b == nil || !v.blocked.Has(n) && engineIsSure {
			continue
		}
		q := questionFor(b, like)
		if len(q.exprs) == 0 {
			continue
		}
		outline := q.blockerAt(n)
		outline.Addr = v.label(n, unkeyed(n).Module)
		outlines = append(outlines, outline)
		traced, answered := v.byValue(outline, q)
		if !answered {
			traced = []record.Blocker{v.Widen(outline, ByReference)}
		}
		if answered || engineIsSure || len(traced[0].Prerequisites) > 0 {
			found = append(found, traced...)
		}
	}
	switch {
	case !engineIsSure || slices.ContainsFunc(found, func(b record.Blocker) bool { return b.Flaw != nil }):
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

func (v *View) byValue(outline record.Blocker, q question) (found []record.Blocker, answered bool) {
	answered = v.ask(func() {
		for _, scope := range v.ev.Scopes(outline.Block.Module.Path()) {
			b := outline
			b.Addr = v.label(NodeOf(b.Block), scope.Addr)
			waits := q.ask(scope, &b)
			unsure := b.Expected && !scope.Addr.Exact()
			if unsure {
				waits = waits.AtMost(record.Likely)
			}
			blocked := waitFor(&b, waits) || b.Flaw != nil
			// A module whose keys are not known may have no instance, and then no flaw.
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

func callOf(origin value.Origin) *record.Call {
	return &record.Call{Function: origin.Name, Place: placeOf(origin.Range)}
}

// waitFor fills in b's prerequisites, and reports whether it waits for anything.
func waitFor(b *record.Blocker, waits *value.Waits) (blocked bool) {
	var impure *record.Call
	for _, wait := range waits.List() {
		blocked = blocked || wait.Kind != value.Volatile
		switch {
		case wait.Kind == value.Impure && wait.Confidence < record.Possible:
			b.Flaw = &record.Flaw{Call: callOf(wait.Origin)}
		case wait.Kind == value.Impure:
			impure = callOf(wait.Origin)
		case wait.Kind == value.Resource:
			prerequisite := record.Prerequisite{
				Addr: wait.Addr, Attribute: wait.Name, Place: placeOf(wait.Range), Confidence: wait.Confidence,
			}
			for _, h := range wait.Path {
				hop := record.Hop{Name: h.Name, Place: placeOf(h.Range)}
				if h.Kind == value.Instances {
					prerequisite.Via = cmp.Or(prerequisite.Via, hop.Place)
				} else if h.Kind != value.Reference {
					hop.Kind = record.Cause(h.Kind)
				}
				prerequisite.Path = append(prerequisite.Path, hop)
			}
			b.Prerequisites = append(b.Prerequisites, prerequisite)
		}
	}
	if impure != nil && len(b.Prerequisites) == 0 && !b.Expected {
		b.Flaw = &record.Flaw{Call: impure}
	}
	return blocked
}

// asker finds the waits in one module instance, and may set the blocker's flaw.
type asker = func(*eval.Scope, *record.Blocker) *value.Waits

// question asks what one argument of a block waits for, in one module instance.
type question struct {
	kind     record.BlockerKind
	argument string
	exprs    []*config.Expr // nil if the question does not apply to the block
	ask      asker
}

func (q question) blockerAt(n Node) record.Blocker {
	return record.Blocker{Kind: q.kind, Argument: q.argument, Place: placeOf(q.exprs[0].Range), Block: unkeyed(n)}
}

// questionFor returns what to ask of a block for a kind of blocker. For two kinds, like has the instance too.
func questionFor(b *config.Block, like record.Blocker) (q question) {
	inInstance := func(ask func(*eval.Scope) *value.Waits) asker {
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
			own := scope.IndexWaits(b, key, b.Meta["provider"])
			return value.Join(own, scope.IndexWaits(b, key, b.Meta["providers"]))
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
func overInstances(b *config.Block, ask func(*eval.Scope, addr.Key) *value.Waits) asker {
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

// Hidden returns the blockers that the engine could not reach, since they depend on the reported ones.
// There are none without a full plan.
func (v *View) Hidden(reported []record.Blocker) []record.Blocker {
	if !v.HasFullPlan() {
		return nil
	}
	traced := map[Node]bool{}
	for _, b := range reported {
		traced[NodeOf(b.Block)] = true
	}
	var found []record.Blocker
	for _, n := range v.blocked.Blocks() {
		b := v.deps.Block(n)
		if traced[n] || v.planned[n] || b.Kind == config.Import || b.Repetition() == nil || !v.wanted(n) {
			continue
		}
		q := keysQuestion(b)
		outline := q.blockerAt(n)
		outline.Expected = true
		traced, _ := v.byValue(outline, q) // one that is missed is reported by a later plan
		found = append(found, traced...)
	}
	return found
}
