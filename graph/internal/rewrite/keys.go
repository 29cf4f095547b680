package rewrite

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// These edits give a for_each other keys. Whether those come out as names or as positions shows only when they
// are tried.

// unused returns a name for a loop's variable that is not in the expression yet.
func (w written) unused(name string) string {
	for regexp.MustCompile(`\b` + name + `\b`).MatchString(w.String()) {
		name += "_"
	}
	return name
}

// afterFor returns where the variables of a loop begin.
func (w written) afterFor(loop *hclsyntax.ForExpr) int {
	start := loop.Range().Start.Byte
	return start + bytes.Index(w.source[start:], []byte("for")) + len("for")
}

func (w written) conditionOf(loop *hclsyntax.ForExpr) string {
	if loop.CondExpr == nil {
		return ""
	}
	return " if " + w.part(loop.CondExpr).String()
}

// setIn returns the part of a for_each that has elements. Where a condition chooses between that and none,
// the edit makes the none a map.
func setIn(forEach hclsyntax.Expression) (hclsyntax.Expression, []splice) {
	if choice, is := forEach.(*hclsyntax.ConditionalExpr); is {
		branches := []hclsyntax.Expression{choice.TrueResult, choice.FalseResult}
		for i, branch := range branches {
			tuple, isTuple := without(branch, "toset").(*hclsyntax.TupleConsExpr)
			object, isObject := branch.(*hclsyntax.ObjectConsExpr)
			if isTuple && len(tuple.Exprs) == 0 || isObject && len(object.Items) == 0 {
				return branches[1-i], []splice{replacing(branch.Range(), "{}")}
			}
		}
	}
	return forEach, nil
}

// elementsOf returns the list whose elements are both the keys and the values of a for_each, or nil.
func (f finder) elementsOf(set hclsyntax.Expression) hclsyntax.Expression {
	if variable := f.Module(f.Path).Block(inputOf(set)); variable != nil && hasType(variable, "set") {
		return set
	}
	set = f.throughLocal(set).Expression
	if inner, isSet := argumentOf(set, "toset"); isSet {
		return without(inner, "distinct", "sort") // a set does as much by itself
	}
	loop, is := set.(*hclsyntax.ForExpr)
	if is && !loop.Group && loop.CondExpr == nil && config.Dotted(loop.KeyExpr) == loop.ValVar && config.Dotted(loop.ValExpr) == loop.ValVar {
		if variable := f.Module(f.Path).Block(inputOf(loop.CollExpr)); variable != nil && (hasType(variable, "list") || hasType(variable, "set")) {
			return loop.CollExpr
		}
	}
	return nil
}

// setToMap is only for the for_each itself, since anything else may have users that need a set.
func (f finder) setToMap(argument *config.Expr) (found []Candidate) {
	set, emptied := setIn(argument.Syntax)
	elements := f.elementsOf(set)
	if elements == nil || elements == set || argument != f.block.Meta["for_each"] {
		return nil
	}
	byPosition := fmt.Sprintf("{ for index, value in %s : index => value }", writtenIn(f.Graph, elements))
	for _, text := range append(f.mapsOf(f.throughLocal(elements)), byPosition) {
		found = append(found, f.withValuesForKeys(append([]splice{replacing(set.Range(), text)}, emptied...)...))
	}
	return found
}

// throughLocal returns what a local is made from, since that may still have the names.
func (f finder) throughLocal(e hclsyntax.Expression) written {
	reference, is := e.(*hclsyntax.ScopeTraversalExpr)
	if is && len(reference.Traversal) == 2 && reference.Traversal.RootName() == "local" {
		if local := f.Module(f.Path).Block(config.Dotted(e)); local != nil && isNative(f.Graph, local.Args["value"].Range) {
			e = local.Args["value"].Syntax
		}
	}
	return writtenIn(f.Graph, e)
}

// withValuesForKeys adds to the edit of a for_each over a set.
func (f finder) withValuesForKeys(splices ...splice) Candidate {
	c := f.candidate(record.KeyByName, append(splices, valuesForKeys(f.Graph, f.block)...)...)
	c.probe, c.FromSet = splices, true
	return c
}

