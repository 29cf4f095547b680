package deps

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
)

// ProviderOf returns the provider block that configures a resource, if there is one.
func (g *Graph) ProviderOf(resource Node) (Node, bool) {
	name, _, _ := strings.Cut(resource.Type(), "_")
	if b := g.Block(resource); b != nil && b.Meta["provider"] != nil {
		name = providerName(b.Meta["provider"].Syntax)
	}
	var wanted configuration
	for path := resource.Path; ; path = CallOf(path).Path {
		// A resource that is only in the state may be in a module that is gone.
		if g.Dir(path) == "" {
			continue
		}
		wanted = cmp.Or(wanted, g.configurationOf(path, name))
		// An empty block in a child module only stands for one that is passed in.
		if b := g.providerBlock(path, wanted); b != nil && (path == "" || len(b.Exprs()) > 0) {
			return Node{path, b.Name}, true
		}
		if path == "" {
			return Node{}, false
		}
		wanted = g.passedAs(path, wanted)
	}
}

// configuration names one configuration of a provider. Modules inherit it by its source, whatever they call it.
type configuration struct{ source, alias string }

func (g *Graph) configurationOf(path, name string) configuration {
	local, alias, _ := strings.Cut(name, ".")
	return configuration{g.Module(path).ProviderSource(local), alias}
}

func (g *Graph) providerBlock(path string, wanted configuration) *config.Block {
	for _, b := range g.Module(path).Providers {
		if g.configurationOf(path, b.Label()) == wanted {
			return b
		}
	}
	return nil
}

// passedAs returns the caller's configuration for one of the module at path.
func (g *Graph) passedAs(path string, inner configuration) configuration {
	caller := CallOf(path)
	call := g.Block(caller)
	if call == nil || call.Meta["providers"] == nil {
		return inner
	}
	if passed, ok := call.Meta["providers"].Syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range passed.Items {
			if g.configurationOf(path, config.Dotted(item.KeyExpr)) == inner {
				return g.configurationOf(caller.Path, providerName(item.ValueExpr))
			}
		}
	}
	return inner
}

func providerName(e hclsyntax.Expression) string {
	name, _, _ := strings.Cut(config.Dotted(e), "[")
	return name
}
