package graph

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Values show what new keys do to the code that runs with these variables.
// Other variables switch on other code, so this file follows the keys through the text.

// keyFlow is where the new keys of an edit go.
type keyFlow struct {
	*View // with the edit
	old   *Graph
	// holders have the keys in their values. It is true for one that may have them only with other variables.
	holders map[Node]bool
}

// switchedOffUse returns a line that can tell new keys from old ones, and is not evaluated with these variables.
// That includes the outputs of a module outside the root, unless its other callers keep their keys.
func (v *View) switchedOffUse(old *Graph, n Node, edited []Node) (record.Place, bool) {
	flow, reached := keyFlow{v, old, map[Node]bool{}}, v.deps.Downstream(edited...)
	forEach := v.textOf(v.deps.Block(n).Repetition())
	var users []Node
	for user, b := range v.deps.Blocks(nil) {
		if !reached.Has(user) && b.Kind != config.Call {
			continue
		}
		users = append(users, user)
		isTwin := b.Meta["for_each"] != nil && v.deps.Dir(user.Path) == v.deps.Dir(n.Path) && v.textOf(b.Meta["for_each"]) == forEach
		if isTwin || b.Kind != config.Variable && slices.Contains(edited, user) {
			flow.holders[user] = v.isOff(user)
		}
	}
	for known := -1; known < flow.size(); {
		known = flow.size()
		for _, user := range users {
			if at, found := flow.follow(user); found {
				return placeOf(at), true
			}
		}
	}
	for _, user := range users {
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
	isShared := func(n Node) bool { return !filepath.IsLocal(f.deps.Dir(n.Path)) }
	takesNames := func(input Node) bool { return input.Path == n.Path && f.deps.Block(input).Kind == config.Variable }
	_, holds := f.holders[n]
	return holds && f.deps.Block(n).Kind == config.Output && isShared(n) &&
		slices.ContainsFunc(edited, isShared) && !slices.ContainsFunc(edited, takesNames)
}

// size grows with every change to the holders.
func (f keyFlow) size() (size int) {
	for _, dormant := range f.holders {
		if size++; dormant {
			size++
		}
	}
	return size
}

func (v *View) isOff(n Node) bool {
	isOff := true
	v.ask(func() { v.eachInstance(n, func(*eval.Scope, *config.Block, addr.Key) { isOff = false }) })
	return isOff
}

// follow notes what a block does with the keys, and returns an argument whose use of them no value has shown.
func (f keyFlow) follow(n Node) (hcl.Range, bool) {
	b, isOff := f.deps.Block(n), f.isOff(n)
	wasWritten := list.Set(list.Map(argumentsOf(cmp.Or(f.old.deps.Block(n), &config.Block{})), f.old.textOf))
	for _, e := range present(append(argumentsOf(b), b.Repetition())) {
		repeats := e == b.Repetition()
		for _, use := range f.usesIn(n.Path, e) {
			// A for_each that gives instances has been evaluated, whatever its conditions are.
			unseen := isOff || !repeats && (use.dormant || use.isConditional() || isInDynamic(b.Body, e))
			holder, holds := receiverOf(n, b, e)
			_, isKeyed := f.holders[n]
			switch {
			case use.isLookup() && (isKeyed && use.isByOwnKey() || !repeats && !wasWritten[f.textOf(e)]):
				continue // the edit has had it follow
			case unseen && (!holds || !use.passesOn()):
				return e.Range, true
			}
			if holds && !use.isLookup() {
				f.holders[holder] = f.holders[holder] || unseen || use.dormant
			}
		}
	}
	return hcl.Range{}, false
}

// receiverOf returns what gets the keys if an argument has them. A resource only keeps those of its for_each.
func receiverOf(n Node, b *config.Block, e *config.Expr) (Node, bool) {
	if b.Kind == config.Call && e != b.Repetition() {
		return Node{Path: addr.Join(n.Path, b.Label()), Name: "var." + e.Name}, true
	}
	return n, e == b.Meta["for_each"] || b.Kind == config.Local || b.Kind == config.Output
}

func isInDynamic(body config.Body, e *config.Expr) bool {
	return slices.ContainsFunc(body.Nested, func(nested *config.Nested) bool {
		return nested.ForEach != nil && slices.Contains(nested.Exprs(), e) || isInDynamic(nested.Body, e)
	})
}

// keyUse is a reference to a holder of keys, with the expressions around it.
type keyUse struct {
	hclsyntax.Expression
	around  []hclsyntax.Expression // outermost first
	dormant bool
}

// usesIn leaves out those that take only the values or their number.
func (f keyFlow) usesIn(path string, e *config.Expr) (uses []keyUse) {
	all := config.Find[hclsyntax.Expression](e.Syntax)
	for _, reference := range config.Find[*hclsyntax.ScopeTraversalExpr](e.Syntax) {
		ref, _, _ := config.ParseRef(reference.Traversal)
		edge, _ := f.deps.Follow(path, ref)
		named := []Node{edge.To, {Path: path, Name: ref.Name}}
		if edge.To.Whole() {
			named = append(named, f.deps.Outputs(edge.To.Path)...)
		}
		use, holds := keyUse{Expression: reference}, false
		for _, n := range named {
			dormant, has := f.holders[n]
			isOneInstance := n.Name == ref.Name && ref.Key != addr.NoKey && f.deps.Block(n).Repetition() != nil
			holds, use.dormant = holds || has && !isOneInstance, use.dormant || dormant
		}
		if !holds {
			continue
		}
		use.around = list.Filter(all, func(outer hclsyntax.Expression) bool {
			return outer != use.Expression && slices.Contains(config.Find[hclsyntax.Expression](outer), use.Expression)
		})
		if !use.dropsKeys() {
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
		return parent.Name == "values" || parent.Name == "length"
	case *hclsyntax.ForExpr:
		return parent.CollExpr == u.Expression && parent.KeyVar == ""
	}
	return false
}

func (u keyUse) isLookup() bool {
	index, is := u.parent().(*hclsyntax.IndexExpr)
	return is && index.Collection == u.Expression
}

func (u keyUse) isByOwnKey() bool {
	return config.Dotted(u.parent().(*hclsyntax.IndexExpr).Key) == "each.key"
}

// isConditional reports whether a branch that is not taken, or a loop over nothing, could skip it.
func (u keyUse) isConditional() bool {
	return slices.ContainsFunc(u.around, func(outer hclsyntax.Expression) bool {
		loop, isLoop := outer.(*hclsyntax.ForExpr)
		_, isChoice := outer.(*hclsyntax.ConditionalExpr)
		return isChoice || isLoop && !slices.Contains(config.Find[hclsyntax.Expression](loop.CollExpr), u.Expression)
	})
}

// passesOn reports whether the keys stay keys, so that only what takes the result can tell them apart.
func (u keyUse) passesOn() bool {
	return !slices.ContainsFunc(u.around, func(outer hclsyntax.Expression) bool {
		switch outer := outer.(type) {
		case *hclsyntax.ConditionalExpr, *hclsyntax.ParenthesesExpr:
			return false
		case *hclsyntax.ForExpr:
			isKey := func(e *hclsyntax.ScopeTraversalExpr) bool { return e.Traversal.RootName() == outer.KeyVar }
			uses := list.Filter(config.Find[*hclsyntax.ScopeTraversalExpr](outer), isKey)
			return outer.KeyExpr == nil || config.Dotted(outer.KeyExpr) != outer.KeyVar || len(uses) != 1
		}
		return true
	})
}
