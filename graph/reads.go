package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// These questions are about values that are known too early: the engine reads a
// data source at plan time unless it names a pending resource directly.

// PendingInputs returns the pending resources that n's arguments refer to, through
// locals, variables, outputs and data sources. With a line, only arguments on that line count.
func (v *View) PendingInputs(n Node, line int) []record.Prerequisite {
	b := v.deps.Block(n)
	if b == nil {
		return nil
	}
	walk := &referenceWalk{view: v, seen: map[Node]bool{n: true}}
	walk.exprs(n, exprsOn(b, line), nil)
	return walk.found
}

// exprsOn returns the expressions that a plan evaluates on one line of a block, or with 0 on any.
func exprsOn(b *config.Block, line int) []*config.Expr {
	all := present(slices.Concat(b.Exprs(), b.Checks, []*config.Expr{b.Repetition()}))
	return list.Filter(all, func(e *config.Expr) bool { return line <= 0 || config.Spans(e.Range, line) })
}

// uses returns the attributes of a resource that n's arguments are built on, with no managed resource in between.
// An empty name is all of them. A data source passes on what it was given, since modules often read a resource back.
func (g *Graph) uses(n, resource Node) (attributes []string) {
	type visit struct {
		node      Node
		attribute string
		reader    string // the type of the nearest data source on the way
	}
	follow := func(path, reader string, exprs ...*config.Expr) (next []visit) {
		for _, ref := range list.FlatMap(exprs, (*config.Expr).Refs) {
			if edge, ok := g.deps.Follow(path, ref); ok {
				next = append(next, visit{edge.To, ref.Attr, reader})
			}
		}
		return next
	}
	if start := g.deps.Block(n); start != nil {
		deps.Walk(follow(n.Path, "", start.Inputs()...), func(at visit) []visit {
			switch b := g.deps.Block(at.node); {
			case b == nil || b.Managed() && at.node != resource:
			case b.Managed() && at.node.Type() == at.reader:
				attributes = append(attributes, "") // whatever it was looked up by, the lookup has all of it
			case b.Managed():
				attributes = append(attributes, at.attribute)
			case b.Kind == config.Variable:
				return follow(deps.CallOf(at.node.Path).Path, at.reader, g.deps.Argument(at.node))
			case b.Kind == config.Resource:
				return follow(at.node.Path, at.node.Type(), b.Inputs()...)
			default:
				return follow(at.node.Path, at.reader, b.Exprs()...)
			}
			return nil
		})
	}
	return attributes
}

// BuiltAlongside returns the resources that a data source on a prerequisite's path may be
// looking for: those that are built on the same attribute of the prerequisite as it is.
func (v *View) BuiltAlongside(prerequisite record.Prerequisite) (siblings []Node) {
	parent := NodeOf(prerequisite.Addr)
	isWaitedFor := func(attribute string) bool { return attribute == "" || attribute == prerequisite.Attribute }
	for _, data := range list.Map(prerequisite.Reads(), NodeOf) {
		read, needsRead := v.uses(data, parent), v.DependingOn([]Node{data})
		isShared := func(attribute string) bool {
			if prerequisite.Attribute == "" {
				return slices.Contains(read, attribute)
			}
			return isWaitedFor(attribute) && slices.ContainsFunc(read, isWaitedFor)
		}
		for _, n := range v.Dependents(parent) {
			if !needsRead(n) && slices.ContainsFunc(v.uses(n, parent), isShared) {
				siblings = append(siblings, n)
			}
		}
	}
	return siblings
}

// ReadsOutside reports whether some blocks depend on a lookup or a file, which a command may change.
func (g *Graph) ReadsOutside(nodes []Node) bool {
	return slices.ContainsFunc(append(g.deps.Needs(nodes...), nodes...), func(n Node) bool {
		b := g.deps.Block(n)
		if b == nil {
			return false
		}
		isRead := b.Kind == config.Resource && !b.Managed()
		exprs := b.Inputs()
		if b.Kind == config.Variable {
			exprs = append(exprs, g.deps.Argument(n))
		}
		return isRead || slices.ContainsFunc(present(exprs), (*config.Expr).ReadsFiles)
	})
}

// StaleInputs returns the pending changes that may fill in an empty string or a null which n is given
// on one line. If no argument stands there, those that mentioned accepts count.
func (v *View) StaleInputs(n Node, line int, mentioned func(argument string) bool) []record.Prerequisite {
	b := v.deps.Block(n)
	if b == nil {
		return nil
	}
	exprs := exprsOn(b, line)
	if b.Kind == config.Variable && v.deps.Argument(n) != nil {
		n, exprs = deps.CallOf(n.Path), []*config.Expr{v.deps.Argument(n)}
	} else if len(exprs) == 0 {
		exprs = list.Filter(exprsOn(b, 0), func(e *config.Expr) bool { return mentioned(e.Name) })
	}
	walk := &referenceWalk{view: v, seen: map[Node]bool{n: true}}
	walk.exprs(n, v.emptyParts(n, exprs), nil)
	return list.Filter(walk.found, v.mayFillIn)
}

