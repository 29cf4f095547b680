package rewrite

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

var elementNames = companion{
	name: "%s_keys", typeText: "list(string)", absent: "null",
	description: "A key for each of %s, in the same order, that is known at plan time.",
}

// withNamesBeside is for a for_each over a list that has lost its names in another module.
// The names come in a second list, and zipmap() fails if the two get out of step.
func (f finder) withNamesBeside(forEach *config.Expr) (found []Candidate) {
	set, emptied := setIn(forEach.Syntax)
	elements, isEdited := namedElements(set), true
	if elements == nil {
		elements, isEdited = f.elementsOf(set), false
	}
	if forEach != f.block.Meta["for_each"] || elements == nil {
		return nil
	}
	ways := []func(finder, written) string{keysOfCollection, elementsOfCollection}
	// Positions can be had in the module itself, but that would change the keys of all its other calls.
	if inputOf(elements) != "" {
		ways = append(ways, positionsOfArgument(f.Path))
	}
	for _, way := range ways {
		c := &carrier{editor: editor{finder: f, possible: true}, companion: elementNames}
		c.of = way
		text := c.zipped(elements)
		edit := f.candidate(record.KeyByName, c.splices...)
		if edit.probe, edit.FromSet = c.splices, true; !isEdited {
			edit = f.withValuesForKeys(slices.Concat([]splice{replacing(set.Range(), text)}, emptied, c.splices)...)
		}
		leavesModule, asWritten := c.splices != nil || c.inputs != nil, &config.Expr{Syntax: set, Range: set.Range()}
		if edit.Inputs = c.inputs; c.possible && leavesModule && edit.splices != nil && (!isEdited || c.reads(asWritten, text)) {
			found = append(found, edit)
		}
	}
	return found
}

// zipped returns a map from the names to the elements. Without names, each element is its own key as before.
func (c *carrier) zipped(elements hclsyntax.Expression) string {
	names, values := c.beside(c.Path, elements), writtenIn(c.Graph, elements).String()
	if !c.possible {
		return ""
	} else if c.inputs != nil || c.mayLack {
		names = fmt.Sprintf("coalesce(%s, %s)", names, values)
	}
	if c.keepInOrder() {
		values = "tolist(" + values + ")"
	}
	return fmt.Sprintf("zipmap(%s, %s)", names, values)
}

// namedElements returns the list in a for_each that withNamesBeside has written for an input, or nil.
func namedElements(e hclsyntax.Expression) hclsyntax.Expression {
	if call, is := e.(*hclsyntax.FunctionCallExpr); is && call.Name == "zipmap" && len(call.Args) == 2 {
		if names, is := call.Args[0].(*hclsyntax.FunctionCallExpr); is && names.Name == "coalesce" {
			return without(call.Args[1], "tolist")
		}
	}
	return nil
}

func hasType(variable *config.Block, collection string) (has bool) {
	if typed := variable.Meta["type"]; typed != nil {
		_, has = argumentOf(typed.Syntax, collection)
	}
	return has
}

// keepInOrder makes a list of each set that the elements pass, and reports whether another call could still give a set.
func (c *carrier) keepInOrder() (mayBeSet bool) {
	wasSet := false
	for _, variable := range slices.Backward(c.inputs) {
		b, given := c.Block(variable), c.Argument(variable)
		if elements, isSet := argumentOf(given.Syntax, "toset"); isSet {
			c.splices, wasSet = append(c.splices, around(given.Syntax, elements, "", "")...), true
		}
		switch asList := c.usesAsList(variable); {
		case hasType(b, "set"):
			element, _ := argumentOf(b.Meta["type"].Syntax, "set")
			c.splices, wasSet = append(c.splices, around(b.Meta["type"].Syntax, element, "list(", ")")...), true
			for _, use := range asList {
				c.splices = append(c.splices, replacing(use.Range(), "toset("+variable.Name+")"))
			}
		case wasSet && len(asList) > 0:
			c.possible = false // they would get another order
		}
		mayBeSet = mayBeSet || !hasType(b, "set") && !hasType(b, "list")
	}
	return mayBeSet
}

// usesAsList returns the references to a variable for which it matters whether that is a list or a set.
func (c *carrier) usesAsList(variable deps.Node) (uses []*hclsyntax.ScopeTraversalExpr) {
	var settled []hclsyntax.Expression
	for _, input := range c.inputs {
		settled = append(settled, c.Argument(input).Syntax)
	}
	for _, file := range c.Files(variable.Path) {
		body, isNative := c.Parsed(file).Body.(*hclsyntax.Body)
		if !isNative {
			c.possible = c.possible && !bytes.Contains(c.Parsed(file).Bytes, []byte(variable.Name))
			continue
		}
		for _, call := range config.Find[*hclsyntax.FunctionCallExpr](body) {
			if inner, isSet := argumentOf(call, "toset"); isSet {
				settled = append(settled, inner)
			} else if namedElements(call) != nil {
				settled = append(settled, config.Find[hclsyntax.Expression](call)...)
			}
		}
		uses = append(uses, list.Filter(config.Find[*hclsyntax.ScopeTraversalExpr](body), func(e *hclsyntax.ScopeTraversalExpr) bool {
			return config.Dotted(e) == variable.Name && !slices.Contains(settled, hclsyntax.Expression(e))
		})...)
	}
	return uses
}

// keysOfCollection names the elements of a list after the map that it is made from, or the blocks that it lists.
func keysOfCollection(f finder, elements written) string {
	e := elements.Expression
	if splat, is := e.(*hclsyntax.SplatExpr); is {
		e = splat.Source
	}
	if named, is := argumentOf(e, "values"); is {
		return fmt.Sprintf("keys(%s)", elements.part(named))
	}
	switch e := e.(type) {
	case *hclsyntax.ForExpr:
		if key := keysFor(elements.part(e), e)[0]; e.CondExpr == nil && e.KeyExpr == nil {
			return fmt.Sprintf("keys(%s)", elements.part(key.collection))
		}
		return namesOfLoop(elements.part(e), 0)
	case *hclsyntax.TupleConsExpr:
		if keys := f.keysOfReferences(elements.part(e)); keys != nil {
			return "[" + strings.Join(list.Map(keys, func(key memberKey) string { return key.inList }), ", ") + "]"
		}
	}
	return ""
}

// elementsOfCollection names the elements of a loop after those that it goes over.
func elementsOfCollection(_ finder, elements written) string {
	// zipmap() keeps one of two equal keys, so those have to have equal values.
	if loop, is := elements.Expression.(*hclsyntax.ForExpr); is && usesKey(loop) {
		return ""
	}
	return namesOfLoop(elements, 1)
}

// namesOfLoop returns a loop that gives one of the keysFor another in place of its values.
func namesOfLoop(whole written, choice int) string {
	loop, is := whole.Expression.(*hclsyntax.ForExpr)
	if !is || loop.KeyExpr != nil {
		return ""
	}
	key := keysFor(whole, loop)[choice]
	return fmt.Sprintf("[for %s in %s : %s%s]", key.variables, whole.part(key.collection), key.text, whole.conditionOf(loop))
}

// positionsOfArgument counts the elements that the module at path is given.
func positionsOfArgument(path string) func(finder, written) string {
	return func(f finder, elements written) string {
		if f.Path == path {
			return ""
		}
		return fmt.Sprintf("range(length(%s))", elements)
	}
}
