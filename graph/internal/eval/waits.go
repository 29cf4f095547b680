package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/memo"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// BodyWaits returns what any argument of one instance of b waits for.
func (s *Scope) BodyWaits(b *config.Block, key addr.Key) *value.Waits {
	return s.env(b, key).bodyWaits(b.Body)
}

// IndexWaits returns what the keys in an address wait for, as in provider = p[key].
func (s *Scope) IndexWaits(b *config.Block, key addr.Key, address *config.Expr) *value.Waits {
	var waits []*value.Waits
	if address != nil {
		for _, index := range config.Find[*hclsyntax.IndexExpr](address.Syntax) {
			waits = append(waits, s.env(b, key).computedKey(index.Key).Waits())
		}
	}
	return value.Join(waits...)
}

func (e *env) bodyWaits(body config.Body) *value.Waits {
	var waits []*value.Waits
	for _, name := range slices.Sorted(maps.Keys(body.Args)) {
		argument := body.Args[name]
		step := hop(value.Reference, "argument "+name, argument.Range)
		waits = append(waits, e.eval(argument.Syntax).Scan().Waits.Via(step))
	}
	for _, nested := range body.Nested {
		if nested.ForEach == nil {
			waits = append(waits, e.bodyWaits(nested.Body))
			continue
		}
		collection := e.eval(nested.ForEach.Syntax)
		step := hop(value.Reference, "dynamic "+nested.Type, nested.ForEach.Range)
		waits = append(waits, collection.Waits().Via(step))
		items, confidence := iterate(collection)
		for _, item := range items {
			waits = append(waits, e.iterating(nested, item).bodyWaits(nested.Body).AtMost(confidence))
		}
	}
	return value.Join(waits...)
}

// EachArgument visits the value of all that one instance of b evaluates, once for each element of a dynamic block.
func (s *Scope) EachArgument(b *config.Block, key addr.Key, visit func(*config.Expr, value.Value)) {
	s.env(b, key).eachArgument(b.Body, visit)
	for _, e := range slices.Concat(b.Hooks, b.Checks) {
		visit(e, s.Eval(b, key, e))
	}
}

func (e *env) eachArgument(body config.Body, visit func(*config.Expr, value.Value)) {
	for _, argument := range body.Args {
		visit(argument, e.eval(argument.Syntax))
	}
	for _, nested := range body.Nested {
		if nested.ForEach == nil {
			e.eachArgument(nested.Body, visit)
			continue
		}
		items, _ := iterate(e.eval(nested.ForEach.Syntax))
		for _, item := range items {
			e.iterating(nested, item).eachArgument(nested.Body, visit)
		}
	}
}

// iterating returns the inside of a dynamic block, for one element of its for_each.
func (e *env) iterating(block *config.Nested, item value.Item) *env {
	key := func() value.Value { return item.Key }
	iterator := value.ObjectOf(map[string]func() value.Value{"key": key, "value": item.Value})
	return e.with(block.Iterator, func() value.Value { return iterator })
}

// readWaits returns what keeps the engine from reading a data source or opening
// an ephemeral resource: unknown arguments, and pending changes to the resources
// that it names or that it or one of its modules depends on.
func (r *instance) readWaits() *value.Waits {
	s, b := r.scope, r.block
	path, deferred := s.Addr.Path(), hop(record.DataSource, r.name(), b.Ranges[0])
	waits := []*value.Waits{r.bodyWaits(b.Body)}
	if b.IsData() {
		for _, edge := range s.ev.graph.Referred(path, b.Inputs()...) {
			waits = append(waits, s.ev.pendingIn(edge.To, s))
		}
	}
	waits = append(waits, s.ev.orderedAfter(path, b, s))
	for outer := s; outer.parent != nil; outer = outer.parent {
		call := outer.parent.node(outer.call)
		find := func() *value.Waits { return s.ev.orderedAfter(call.Path, outer.call, nil) }
		waits = append(waits, memo.Get(s.ev.callWaits, call, find))
	}
	// This comes last, so that a path names a condition only if nothing else defers the read.
	all := value.Join(append(waits, r.checkWaits())...)
	if all == nil && r.planned && s.ev.Values.Basis != plan.ExpectedPlan {
		all = value.WaitFor(value.Origin{Kind: value.Untraced, Addr: r.addr, Range: b.Ranges[0]})
	}
	return all.Via(deferred)
}

// ReadWaits returns what puts off the read of one instance of a data source.
func (s *Scope) ReadWaits(b *config.Block, key addr.Key) *value.Waits {
	return (&instance{env: s.env(b, key), addr: s.Address(b, key)}).readWaits()
}