// valuesForKeys is for a block whose set becomes a map. What was the key of each instance is then only its value.
func valuesForKeys(g *deps.Graph, b *config.Block) (splices []splice) {
	for _, argument := range nativeExprs(g, b) {
		for _, e := range config.Find[*hclsyntax.ScopeTraversalExpr](argument.Syntax) {
			if config.Dotted(e) == "each.key" {
				splices = append(splices, replacing(e.Range(), "each.value"))
			}
		}
	}
	return splices
}

// mapsOf returns the ways to write a list as a map of the same elements, by what it is made from.
func (f finder) mapsOf(list written) []string {
	if named, is := argumentOf(list.Expression, "values"); is {
		return []string{list.part(named).String()}
	}
	switch e := list.Expression.(type) {
	case *hclsyntax.ForExpr:
		if e.KeyExpr == nil {
			return f.mapsOfLoop(list, e)
		}
	case *hclsyntax.SplatExpr:
		steps := string(list.source[e.MarkerRange.Start.Byte:e.Range().End.Byte])
		steps, full := strings.CutPrefix(steps, "[*]")
		if named, is := argumentOf(e.Source, "values"); is && full {
			return []string{fmt.Sprintf("{ for key, value in %s : key => value%s }", list.part(named), steps)}
		} else if full {
			return []string{fmt.Sprintf("{ for value in %s : value.name => value%s }", list.part(e.Source), steps)}
		}
	case *hclsyntax.TupleConsExpr:
		return f.mapOfReferences(list, e)
	}
	return nil
}

func (f finder) mapsOfLoop(list written, loop *hclsyntax.ForExpr) (maps []string) {
	rest := list.part(loop.ValExpr).String() + list.conditionOf(loop)
	for _, key := range keysFor(list, loop) {
		collection := list.part(key.collection)
		// A map or a given list can have the same value twice, and a loop fails on a key that comes twice.
		if key.text == loop.ValVar && !usesKey(loop) {
			maps = append(maps, fmt.Sprintf("{ for %s in distinct(values(%s)) : %[1]s => %[3]s }", key.text, collection, rest))
			if variable := f.Module(f.Path).Block(inputOf(key.collection)); variable != nil && !hasType(variable, "set") {
				maps = append(maps, fmt.Sprintf("{ for %s in distinct(%s) : %[1]s => %[3]s }", key.text, collection, rest))
			}
		}
		maps = append(maps, fmt.Sprintf("{ for %s in %s : %s => %s }", key.variables, collection, key.text, rest))
	}
	return maps
}

func usesKey(loop *hclsyntax.ForExpr) bool {
	return slices.ContainsFunc(config.Find[*hclsyntax.ScopeTraversalExpr](loop), func(use *hclsyntax.ScopeTraversalExpr) bool {
		return use.Traversal.RootName() == loop.KeyVar
	})
}

// loopKey is one way to key what a loop gives.
type loopKey struct {
	variables, text string
	collection      hclsyntax.Expression
}

// keysFor returns the collection's own keys, its elements, and their names.
func keysFor(whole written, loop *hclsyntax.ForExpr) []loopKey {
	variables, key, keyed := loop.ValVar, loop.KeyVar, loop.CollExpr
	if key != "" {
		variables = key + ", " + loop.ValVar
	} else {
		key = whole.unused("key")
		// A set has no keys but its elements, and values() has dropped them.
		keyed = without(keyed, "toset", "values")
	}
	return []loopKey{
		{key + ", " + loop.ValVar, key, keyed},
		{variables, loop.ValVar, loop.CollExpr},
		{variables, loop.ValVar + ".name", loop.CollExpr},
	}
}

// nameOf returns a name for an expression, after the one block that it refers to, unless that name is taken.
func nameOf(e hclsyntax.Expression, taken []string) (name string, of config.Ref, ok bool) {
	references := e.Variables()
	if len(references) != 1 {
		return "", of, false
	}
	of, _, ok = config.ParseRef(references[0])
	name = of.Name[strings.LastIndex(of.Name, ".")+1:]
	if key, named := of.Key.AsName(); named {
		name = key
	}
	return name, of, ok && hclsyntax.ValidIdentifier(name) && name != "for" && !slices.Contains(taken, name)
}

