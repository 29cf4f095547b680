package fill

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
)

// fillArguments gives a blocked resource the arguments that are unknown only because its keys are,
// such as rules[count.index].port, where every rule has the same port or the rules can be told.
func (d *folder) fillArguments(b *config.Block, body config.Body) {
	for _, e := range (config.Body{Args: body.Args}).Exprs() {
		byPlace := map[string]string{}
		for _, f := range d.fillingsOf(b) {
			if expression, told := f.argument(b, e); told {
				byPlace[f.place.at] = expression
			}
		}
		if whole, can := editable(e.Syntax); can && len(byPlace) > 0 {
			d.replace(whole, byPlace, map[string]string{"count": "[count.index]", "for_each": "[each.key]"}[b.Repetition().Name])
		}
	}
	for _, nested := range body.Nested {
		if nested.ForEach == nil && nested.Type != "action_trigger" {
			d.fillArguments(b, nested.Body)
		}
	}
}

// argument returns a table of what an argument will be in each instance, if that can be told and the engine cannot.
func (f *filling) argument(b *config.Block, e *config.Expr) (expression string, told bool) {
	texts, waits := make([]string, len(f.keys)), false
	for i, key := range f.keys {
		all := f.place.Eval(b, key, e).Scan()
		if !all.Concrete || all.Marks != 0 {
			return "", false
		}
		texts[i], waits = constant(all.Value), waits || all.Waits != nil
	}
	switch {
	case !waits || !f.knowsAllOf(b, e):
		return "", false
	case b.Repetition().Name == "enabled":
		return texts[0], true
	case b.Repetition().Name == "count":
		return list(len(texts), func(i int) string { return texts[i] }), true
	}
	return object(len(texts), func(i int) (cty.Value, string) {
		name, _ := f.actual(b, f.keys[i]).AsName()
		return cty.StringVal(name), texts[i]
	}), true
}

// knowsAllOf reports whether the real plan will know all that an argument mentions. Many functions need that.
func (f *filling) knowsAllOf(b *config.Block, e *config.Expr) bool {
	for _, traversal := range e.Syntax.Variables() {
		keys := f.keys[:1]
		if traversal.RootName() == "each" {
			keys = f.keys
		}
		mention := &config.Expr{Syntax: &hclsyntax.ScopeTraversalExpr{Traversal: traversal}}
		if slices.ContainsFunc(keys, func(key addr.Key) bool { return !f.clears(f.place.Eval(b, key, mention).Scan().Waits) }) {
			return false
		}
	}
	return true
}

// clears reports whether all of some waits are over by the time that the block is really planned.
func (f *filling) clears(waits *value.Waits) bool {
	return !slices.ContainsFunc(waits.List(), func(wait value.Wait) bool { return !f.cleared[wait.Addr] })
}
