package graph

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/plan"
)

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
	for _, e := range b.Hooks {
		texts = append(texts, g.textOf(e))
	}
	return slices.ContainsFunc(texts, inputFile.MatchString)
}

// hasExtension reports whether an expression is a string that ends in a file extension which is written out.
var hasExtension = regexp.MustCompile(`\.\w+"$`).MatchString

func (g *Graph) textOf(e *config.Expr) string {
	return string(e.Range.SliceBytes(g.deps.Source(e.Range.Filename)))
}
