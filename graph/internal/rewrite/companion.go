package rewrite

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// companion is a known value that goes beside a computed one, through outputs and optional inputs of its own.
// So a call that does not pass it, in this root or any other, works as it did.
type companion struct {
	name, description string // with %s for the name of the computed value
	typeText          string
	absent            string // the default of its input
	// of returns the companion of an expression whose text shows it, or nothing.
	of func(finder, written) string
}

// Unpassed returns the companion that an earlier edit has declared for a variable, if this call leaves it out.
func Unpassed(g *deps.Graph, variable deps.Node) record.Input {
	for _, c := range []companion{elementNames, presence} {
		label := strings.TrimPrefix(variable.Name, "var.")
		input := record.Input{Name: fmt.Sprintf(c.name, label), Description: fmt.Sprintf(c.description, label)}
		twin := deps.Node{Path: variable.Path, Name: "var." + input.Name}
		if b := g.Block(twin); b != nil && b.Meta["description"].Text() == input.Description && g.Argument(twin) == nil {
			return input
		}
	}
	return record.Input{}
}

// carrier brings a companion to where it is needed.
type carrier struct {
	editor
	companion
	inputs  []deps.Node // that the computed value passes, last first
	mayLack bool        // a branch has no companion
}

// beside returns the companion of an expression in the module at path.
func (c *carrier) beside(path string, e hclsyntax.Expression) string {
	f := finder{c.Graph, deps.Node{Path: path}, nil}
	if text := c.of(f, writtenIn(c.Graph, e)); text != "" {
		return text
	}
	if choice, is := e.(*hclsyntax.ConditionalExpr); is {
		return c.besideChoice(path, choice)
	}
	from, found := f.namedBy(e)
	switch {
	case !found:
		c.possible = false
		return ""
	case c.Block(from).Kind == config.Variable:
		return "var." + c.throughInput(from)
	case c.Block(from).Kind == config.Output:
		return strings.TrimSuffix(writtenIn(c.Graph, e).String(), c.Block(from).Label()) + c.throughOutput(from)
	}
	return c.besideValue(path, c.Block(from).Args["value"])
}

// besideChoice needs a companion for one branch at least.
func (c *carrier) besideChoice(path string, choice *hclsyntax.ConditionalExpr) string {
	branches := list.Map([]hclsyntax.Expression{choice.TrueResult, choice.FalseResult}, func(e hclsyntax.Expression) string {
		attempt := *c
		if text := attempt.beside(path, e); attempt.possible {
			*c = attempt
			return text
		}
		c.mayLack = true
		return c.absent
	})
	c.possible = c.possible && (branches[0] != c.absent || branches[1] != c.absent)
	condition := writtenIn(c.Graph, choice.Condition).String()
	if branches[0] == "true" && branches[1] == "false" {
		return condition
	}
	return fmt.Sprintf("%s ? %s : %s", condition, branches[0], branches[1])
}

func (c *carrier) besideValue(path string, e *config.Expr) string {
	if !c.canEdit(e) {
		return ""
	}
	return c.beside(path, e.Syntax)
}

// canEdit rules the edit out unless an expression stands in the user's own code, in the native syntax.
func (c *carrier) canEdit(e *config.Expr) bool {
	c.possible = c.possible && e != nil && isNative(c.Graph, e.Range) && c.Own(e.Range.Filename)
	return c.possible
}

// namedBy returns the input, the local or the module's output of which an expression is the whole value.
func (f finder) namedBy(e hclsyntax.Expression) (deps.Node, bool) {
	name := wholeValue.FindStringSubmatch(writtenIn(f.Graph, e).String())
	if name == nil {
		return deps.Node{}, false
	}
	edge, found := f.Follow(f.Path, config.Ref{Name: name[1] + name[2], Attr: name[3]})
	return edge.To, found && f.Block(edge.To) != nil
}

var wholeValue = regexp.MustCompile(`^(?:((?:var|local)\.[\w-]+)|(module\.[\w-]+)(?:\[[^\[\]*]+\])?\.([\w-]+))$`)

// inputOf returns the variable of which an expression is the whole value, or nothing.
func inputOf(e hclsyntax.Expression) string {
	if reference, is := e.(*hclsyntax.ScopeTraversalExpr); is && len(reference.Traversal) == 2 && reference.Traversal.RootName() == "var" {
		return config.Dotted(e)
	}
	return ""
}

// throughInput declares the companion of a variable, has the call pass it, and returns its name.
func (c *carrier) throughInput(variable deps.Node) string {
	label, given := c.Block(variable).Label(), c.Argument(variable)
	name, description := fmt.Sprintf(c.name, label), fmt.Sprintf(c.description, label)
	c.inputs = append(c.inputs, variable)
	if !c.canEdit(given) {
		return ""
	}
	text := c.beside(deps.CallOf(variable.Path).Path, without(given.Syntax, "toset"))
	twin := deps.Node{Path: variable.Path, Name: "var." + name}
	if declared := c.Block(twin); declared == nil {
		c.declareAfter(c.Block(variable), fmt.Sprintf(
			"variable %q {\n  description = %q\n  type        = %s\n  default     = %s\n}", name, description, c.typeText, c.absent))
	} else if declared.Meta["description"].Text() != description {
		c.possible = false // the name is taken
	}
	if passed := c.Argument(twin); passed == nil {
		c.insertAfter(given.Range, "\n  "+name+" = "+text)
	} else {
		c.possible = c.possible && c.reads(passed, text)
	}
	return name
}

// throughOutput declares the companion of an output, and returns its name.
func (c *carrier) throughOutput(output deps.Node) string {
	b := c.Block(output)
	name, text := fmt.Sprintf(c.name, b.Label()), c.besideValue(output.Path, b.Args["value"])
	if declared := c.Block(deps.Node{Path: output.Path, Name: "output." + name}); declared == nil {
		description := fmt.Sprintf(c.description, b.Label())
		c.declareAfter(b, fmt.Sprintf("output %q {\n  description = %q\n  value       = %s\n}", name, description, text))
	} else {
		c.possible = c.possible && c.reads(declared.Args["value"], text)
	}
	return name
}

// reads reports whether an earlier edit has written some text for an argument. It may have been formatted since.
func (c *carrier) reads(e *config.Expr, text string) bool {
	withoutSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return e != nil && isNative(c.Graph, e.Range) && withoutSpace(writtenIn(c.Graph, e.Syntax).String()) == withoutSpace(text)
}

func (c *carrier) declareAfter(b *config.Block, declaration string) {
	if block := c.syntaxOf(b); block != nil {
		c.insertAfter(block.Range(), "\n\n"+declaration)
	} else {
		c.possible = false
	}
}

// insertAfter adds text at the end of a range's last line, so that a comment stays where it is.
func (c *carrier) insertAfter(r hcl.Range, text string) {
	rest, _, _ := bytes.Cut(c.Parsed(r.Filename).Bytes[r.End.Byte:], []byte("\n"))
	c.splices = append(c.splices, inserting(r.Filename, r.End.Byte+len(bytes.TrimSuffix(rest, []byte("\r"))), text))
}