// emptyParts returns the references in some expressions that come to an empty string or a null, in any instance of n.
func (v *View) emptyParts(n Node, exprs []*config.Expr) (empty []*config.Expr) {
	var parts []*config.Expr
	for _, e := range exprs {
		for _, part := range config.Find[hclsyntax.Expression](e.Syntax) {
			switch part.(type) {
			case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr,
				*hclsyntax.IndexExpr, *hclsyntax.FunctionCallExpr:
				parts = append(parts, &config.Expr{Syntax: part, Range: part.Range()})
			}
		}
	}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			parts = slices.DeleteFunc(parts, func(part *config.Expr) bool {
				given := scope.Eval(b, key, part)
				isEmpty := given.Waits() == nil && (given.Null() || given.EmptyText())
				if isEmpty {
					empty = append(empty, part)
				}
				return isEmpty
			})
		})
	})
	return empty
}

// mayFillIn reports whether a change can give another value than the plan has. A data source is read before
// it, and a provider can leave an attribute of its own as it was.
// What the configuration sets is as planned, and so is all of terraform_data.
func (v *View) mayFillIn(s record.Prerequisite) bool {
	if slices.ContainsFunc(s.Path, func(hop record.Hop) bool { return hop.Kind == record.DataSource }) {
		return true
	}
	c, b := v.facts.Values.Change(s.Addr), v.deps.Block(NodeOf(s.Addr))
	return c != nil && c.Actions.Update() && b != nil && b.Args[s.Attribute] == nil && !isBuiltin(s.Addr)
}

// StaleLookups returns the pending changes that may alter what a failed lookup on one line of n is made in.
// There are none if the line fails whatever those changes do, as with a misspelt attribute.
func (v *View) StaleLookups(n Node, line int) []record.Prerequisite {
	read, values := map[addr.Addr]bool{}, v.facts.Values
	var unsettled []*plan.Change
	for _, data := range v.deps.Needs(n) {
		if !strings.HasPrefix(data.Name, "data.") {
			continue
		}
		inputs := v.ReadInputs(data)
		for _, input := range inputs {
			read[input.Addr] = true
		}
		for _, o := range values.ObjectsOf(data.Path, data.Name) {
			if len(inputs) > 0 {
				asRead := &plan.Change{Addr: o.Addr, Actions: tfjson.Actions{tfjson.ActionRead}, After: o.Values}
				unsettled = append(unsettled, asRead.WithUnknown(v.staleAttributes(asRead)))
			}
		}
	}
	var prerequisites []record.Prerequisite
	for _, s := range v.PendingInputs(n, line) {
		c := values.Change(s.Addr)
		if c == nil {
			continue // only a deposed object is left, which nothing can refer to
		}
		if stale := v.staleAttributes(c); len(stale) > 0 || read[s.Addr] {
			prerequisites, unsettled = append(prerequisites, s), append(unsettled, c.WithUnknown(stale))
		}
	}
	facts := v.facts
	facts.Values = values.With(unsettled)
	if v.View(facts).fails(n, line) {
		return nil
	}
	return prerequisites
}

// ReadInputs returns the pending changes that may alter what a data source or an ephemeral resource reads.
func (v *View) ReadInputs(n Node) []record.Prerequisite {
	return slices.DeleteFunc(v.PendingInputs(n, 0), func(s record.Prerequisite) bool {
		// Updating a terraform_data changes nothing outside the state, though what it comes after may.
		c := v.facts.Values.Change(s.Addr)
		return c != nil && c.Actions.Update() && isBuiltin(s.Addr) && len(v.PendingDependencies(NodeOf(s.Addr))) == 0
	})
}

func isBuiltin(a addr.Addr) bool { return strings.HasPrefix(a.Name, "terraform_data.") }

// staleAttributes returns those that a plan has, but that may lead to something else once a change is made:
// what a read gave, what a provider has left as it was in an update, and the name of a file that gets written.
func (v *View) staleAttributes(c *plan.Change) []string {
	b := v.deps.Block(NodeOf(c.Addr))
	mayBeStale := c.Actions.Read() || c.Actions.Update() && !isBuiltin(c.Addr)
	return slices.DeleteFunc(plan.MemberNames(plan.Open(c.After)), func(name string) bool {
		fromProvider := mayBeStale && b != nil && b.Args[name] == nil
		return !fromProvider && !fileAttribute.MatchString(name)
	})
}

// fails reports whether an argument on one line of n is sure to be an error, in any instance.
func (v *View) fails(n Node, line int) (fails bool) {
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			for _, e := range exprsOn(b, line) {
				// A dynamic block's iterator is not bound here, so only the block's own arguments count.
				own := b.Args[e.Name] == e || b.Repetition() == e || slices.Contains(b.Preconditions, e)
				fails = fails || own && scope.Eval(b, key, e).Scan().Invalid
			}
		})
	})
	return fails
}
