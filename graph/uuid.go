package graph

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

var uuidOrTemplate = regexp.MustCompile(`\b(uuid|templatefile|templatestring)\b`)

// findUUIDs returns the locals, inputs, outputs and data sources that call uuid(), also in a template.
func (g *Graph) findUUIDs() (found []Node) {
	v := g.View(Facts{Values: plan.New(nil, nil)})
	for n, b := range g.deps.Blocks(uuidOrTemplate) {
		if b.Managed() {
			continue
		}
		for _, e := range list.Filter(b.Exprs(), func(e *config.Expr) bool { return v.makesUUID(n, e) }) {
			receiver, _ := receiverOf(n, b, e)
			found = append(found, receiver)
		}
	}
	return found
}

func (v *View) makesUUID(n Node, argument *config.Expr) (makes bool) {
	exprs := withEachValue(v.deps.Block(n), argument)
	if makes = calls(exprs, "uuid"); makes || !calls(exprs, "templatefile", "templatestring") {
		return makes
	}
	isUUID := func(wait value.Wait) bool { return wait.Kind == value.Impure && wait.Name == "uuid()" }
	answered := v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			makes = makes || slices.ContainsFunc(scope.Eval(b, key, argument).Scan().Waits.List(), isUUID)
		})
	})
	return makes || !answered
}

// calls reports whether some expressions call any of the built-in functions.
func calls(exprs []*config.Expr, functions ...string) bool {
	return slices.ContainsFunc(exprs, func(e *config.Expr) bool {
		return slices.ContainsFunc(config.Find[*hclsyntax.FunctionCallExpr](e.Syntax), func(call *hclsyntax.FunctionCallExpr) bool {
			return slices.Contains(functions, strings.TrimPrefix(call.Name, "core::"))
		})
	})
}
