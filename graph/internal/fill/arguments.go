package fill

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// fillArguments gives a blocked resource the arguments that are unknown only because its keys are,
// such as rules[count.index].port, where every rule has the same port or the rules can be told.
func (d *folder) fillArguments(b *config.Block, body config.Body) {
	for _, e := range (config.Body{Args: body.Args}).Exprs() {
		index := map[string]string{"count": "[count.index]", "for_each": "[each.key]"}[b.Repetition().Name]
		d.replace(e, d.byPlace(b, func(f *filling) string { return f.argument(e) }), index)
	}
	for _, nested := range body.Nested {
		if nested.ForEach == nil && nested.Type != "action_trigger" {
			d.fillArguments(b, nested.Body)
		}
	}
}

// argument returns a table of what an argument will be in each instance, or nothing unless only tfstage can know that.
func (f *filling) argument(e *config.Expr) string {
	texts, waits := map[addr.Key]string{}, false
	for _, key := range f.keys {
		all := f.place.Eval(f.block, key, e).Scan()
		if !all.Concrete || all.Marks != 0 {
			return ""
		}
		texts[key], waits = constant(all.Value), waits || all.Waits != nil
	}
	switch text := func(key addr.Key) string { return texts[key] }; {
	case !waits || !f.knowsAllOf(e):
		return ""
	case f.block.Repetition().Name == "enabled":
		return text(f.keys[0])
	case f.block.Repetition().Name == "count":
		return tuple(list.Map(f.keys, text))
	default:
		return f.byKey(text)
	}
}

// knowsAllOf reports whether the real plan will know all that an argument mentions. Many functions need that.
func (f *filling) knowsAllOf(e *config.Expr) bool {
	for _, traversal := range e.Syntax.Variables() {
		keys := f.keys[:1]
		if traversal.RootName() == "each" {
			keys = f.keys
		}
		mention := &config.Expr{Syntax: &hclsyntax.ScopeTraversalExpr{Traversal: traversal}}
		staysUnknown := func(key addr.Key) bool { return !f.clears(f.place.Eval(f.block, key, mention).Scan().Waits) }
		if slices.ContainsFunc(keys, staysUnknown) {
			return false
		}
	}
	return true
}

// clears reports whether all of some waits are over by the time that the block is really planned.
func (f *filling) clears(waits *value.Waits) bool {
	return !slices.ContainsFunc(waits.List(), func(wait value.Wait) bool { return !f.cleared[wait.Addr] })
}
