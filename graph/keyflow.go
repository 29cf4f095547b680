package graph

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Values show what new keys do to the code that runs with these variables.
// Other variables switch on other code, so this file follows the keys through the text.

// keyFlow is where the new keys of an edit go.
type keyFlow struct {
	*View   // with the edit
	old     *Graph
	blocked Node
	holders map[Node]bool // they have the keys as keys
}

// keysReadAt returns a line that can tell new keys from old ones, whether or not it does with these variables.
// That includes the outputs of a module outside the root, unless its other callers keep their keys.
func (v *View) keysReadAt(old *Graph, n Node, edited []Node) (record.Place, bool) {
	flow, reached := keyFlow{v, old, n, map[Node]bool{}}, v.deps.Downstream(edited...)
	forEach := v.textOf(v.deps.Block(n).Repetition())
	var users []Node
	for user, b := range v.deps.Blocks(nil) {
		if !reached.Has(user) && b.Kind != config.Call {
			continue
		}
		users = append(users, user)
		isTwin := b.Meta["for_each"] != nil && v.deps.Dir(user.Path) == v.deps.Dir(n.Path) && v.textOf(b.Meta["for_each"]) == forEach
		if isTwin || b.Kind != config.Variable && slices.Contains(edited, user) {
			flow.holders[user] = true
		}
	}
	for known := -1; known < len(flow.holders); {
		known = len(flow.holders)
		for _, user := range users {
			flow.follow(user)
		}
	}
	for _, user := range users {
		if reader := flow.reader(user); reader != nil {
			return placeOf(reader.Range), true
		}
		if use := v.keyAsValue(user, reached); use >= 0 && flow.holders[user] {
			return placeOf(argumentsOf(v.deps.Block(user))[use].Range), true
		}
	}
	if i := slices.IndexFunc(users, func(user Node) bool { return flow.isExposed(user, edited) }); i >= 0 {
		return placeOf(v.deps.Block(users[i]).Args["value"].Range), true
	}
	return record.Place{}, false
}

// isExposed reports whether n is an output that would give the new keys to other roots, which have not asked for them.
func (f keyFlow) isExposed(n Node, edited []Node) bool {
	if !f.holders[n] || f.deps.Block(n).Kind != config.Output {
		return false
	}
	takesNames := func(input Node) bool { return input.Path == n.Path && f.deps.Block(input).Kind == config.Variable }
	return n.Path == "" || f.isShared(n) && slices.ContainsFunc(edited, f.isShared) && !slices.ContainsFunc(edited, takesNames)
}

// isShared reports whether a block is in a module outside the root, which other roots may call.
func (g *Graph) isShared(n Node) bool { return !filepath.IsLocal(g.deps.Dir(n.Path)) }

// follow notes where a block hands the keys on to.
func (f keyFlow) follow(n Node) {
	b := f.deps.Block(n)
	for _, e := range present(append(b.Exprs(), b.Repetition())) {
		handsOn := func(use keyUse) bool { return !use.isLookup() }
		if holder, holds := receiverOf(n, b, e); holds && slices.ContainsFunc(f.usesIn(n.Path, e), handsOn) {
			f.holders[holder] = true
		}
	}
}

// reader returns an argument of a block that does more with the keys than to hand them on, or nil.
func (f keyFlow) reader(n Node) *config.Expr {
	b := f.deps.Block(n)
	wasWritten := list.Set(list.Map(argumentsOf(cmp.Or(f.old.deps.Block(n), &config.Block{})), f.old.textOf))
	for _, e := range present(append(argumentsOf(b), b.Repetition())) {
		repeats := e == b.Repetition()
		_, holds := receiverOf(n, b, e)
		for _, use := range f.usesIn(n.Path, e) {
			follows := use.isLookup() && (f.holders[n] && use.isByOwnKey() || !repeats && !wasWritten[f.textOf(e)])
			isHarmless := follows || holds && use.passesOn() || repeats && n == f.blocked
			if !isHarmless {
				return e
			}
		}
	}
	return nil
}

