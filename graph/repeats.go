package graph

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// A set has one instance for two equal elements, and a map has two. These may be equal only with other variables.

// isOftenShared matches the attributes that name something which several objects belong to.
var isOftenShared = regexp.MustCompile(`^(vpc|subnet|owner|account|tenant|project)(_id)?$|(^|_)(zone|region|location)$`).MatchString

// mayRepeat reports whether two new keys could stand for one old one. v has the edit, and old has the paths of b.
func (v *View) mayRepeat(old *View, e triedEdit, b record.Blocker, s record.Prerequisite) (may bool) {
	if !e.FromSet && !e.FromObject {
		return false // a loop fails on a key that comes twice
	}
	members, isWrittenOut := v.deps.Block(NodeOf(b.Block)).Repetition().Syntax.(*hclsyntax.ObjectConsExpr)
	if isWrittenOut && len(members.Items) == 1 {
		return false
	}
	allSteps := list.FlatMap(b.Prerequisites, func(other record.Prerequisite) []record.Hop { return stepsOf(b, other) })
	for n, argument := range old.argumentsOn(allSteps) {
		// Other roots choose the inputs, and only they could say which are equal.
		if old.chooses(n.Path, argument) || e.Inputs == nil && old.isShared(n) && old.joinsInputs(n.Path, argument) {
			return true
		}
	}
	if !e.FromSet {
		return false
	}
	picks, source := old.picksOn(stepsOf(b, s)), NodeOf(s.Addr)
	isComputed := func(pick hclsyntax.Expression) bool { return config.Dotted(pick) == "" }
	isShared := isOftenShared(s.Attribute) || old.outputsMayRepeat(source, s.Attribute)
	if isShared || slices.ContainsFunc(picks, isComputed) || old.isHandedOn(b, s) {
		return true
	} else if len(v.Values().ObjectsOf(source.Path, source.Name)) > 0 {
		return false // where ids exist, a known element need not be a variable's
	}
	v.ask(func() {
		scope, block := v.ev.Find(b.Addr)
		items, _ := scope.Eval(nil, addr.NoKey, block.Repetition()).Items()
		may = slices.ContainsFunc(items, func(item value.Item) bool { return isNamedApart(item, picks != nil) })
	})
	return may
}

// argumentsOn yields the arguments that stand at the steps of a path, each with its block.
func (g *Graph) argumentsOn(steps []record.Hop) iter.Seq2[Node, *config.Expr] {
	return func(yield func(Node, *config.Expr) bool) {
		for _, at := range list.Unique(list.Map(steps, func(step record.Hop) record.Place { return step.Place })) {
			for _, n := range list.UniqueBy(g.Locate(at, ""), g.deps.Block) {
				for _, argument := range exprsOn(g.deps.Block(n), at.Line) {
					if !yield(n, argument) {
						return
					}
				}
			}
		}
	}
}

// isHandedOn reports whether a path leads through a resource or a module whose instances may be given the same value.
func (g *Graph) isHandedOn(b record.Blocker, s record.Prerequisite) bool {
	ends := append(NodeOf(b.Block).Enclosing(), NodeOf(s.Addr))
	steps := list.Filter(s.Path, func(step record.Hop) bool { return step.Kind != value.Instances })
	for n, argument := range g.argumentsOn(steps) {
		block := g.deps.Block(n)
		isEnd := slices.ContainsFunc(ends, func(end Node) bool { return g.deps.Block(end) == block })
		if !isEnd && block.Repetition() != nil && (block.Managed() || block.Kind == config.Call && !g.isOwnToEach(n, argument)) {
			return true
		}
	}
	return false
}

// isOwnToEach reports whether each instance of a call takes an argument from another instance of a resource.
func (g *Graph) isOwnToEach(call Node, argument *config.Expr) bool {
	forEach := g.deps.Block(call).Meta["for_each"]
	if argument == forEach || forEach != nil && strings.HasPrefix(config.Dotted(argument.Syntax), "each.value.") {
		return g.managed(Node{Path: call.Path, Name: config.Dotted(forEach.Syntax)})
	}
	indexes := config.Find[*hclsyntax.IndexExpr](argument.Syntax)
	return len(indexes) == 1 && showsOwnKey(indexes[0].Key)
}

func (g *Graph) leadsToResource(path string, e hclsyntax.Expression) bool {
	from := deps.Ends(g.deps.Referred(path, &config.Expr{Syntax: e}))
	return slices.ContainsFunc(append(g.deps.Needs(from...), from...), g.managed)
}