// AsksTheSame reports whether a read that is put off has the arguments with which a stored result was read.
func (s *Scope) AsksTheSame(b *config.Block, read *plan.Change, stored *plan.Object) bool {
	planned, unknown, old := plan.Open(read.After), plan.Open(read.AfterUnknown), plan.Open(stored.Values)
	names := list.Filter(plan.MemberNames(planned, unknown), func(name string) bool {
		isBlock := slices.ContainsFunc(b.Nested, func(n *config.Nested) bool { return n.Type == name })
		// A trial plan's copy sets an argument of its own.
		return isBlock || b.Args[name] != nil || plan.Strings(planned.At(name)) == nil
	})
	return s.BodyWaits(b, read.Addr.Key) == nil && !slices.ContainsFunc(names, func(name string) bool {
		// The engine does not know an argument that comes from another such read.
		if b.Args[name] != nil && plan.AnyFlagged(unknown.At(name)) {
			given := s.Eval(b, read.Addr.Key, b.Args[name])
			return !given.Null() && differ(given, old.At(name)) != Stays
		}
		return !plan.Agrees(planned.At(name), unknown.At(name), old.At(name))
	})
}

// checkWaits returns what a precondition or a postcondition makes a data source wait for: all its dependencies.
func (r *instance) checkWaits() *value.Waits {
	s, check := r.scope, r.block.FirstCheck
	if check == nil || !r.block.IsData() {
		return nil
	}
	waits := list.Map(s.ev.graph.Needs(s.node(r.block)), func(n deps.Node) *value.Waits { return s.ev.pendingIn(n, s) })
	return value.Join(waits...).Via(hop(record.ReadCondition, check.Name+" of "+r.block.Name, check.Range))
}

// orderedAfter returns the pending changes that a block's depends_on covers.
func (ev *Evaluator) orderedAfter(path string, b *config.Block, from *Scope) *value.Waits {
	dependsOn := b.Meta["depends_on"]
	if dependsOn == nil {
		return nil
	}
	var waits []*value.Waits
	for _, edge := range ev.graph.Referred(path, dependsOn) {
		for _, n := range ev.graph.Covered(edge.To) {
			waits = append(waits, ev.pendingIn(n, from))
			if n.Whole() {
				// The block or the module instance of a removal may be gone from the configuration.
				waits = append(waits, waitsFor(ev.Values.RemovalsIn(n.Path), dependsOn.Range))
			}
		}
	}
	return value.Join(waits...).Via(hop(record.DependsOn, "depends_on of "+b.Name, dependsOn.Range))
}

// waitsFor returns a wait for any change to some instances.
func waitsFor(instances []addr.Addr, place hcl.Range) *value.Waits {
	return value.Join(list.Map(instances, func(a addr.Addr) *value.Waits {
		return value.WaitFor(value.Origin{Kind: value.Resource, Addr: a, Range: place})
	})...)
}

type pendingKey struct {
	node  deps.Node
	scope *Scope // nil for every instance of the module
}

// pendingIn returns the pending changes of a managed resource, as a block in
// from sees them: within one module, only its own instance counts. A deposed object puts off no read.
func (ev *Evaluator) pendingIn(n deps.Node, from *Scope) *value.Waits {
	b := ev.graph.Block(n)
	if b == nil || !b.Managed() {
		return nil
	}
	if from != nil && from.Addr.Path() != n.Path {
		from = nil
	}
	return memo.Get(ev.pending, pendingKey{n, from}, func() *value.Waits {
		scopes := []*Scope{from}
		if from == nil {
			scopes = ev.Scopes(n.Path)
		}
		pending := list.FlatMap(scopes, func(scope *Scope) []addr.Addr { return scope.Pending(b) })
		// An instance of the module that is going has no scope.
		for _, c := range ev.Values.ChangesOf(n.Path, n.Name) {
			if from == nil && c.Removes() && !c.Deposed {
				pending = append(pending, c.Addr)
			}
		}
		return waitsFor(pending, b.Ranges[0])
	})
}

// Pending returns the instances of a managed resource that have a change
// planned, or that the engine has not reached and that are expected to change.
func (s *Scope) Pending(b *config.Block) []addr.Addr {
	block := s.Address(b, addr.NoKey)
	pending := list.Map(s.ev.keys().changing[block], func(key addr.Key) addr.Addr { return s.Address(b, key) })
	if s.ev.reached(s.node(b)) {
		return pending
	}
	x := s.Instances(b)
	for _, key := range x.Keys {
		a := s.Address(b, key)
		if s.ev.Values.Change(a) == nil && (s.ev.Values.Object(a) == nil || s.ExpectedAction(b, key) != Stays) {
			pending = append(pending, a)
		}
	}
	for _, key := range s.ev.keys().unplanned[block] {
		if s.ev.Reached != nil && !x.Undecided && !slices.Contains(x.Keys, key) {
			pending = append(pending, s.Address(b, key))
		}
	}
	return pending
}