// memberKey is a key as it is written in an object and in a list.
type memberKey struct{ inObject, inList string }

// keysOfReferences names each computed element of a list after the block that it refers to, or returns nil.
// Any other stays its own key, so that equal ones still count once.
func (f finder) keysOfReferences(tuple written) (keys []memberKey) {
	var names []string
	for _, element := range tuple.Expression.(*hclsyntax.TupleConsExpr).Exprs {
		text := tuple.part(element).String()
		switch name, _, ok := nameOf(element, names); {
		case !slices.ContainsFunc((&config.Expr{Syntax: element}).Refs(), f.mayBeComputed):
			keys = append(keys, memberKey{"(" + text + ")", text})
		case ok:
			names, keys = append(names, name), append(keys, memberKey{name, strconv.Quote(name)})
		default:
			return nil
		}
	}
	return keys
}

func (f finder) mayBeComputed(ref config.Ref) bool { return ref.Name == "each" || f.isComputed(ref) }

func (f finder) mapOfReferences(list written, tuple *hclsyntax.TupleConsExpr) []string {
	var members []string
	for i, key := range f.keysOfReferences(list.part(tuple)) {
		members = append(members, key.inObject+" = "+list.part(tuple.Exprs[i]).String())
	}
	if members == nil {
		return nil
	}
	return []string{"{ " + strings.Join(members, ", ") + " }"}
}

// withWrittenKeys gives the computed keys of an object the names of what they refer to.
func (f finder) withWrittenKeys(object *hclsyntax.ObjectConsExpr) []Candidate {
	var taken, unnamed []string
	for _, item := range object.Items {
		taken = append(taken, strings.Trim(writtenIn(f.Graph, item.KeyExpr).String(), `"`))
	}
	c := f.candidate(record.KeyByName)
	c.FromObject = true
	for _, item := range object.Items {
		old := "null" // the value of a member that keeps its key must not pass for an old key
		if name, of, ok := nameOf(item.KeyExpr, taken); ok && f.isComputed(of) {
			taken, old = append(taken, name), writtenIn(f.Graph, item.KeyExpr).String()
			c.splices = append(c.splices, replacing(item.KeyExpr.Range(), name))
			if !f.isUsed(of.Name) {
				unnamed = append(unnamed, of.Name)
			}
		}
		c.probe = append(c.probe, replacing(item.ValueExpr.Range(), old))
	}
	if c.probe = append(c.probe, c.splices...); c.splices == nil {
		return nil
	}
	// The key may have been all that put the resource after another.
	if e := (editor{finder: f}); f.block.Managed() && unnamed != nil {
		e.addDependsOn(f.block, strings.Join(list.Unique(unnamed), ", "))
		c.splices = append(c.splices, e.splices...)
	}
	return []Candidate{c}
}

// isComputed reports whether a reference leads to a resource.
func (f finder) isComputed(ref config.Ref) bool {
	edge, found := f.Follow(f.Path, ref)
	return found && slices.ContainsFunc(append(f.Needs(edge.To), edge.To), func(n deps.Node) bool {
		return f.Block(n) != nil && f.Block(n).Kind == config.Resource
	})
}

// isUsed reports whether the arguments of the block refer to another.
func (f finder) isUsed(name string) bool {
	return slices.ContainsFunc(list.FlatMap(f.block.Exprs(), (*config.Expr).Refs), func(ref config.Ref) bool {
		return ref.Name == name
	})
}

// rekeyed returns the edits of a loop that makes a map.
func (f finder) rekeyed(loop *hclsyntax.ForExpr) (found []Candidate) {
	if loop.KeyExpr == nil || loop.Group {
		return nil
	}
	whole := writtenIn(f.Graph, loop)
	for _, key := range keysFor(whole, loop) {
		variables := fmt.Sprintf(" %s in %s", key.variables, whole.part(key.collection))
		header := splice{loop.Range().Filename, whole.afterFor(loop), loop.CollExpr.Range().End.Byte, variables}
		c := f.candidate(record.KeyByName, header, replacing(loop.KeyExpr.Range(), key.text))
		c.probe = append(slices.Clip(c.splices), replacing(loop.ValExpr.Range(), whole.part(loop.KeyExpr).String()))
		found = append(found, c)
	}
	return found
}
