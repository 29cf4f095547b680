package rewrite

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/record"
)

// These edits give a for_each other keys. Whether those come out as names or as positions shows only when they
// are tried.

// written is an expression with the file that it stands in.
type written struct {
	hclsyntax.Expression
	source []byte
}

func (w written) part(e hclsyntax.Expression) written { return written{e, w.source} }

func (w written) String() string { return string(w.Range().SliceBytes(w.source)) }

// unused returns a name for a loop's variable that is not in the expression yet.
func (w written) unused(name string) string {
	for strings.Contains(w.String(), name) {
		name += "_"
	}
	return name
}

// setToMap is only for the for_each itself, since anything else may have users that need a set.
func (f finder) setToMap(argument *hclsyntax.Attribute) (found []Candidate) {
	list, ok := argumentOf(argument.Expr, "toset")
	if !ok || argument.Name != "for_each" {
		return nil
	}
	// A set does as much by itself.
	if inner, redundant := argumentOf(list, "distinct", "sort"); redundant {
		list = inner
	}
	for _, text := range mapsOf(f.throughLocal(list)) {
		found = append(found, f.withValuesForKeys(replacing(argument.Expr, text)))
	}
	byPosition := around(argument.Expr, list, "{ for index, value in ", " : index => value }")
	return append(found, f.withValuesForKeys(byPosition...))
}

// throughLocal returns what a local is made from, since that may still have the names.
func (f finder) throughLocal(e hclsyntax.Expression) written {
	reference, is := e.(*hclsyntax.ScopeTraversalExpr)
	if is && len(reference.Traversal) == 2 && reference.Traversal.RootName() == "local" {
		if value, source := f.local(config.Dotted(e)); value != nil {
			return written{value, source}
		}
	}
	return written{e, f.source}
}

// withValuesForKeys adds to the edit of a for_each over a set.
// What was the key of each instance is then only its value.
func (f finder) withValuesForKeys(splices ...splice) Candidate {
	for _, e := range config.Find[*hclsyntax.ScopeTraversalExpr](f.block) {
		if config.Dotted(e) == "each.key" {
			splices = append(splices, replacing(e, "each.value"))
		}
	}
	slices.SortFunc(splices, func(a, b splice) int { return a.from - b.from })
	return Candidate{Kind: record.KeyByName, splices: splices, probe: splices}
}

// mapsOf returns the ways to write a list as a map of the same elements, by what it is made from.
func mapsOf(list written) []string {
	if named, is := argumentOf(list.Expression, "values"); is {
		return []string{list.part(named).String()}
	}
	switch e := list.Expression.(type) {
	case *hclsyntax.ForExpr:
		if e.KeyExpr == nil {
			return mapsOfLoop(list, e)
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
		return mapOfReferences(list, e)
	}
	return nil
}

func mapsOfLoop(list written, loop *hclsyntax.ForExpr) (maps []string) {
	rest := list.part(loop.ValExpr).String()
	if loop.CondExpr != nil {
		rest += " if " + list.part(loop.CondExpr).String()
	}
	for _, key := range keysFor(list, loop) {
		collection := list.part(key.collection)
		maps = append(maps, fmt.Sprintf("{ for %s in %s : %s => %s }", key.variables, collection, key.text, rest))
	}
	return maps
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
		if inner, wrapped := argumentOf(keyed, "toset", "values"); wrapped {
			keyed = inner
		}
	}
	return []loopKey{
		{key + ", " + loop.ValVar, key, keyed},
		{variables, loop.ValVar, loop.CollExpr},
		{variables, loop.ValVar + ".name", loop.CollExpr},
	}
}

// mapOfReferences keys each element by the name of the block that it refers to.
func mapOfReferences(list written, tuple *hclsyntax.TupleConsExpr) []string {
	var names, members []string
	for _, element := range tuple.Exprs {
		references := element.Variables()
		if len(references) != 1 {
			return nil
		}
		ref, _, ok := config.ParseRef(references[0])
		name := ref.Name[strings.LastIndex(ref.Name, ".")+1:]
		if key, named := ref.Key.AsName(); named {
			name = key
		}
		if !ok || !hclsyntax.ValidIdentifier(name) || name == "for" || slices.Contains(names, name) {
			return nil
		}
		names, members = append(names, name), append(members, name+" = "+list.part(element).String())
	}
	return []string{"{ " + strings.Join(members, ", ") + " }"}
}

// rekeyed returns the edits of a loop that makes a map.
func (f finder) rekeyed(loop *hclsyntax.ForExpr) (found []Candidate) {
	if loop.KeyExpr == nil || loop.Group {
		return nil
	}
	whole := written{loop, f.source}
	afterFor := loop.OpenRange.End.Byte + bytes.Index(f.source[loop.OpenRange.End.Byte:], []byte("for")) + len("for")
	for _, key := range keysFor(whole, loop) {
		header := fmt.Sprintf(" %s in %s", key.variables, whole.part(key.collection))
		splices := []splice{
			{afterFor, loop.CollExpr.Range().End.Byte, header},
			replacing(loop.KeyExpr, key.text),
		}
		probe := append(slices.Clip(splices), replacing(loop.ValExpr, whole.part(loop.KeyExpr).String()))
		found = append(found, Candidate{Kind: record.KeyByName, splices: splices, probe: probe})
	}
	return found
}
