package graph

import (
	"maps"
	"path"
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
	"tfstage/internal/model/record"
)

// These go by the last word of a name, so a profile is no file.
var (
	fileAttribute = regexp.MustCompile(`(^|_)(file|filename|filepath|path)s?$`)
	fileSetting   = regexp.MustCompile(fileAttribute.String() + `|(^|_)(kubeconfig|credentials|ca_bundle)$`)
)

// Namesakes returns the pending instances that have one of the strings which a block is given.
// For a provider, or a resource that stands for its provider, both sides have to name it as a file.
func (v *View) Namesakes(n Node, ofProvider bool) []record.Prerequisite {
	if ofProvider {
		n = v.providerFor(n)
	}
	given := map[string]bool{}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			for name, e := range b.Args {
				eachString(name, scope.Eval(b, key, e), func(name, text string) {
					if !ofProvider || fileSetting.MatchString(name) {
						given[path.Clean(text)] = true
					}
				})
			}
		})
	})
	var found []record.Prerequisite
	for _, c := range v.facts.Values.Pending() {
		b, attributes := v.deps.Block(NodeOf(c.Addr)), plan.Open(c.After).Members
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			texts := plan.Strings(attributes[name])
			counts := b != nil && b.Args[name] != nil && (!ofProvider || fileAttribute.MatchString(name))
			if counts && len(texts) == 1 && texts[0] != "" && given[path.Clean(texts[0])] && !v.Blocked(c.Addr) {
				found = append(found, record.Prerequisite{Addr: c.Addr, Attribute: name, Place: placeOf(b.Ranges[0])})
				break
			}
		}
	}
	return found
}

// eachString visits the strings in v, each with the innermost name that it stands under.
func eachString(name string, v value.Value, visit func(name, text string)) {
	if text, known := v.Text(); known && text != "" {
		visit(name, text)
	}
	items, _ := v.Items()
	for _, item := range items {
		inner := name
		if !v.Unkeyed() {
			inner, _ = item.Key.Text()
		}
		eachString(inner, item.Value(), visit)
	}
}

// inputFile matches the end of the name of a file that the engine reads at every call.
var inputFile = regexp.MustCompile(`(\.(tf|tofu|tfvars)(\.json)?|\.terraform\.lock\.hcl)($|["'\s;&|)])`)

// MayWriteInput reports whether a change may write a configuration, variable or lock file. No plan can follow that.
func (g *Graph) MayWriteInput(c *plan.Change) bool {
	b := g.deps.Block(NodeOf(c.Addr))
	if b == nil {
		return false
	}
	texts, after := []string{}, plan.Open(c.After)
	for name, e := range b.Args {
		if !fileAttribute.MatchString(name) {
			continue
		}
		if after.At(name) == nil && strings.HasPrefix(b.Name, "local_") && !hasExtension(g.textOf(e)) {
			return true
		}
		texts = append(append(texts, g.textOf(e)), plan.Strings(after.At(name))...)
	}
	return slices.ContainsFunc(append(texts, list.Map(b.Hooks, g.textOf)...), inputFile.MatchString)
}

// hasExtension reports whether an expression is a string that ends in a file extension which is written out.
var hasExtension = regexp.MustCompile(`\.\w+"$`).MatchString

func (g *Graph) textOf(e *config.Expr) string {
	return string(e.Range.SliceBytes(g.deps.Source(e.Range.Filename)))
}

// readsFile matches the built-in functions that fail on a missing file.
var readsFile = regexp.MustCompile(`^(core::)?(templatefile|file(base64)?(md5|sha1|sha256|sha512)?)$`)

// PathInputs returns the pending resources that the path refers to in calls of
// file functions on one line of n.
func (v *View) PathInputs(n Node, line int) []record.Prerequisite {
	b := v.deps.Block(n)
	if b == nil {
		return nil
	}
	var paths []*config.Expr
	for _, e := range present(slices.Concat(b.Exprs(), b.Hooks, b.Checks, []*config.Expr{b.Repetition()})) {
		for _, call := range config.Find[*hclsyntax.FunctionCallExpr](e.Syntax) {
			if readsFile.MatchString(call.Name) && len(call.Args) > 0 && config.Spans(call.Range(), line) {
				paths = append(paths, &config.Expr{Syntax: call.Args[0]})
			}
		}
	}
	walk := &referenceWalk{view: v, seen: map[Node]bool{}, ordering: true}
	walk.exprs(n, paths, nil)
	return walk.found
}