// receiverOf returns what gets the keys if an argument has them. A resource only keeps those of its for_each.
func receiverOf(n Node, b *config.Block, e *config.Expr) (Node, bool) {
	if b.Kind == config.Call && e != b.Repetition() {
		return Node{Path: addr.Join(n.Path, b.Label()), Name: "var." + e.Name}, true
	}
	return n, e == b.Meta["for_each"] || b.Kind == config.Local || b.Kind == config.Output
}

// keyUse is a reference to a holder of keys, with the expressions around it.
type keyUse struct {
	hclsyntax.Expression
	around []hclsyntax.Expression // outermost first
}

// usesIn leaves out those that take only the values or their number.
func (f keyFlow) usesIn(path string, e *config.Expr) (uses []keyUse) {
	all := config.Find[hclsyntax.Expression](e.Syntax)
	for _, reference := range config.Find[*hclsyntax.ScopeTraversalExpr](e.Syntax) {
		ref, _, _ := config.ParseRef(reference.Traversal)
		edge, _ := f.deps.Follow(path, ref)
		isOneInstance := func(n Node) bool {
			return n.Name == ref.Name && ref.Key != addr.NoKey && f.deps.Block(n).Repetition() != nil
		}
		holds := slices.ContainsFunc([]Node{edge.To, {Path: path, Name: ref.Name}}, func(n Node) bool {
			return f.holders[n] && !isOneInstance(n)
		})
		inOutput := edge.To.Whole() && slices.ContainsFunc(f.deps.Outputs(edge.To.Path), func(output Node) bool {
			return f.holders[output] && strings.Contains(f.textOf(e), "."+f.deps.Block(output).Label())
		})
		if !holds && !inOutput {
			continue
		}
		use := keyUse{reference, list.Filter(all, func(outer hclsyntax.Expression) bool {
			return outer != reference && slices.Contains(config.Find[*hclsyntax.ScopeTraversalExpr](outer), reference)
		})}
		if inOutput || !use.dropsKeys() {
			uses = append(uses, use)
		}
	}
	return uses
}

func (u keyUse) parent() hclsyntax.Expression {
	if len(u.around) == 0 {
		return nil
	}
	return u.around[len(u.around)-1]
}

func (u keyUse) dropsKeys() bool {
	switch parent := u.parent().(type) {
	case *hclsyntax.FunctionCallExpr:
		if parent.Name == "keys" {
			return keyUse{parent, u.around[:len(u.around)-1]}.isCounted()
		}
		return parent.Name == "values" || u.isCounted()
	case *hclsyntax.ForExpr:
		return parent.CollExpr == u.Expression && keyUses(parent) == 0
	}
	return false
}

func (u keyUse) isCounted() bool {
	call, is := u.parent().(*hclsyntax.FunctionCallExpr)
	return is && call.Name == "length"
}

func (u keyUse) isLookup() bool {
	index, is := u.parent().(*hclsyntax.IndexExpr)
	return is && index.Collection == u.Expression
}

func (u keyUse) isByOwnKey() bool {
	return config.Dotted(u.parent().(*hclsyntax.IndexExpr).Key) == "each.key"
}

// passesOn reports whether the keys stay keys, so that only what takes the result can tell them apart.
func (u keyUse) passesOn() bool {
	return !slices.ContainsFunc(u.around, func(outer hclsyntax.Expression) bool {
		switch outer := outer.(type) {
		case *hclsyntax.ConditionalExpr:
			return slices.Contains(config.Find[hclsyntax.Expression](outer.Condition), u.Expression)
		case *hclsyntax.ParenthesesExpr:
			return false
		case *hclsyntax.FunctionCallExpr:
			return !slices.Contains([]string{"merge", "tomap", "try"}, outer.Name)
		case *hclsyntax.ForExpr:
			return outer.KeyExpr == nil || config.Dotted(outer.KeyExpr) != outer.KeyVar || keyUses(outer) != 1
		}
		return true
	})
}

// keyUses counts the references to the key in a loop.
func keyUses(loop *hclsyntax.ForExpr) int {
	isKey := func(e *hclsyntax.ScopeTraversalExpr) bool { return e.Traversal.RootName() == loop.KeyVar }
	return len(list.Filter(config.Find[*hclsyntax.ScopeTraversalExpr](loop), isKey))
}