// joinsInputs reports whether an argument makes one collection of several inputs of its module.
func (g *Graph) joinsInputs(path string, argument *config.Expr) bool {
	hasInput := func(e hclsyntax.Expression) bool {
		reached := deps.Walk(deps.Ends(g.deps.Referred(path, &config.Expr{Syntax: e})), func(n Node) []Node {
			if b := g.deps.Block(n); b != nil && b.Kind == config.Local {
				return deps.Ends(g.deps.Referred(path, b.Exprs()...))
			}
			return nil
		})
		return slices.ContainsFunc(reached, func(n Node) bool { return strings.HasPrefix(n.Name, "var.") })
	}
	return slices.ContainsFunc(config.Find[hclsyntax.Expression](argument.Syntax), func(e hclsyntax.Expression) bool {
		var parts []hclsyntax.Expression
		switch e := e.(type) {
		case *hclsyntax.TupleConsExpr:
			parts = e.Exprs
		case *hclsyntax.ObjectConsExpr:
			parts = list.Map(e.Items, func(item hclsyntax.ObjectConsItem) hclsyntax.Expression { return item.KeyExpr })
		case *hclsyntax.FunctionCallExpr:
			parts = argumentsIn(e, "concat", "setunion")
		}
		return len(list.Filter(parts, hasInput)) > 1
	})
}

// outputsMayRepeat reports whether the instances of a terraform_data may hand on the same input.
func (g *Graph) outputsMayRepeat(n Node, attribute string) bool {
	block := g.deps.Block(n)
	if n.Type() != "terraform_data" || attribute != "output" || block == nil || block.Repetition() == nil {
		return false
	}
	input := block.Args["input"]
	return input == nil || !showsOwnKey(input.Syntax)
}

// showsOwnKey reports whether an expression is the key of its instance, or a text with that in it.
func showsOwnKey(e hclsyntax.Expression) bool {
	if text, isText := e.(*hclsyntax.TemplateExpr); isText {
		return slices.ContainsFunc(text.Parts, showsOwnKey)
	}
	return config.Dotted(e) == "each.key" || config.Dotted(e) == "count.index"
}

// isNamedApart reports whether a variable has chosen an element, and its key does not follow that choice.
func isNamedApart(item value.Item, isPicked bool) bool {
	key, _ := item.Key.Cty()
	name, _ := config.KeyOf(key).AsName()
	if text, known := item.Value().Text(); known {
		return text != name
	}
	return isPicked && !slices.ContainsFunc(item.Value().Waits().List(), func(wait value.Wait) bool {
		return slices.ContainsFunc(append(list.Map(wait.Addr.Module.Steps(), keyOfStep), wait.Addr.Key), func(k addr.Key) bool {
			return k == addr.Name(name) || k.String() == "["+name+"]"
		})
	})
}

func keyOfStep(step addr.Step) addr.Key { return step.Key }

// picksOn returns the indexes by which the loops on a path pick instances, other than by their own distinct keys.
func (g *Graph) picksOn(steps []record.Hop) (picks []hclsyntax.Expression) {
	for n, argument := range g.argumentsOn(steps) {
		for _, loop := range config.Find[*hclsyntax.ForExpr](argument.Syntax) {
			picks = append(picks, g.picksIn(n.Path, loop)...)
		}
	}
	return picks
}

func (g *Graph) picksIn(path string, loop *hclsyntax.ForExpr) (picks []hclsyntax.Expression) {
	note := func(collection, index hclsyntax.Expression) {
		isOwnKey := loop.KeyVar != "" && config.Dotted(index) == loop.KeyVar
		if !isOwnKey && g.leadsToResource(path, collection) {
			picks = append(picks, index)
		}
	}
	// An element with a fall-back may be the same as any other that falls back.
	call, isCall := loop.ValExpr.(*hclsyntax.FunctionCallExpr)
	if _, isChoice := loop.ValExpr.(*hclsyntax.ConditionalExpr); isChoice || isCall && slices.Contains([]string{"coalesce", "try"}, call.Name) {
		picks = append(picks, loop.ValExpr)
	}
	for _, index := range config.Find[*hclsyntax.IndexExpr](loop.ValExpr) {
		note(index.Collection, index.Key)
	}
	for _, call := range config.Find[*hclsyntax.FunctionCallExpr](loop.ValExpr) {
		if call.Name == "element" && len(call.Args) > 0 {
			note(call.Args[0], call) // it wraps around
		} else if call.Name == "lookup" && len(call.Args) > 1 {
			note(call.Args[0], call.Args[1])
		}
	}
	return picks
}
