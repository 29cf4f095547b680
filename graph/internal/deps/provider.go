package deps

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
)

// ProviderOf returns the provider block that configures a resource, if there is one.
func (g *Graph) ProviderOf(resource Node) (Node, bool) {
	words := strings.Split(resource.Name, ".")
	name, _, _ := strings.Cut(words[max(len(words)-2, 0)], "_")
	if b := g.Block(resource); b != nil && b.Meta["provider"] != nil {
		name = providerName(b.Meta["provider"].Syntax)
	}
	for path := resource.Path; ; path = CallOf(path).Path {
		// A resource that is only in the state may be in a module that is gone.
		if g.Dir(path) == "" {
			continue
		}
		n := Node{path, "provider." + name}
		// An empty block in a child module only stands for one that is passed in.
		if b := g.Block(n); b != nil && (path == "" || len(b.Exprs()) > 0) {
			return n, true
		}
		if path == "" {
			return Node{}, false
		}
		name = g.passedAs(path, name)
	}
}

// passedAs returns the caller's name for a provider of the module at path.
func (g *Graph) passedAs(path, name string) string {
	call := g.Block(CallOf(path))
	if call == nil || call.Meta["providers"] == nil {
		return name
	}
	if passed, ok := call.Meta["providers"].Syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range passed.Items {
			if config.Dotted(item.KeyExpr) == name {
				return providerName(item.ValueExpr)
			}
		}
	}
	return name
}

func providerName(e hclsyntax.Expression) string {
	name, _, _ := strings.Cut(config.Dotted(e), "[")
	return name
}
