package rewrite

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// presenceTest is a comparison of an input with null or "".
type presenceTest struct {
	*hclsyntax.BinaryOpExpr
	input  hclsyntax.Expression
	absent string // the other side, as it is written
}

// withPresenceBeside is for an argument that tests whether an input is set. The caller knows that without the value.
func (f finder) withPresenceBeside(argument *config.Expr) (found []Candidate) {
	all := f.presenceTests(argument)
	nameOfInput := func(t presenceTest) string { return inputOf(t.input) }
	for _, first := range list.UniqueBy(all, nameOfInput) {
		tests := list.Filter(all, func(t presenceTest) bool { return nameOfInput(t) == nameOfInput(first) })
		absent := first.absent
		if slices.ContainsFunc(tests, func(t presenceTest) bool { return t.absent != absent }) {
			absent = "" // no one value is absent for them all
		}
		c := &carrier{editor: editor{finder: f, possible: true}, companion: companion{
			name: "has_%s", typeText: "bool", description: "Whether %s is set. This is known at plan time.",
			of: func(f finder, e written) string { return f.presenceOf(e, absent) },
		}}
		opening := "coalesce(" + c.beside(f.Path, first.input) + ", "
		for _, t := range tests {
			text := fmt.Sprintf("%s%s != %s)", opening, nameOfInput(t), t.absent)
			if t.Op == hclsyntax.OpEqual {
				text = "!" + text
			}
			if before := writtenIn(f.Graph, t).source[:t.Range().Start.Byte]; !bytes.HasSuffix(before, []byte(opening)) {
				c.splices = append(c.splices, replacing(t.Range(), text))
			}
		}
		if c.possible && c.splices != nil {
			found = append(found, f.candidate(record.PassPresence, c.splices...))
		}
	}
	return found
}

func (f finder) presenceTests(argument *config.Expr) (tests []presenceTest) {
	for _, e := range config.Find[*hclsyntax.BinaryOpExpr](argument.Syntax) {
		input, absent := e.LHS, e.RHS
		if isEmpty(input) {
			input, absent = absent, input
		}
		if (e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual) && inputOf(input) != "" && isEmpty(absent) {
			tests = append(tests, presenceTest{e, input, writtenIn(f.Graph, absent).String()})
		}
	}
	return tests
}

// presenceOf returns when an expression is a resource's id, if it is absent otherwise.
func (f finder) presenceOf(e written, absent string) string {
	switch choice := e.Expression.(type) {
	case *hclsyntax.ConditionalExpr:
		if resource, _ := f.identified(e.part(choice.TrueResult)); resource != "" && e.part(choice.FalseResult).String() == absent {
			return e.part(choice.Condition).String()
		}
	case *hclsyntax.FunctionCallExpr:
		if choice.Name == "try" && len(choice.Args) == 2 && e.part(choice.Args[1]).String() == absent {
			if resource, key := f.identified(e.part(choice.Args[0])); key == "[0]" {
				return fmt.Sprintf("length(%s) > 0", resource)
			}
		}
	default:
		if resource, _ := f.identified(e); resource != "" {
			return "true"
		}
	}
	return ""
}

// Only these attributes are sure to be neither null nor empty.
var idOfInstance = regexp.MustCompile(`^([\w-]+\.[\w-]+)(\[[^\]*]+\])?\.(?:id|arn)$`)

// identified returns the resource and the key whose id an expression is, or nothing.
func (f finder) identified(e written) (resource, key string) {
	if match := idOfInstance.FindStringSubmatch(e.String()); match != nil {
		if b := f.Module(f.Path).Block(match[1]); b != nil && b.Managed() {
			return match[1], match[2]
		}
	}
	return "", ""
}
