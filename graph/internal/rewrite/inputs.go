package rewrite

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// inputToMap is for a for_each over a module's input, whose caller has the names that the list has lost.
// It changes what the module takes, so it is only for one in the root's own folder, with a single call.
func (f finder) inputToMap(forEach *config.Expr) (found []Candidate) {
	variable := deps.Node{Path: f.Path, Name: inputOf(without(forEach.Syntax, "toset"))}
	given := f.Argument(variable)
	if forEach != f.block.Meta["for_each"] || given == nil || !isNative(f.Graph, given.Range) || !f.hasOneCall() {
		return nil
	}
	inside, possible := f.takingMap(variable)
	if !possible {
		return nil
	}
	caller := finder{f.Graph, deps.CallOf(f.Path), nil}
	for _, text := range mapsOf(caller.throughLocal(without(given.Syntax, "toset"))) {
		c := f.candidate(record.KeyByName, append(slices.Clip(inside), replacing(given.Range, text))...)
		c.probe, c.fromSet = c.splices, true
		found = append(found, c)
	}
	return found
}

// hasOneCall reports whether the module has no other call, nor lies where other roots are likely to share it.
func (f finder) hasOneCall() bool {
	sameFolder := func(path string) bool { return f.Dir(path) == f.Dir(f.Path) }
	return filepath.IsLocal(f.Dir(f.Path)) && len(list.Filter(f.Paths(), sameFolder)) == 1
}

// inputOf returns the variable of which an expression is the whole value, or nothing.
func inputOf(e hclsyntax.Expression) string {
	if reference, is := e.(*hclsyntax.ScopeTraversalExpr); is && len(reference.Traversal) == 2 {
		if name := config.Dotted(e); strings.HasPrefix(name, "var.") {
			return name
		}
	}
	return ""
}

// takingMap edits a module to take a map for a variable. That is possible if only for_each uses it.
func (f finder) takingMap(variable deps.Node) (splices []splice, possible bool) {
	declared := f.Block(variable)
	if declared == nil || f.syntaxOf(declared) == nil || len(declared.Ranges) > 1 {
		return nil, false
	}
	if typed := declared.Meta["type"]; typed != nil && config.Dotted(typed.Syntax) != "any" {
		element, isList := argumentOf(typed.Syntax, "list", "set")
		if !isList {
			return nil, false
		}
		splices = around(typed.Syntax, element, "map(", ")")
	}
	if fallback := declared.Meta["default"]; fallback != nil {
		if len(fallback.Items()) > 0 {
			return nil, false
		}
		splices = append(splices, replacing(fallback.Range, "{}"))
	}
	for _, b := range f.Module(variable.Path).Blocks {
		uses := slices.Concat(b.Exprs(), b.Hooks, b.Checks, []*config.Expr{b.Repetition()})
		if e := b.Meta["for_each"]; e != nil && inputOf(without(e.Syntax, "toset")) == variable.Name && isNative(f.Graph, e.Range) {
			splices = append(append(splices, replacing(e.Range, variable.Name)), valuesForKeys(f.Graph, b)...)
			uses = uses[:len(uses)-1]
		}
		if slices.Contains(deps.Ends(f.Referred(variable.Path, uses...)), variable) {
			return nil, false
		}
	}
	return splices, true
}
