package graph

import (
	"regexp"
	"slices"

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

// mayRepeat reports whether two new keys could stand for one old one. v has the edit, and old has the path of s.
func (v *View) mayRepeat(old *Graph, b record.Blocker, s record.Prerequisite) (may bool) {
	picks, source := old.picksOn(stepsOf(b, s)), NodeOf(s.Addr)
	// Several instances may be given the same value, and hand it on.
	handsOn := func(step record.Hop) bool {
		return step.Kind != value.Instances && slices.ContainsFunc(old.Locate(step.Place, ""), func(n Node) bool {
			return n.Name != source.Name && n.Name != b.Block.Name && old.managed(n) && old.deps.Block(n).Repetition() != nil
		})
	}
	isComputed := func(pick hclsyntax.Expression) bool { return config.Dotted(pick) == "" }
	isShared := isOftenShared(s.Attribute) || old.outputsMayRepeat(source, s.Attribute)
	if isShared || slices.ContainsFunc(picks, isComputed) || slices.ContainsFunc(s.Path, handsOn) {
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
	for _, step := range steps {
		for _, n := range list.UniqueBy(g.Locate(step.Place, ""), g.deps.Block) {
			for _, e := range exprsOn(g.deps.Block(n), step.Line) {
				for _, loop := range config.Find[*hclsyntax.ForExpr](e.Syntax) {
					picks = append(picks, g.picksIn(n.Path, loop)...)
				}
			}
		}
	}
	return picks
}

func (g *Graph) picksIn(path string, loop *hclsyntax.ForExpr) (picks []hclsyntax.Expression) {
	note := func(collection, index hclsyntax.Expression) {
		from := deps.Ends(g.deps.Referred(path, &config.Expr{Syntax: collection}))
		isOwnKey := loop.KeyVar != "" && config.Dotted(index) == loop.KeyVar
		if !isOwnKey && slices.ContainsFunc(append(g.deps.Needs(from...), from...), g.managed) {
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
