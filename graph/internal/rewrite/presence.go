package rewrite

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// presence only says that an input is an id. Without it the module makes its own test, whichever that is.
var presence = companion{
	name: "has_%s", typeText: "bool", absent: "false", of: presenceOf,
	description: "True if %s is sure to be set. This is known at plan time.",
}

// presenceTest is a comparison that an id always passes or always fails.
type presenceTest struct {
	hclsyntax.Expression
	input  hclsyntax.Expression
	passes bool
}

// withPresenceBeside is for an argument that tests whether an input is set. The caller knows that without the value.
func (f finder) withPresenceBeside(argument *config.Expr) (found []Candidate) {
	all := list.FlatMap(config.Find[*hclsyntax.BinaryOpExpr](argument.Syntax), f.asPresenceTest)
	nameOfInput := func(t presenceTest) string { return inputOf(t.input) }
	for _, first := range list.UniqueBy(all, nameOfInput) {
		c := &carrier{editor: editor{finder: f, possible: true}, companion: presence}
		flag := c.beside(f.Path, first.input)
		for _, t := range list.Filter(all, func(t presenceTest) bool { return nameOfInput(t) == nameOfInput(first) }) {
			test, opening := writtenIn(f.Graph, t), fmt.Sprintf("(%s ? %t : ", flag, t.passes)
			if !bytes.HasSuffix(test.source[:t.Range().Start.Byte], []byte(opening)) {
				c.splices = append(c.splices, replacing(t.Range(), opening+test.String()+")"))
			}
		}
		if c.possible && c.splices != nil {
			found = append(found, f.candidate(record.PassPresence, c.splices...))
		}
	}
	return found
}

func (f finder) asPresenceTest(e *hclsyntax.BinaryOpExpr) []presenceTest {
	input, other := e.LHS, e.RHS
	if isEmpty(input) {
		input, other = other, input
	}
	isEquality, withNothing := e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual, isEmpty(other)
	if measured, isLength := argumentOf(input, "length"); isLength {
		input, withNothing = measured, writtenIn(f.Graph, other).String() == "0"
		isEquality = isEquality || e.Op == hclsyntax.OpGreaterThan
	}
	if !isEquality || !withNothing || inputOf(input) == "" {
		return nil
	}
	return []presenceTest{{e, input, e.Op != hclsyntax.OpEqual}}
}

// Only these attributes are sure to be neither null nor empty.
var idOfInstance = regexp.MustCompile(`^([\w-]+\.[\w-]+)(\[[^\]]+\])?\.(?:id|arn)$`)

var isPosition = regexp.MustCompile(`^\[(\d+|count\.index)\]$`).MatchString

// presenceOf returns when an expression is the id of a resource.
func presenceOf(f finder, e written) string {
	form := ""
	if call, is := e.Expression.(*hclsyntax.FunctionCallExpr); is && len(call.Args) > 0 {
		if form, e = call.Name, e.part(call.Args[0]); form == "join" {
			e = e.part(call.Args[len(call.Args)-1])
		}
	}
	match := idOfInstance.FindStringSubmatch(e.String())
	if match == nil || f.Module(f.Path).Block(match[1]) == nil || !f.Module(f.Path).Block(match[1]).Managed() {
		return ""
	}
	switch resource, key := match[1], match[2]; {
	case form == "" && key != "[*]":
		return "true"
	case key == "[*]" && (form == "one" || form == "join"):
		return fmt.Sprintf("length(%s) > 0", resource)
	case form == "try" && isPosition(key):
		return fmt.Sprintf("length(%s) > %s", resource, strings.Trim(key, "[]"))
	case form == "try" && key == "[each.key]":
		return fmt.Sprintf("contains(keys(%s), each.key)", resource)
	}
	return ""
}
