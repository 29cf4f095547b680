package graph

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Every plan and every apply opens an ephemeral resource anew, so two stages can get different values from it.

var (
	ephemeralBlock = regexp.MustCompile(`\bephemeral\b`)
	// steadyEphemeral matches the types that read a stored value, or compute one from their arguments alone.
	steadyEphemeral = regexp.MustCompile(`^(aws_(secretsmanager_secret_version|ssm_parameter|kms_secrets)|` +
		`azurerm_key_vault_(secret|certificate)|google_secret_manager_(regional_)?secret_version|` +
		`kubernetes_secret(_v1)?|vault_(kv|generic)_secret(_v2)?|sops_file|onepassword_item|tls_public_key)$`)
	// generatedEphemeral matches the types that make up a secret. Any other that a provider is given is a login.
	generatedEphemeral = regexp.MustCompile(`(^|_)random_|^tls_private_key$`)
)

// HasEphemerals reports whether any module may have an ephemeral resource.
func (g *Graph) HasEphemerals() bool { return g.ephemerals() }

func (g *Graph) findEphemerals() bool {
	return slices.ContainsFunc(g.deps.Paths(), func(path string) bool { return g.deps.Mentions(path, ephemeralBlock) })
}

// FreshValues returns the ephemeral resources that a change to an instance takes a value from, unless
// they are known to give the same one each time. Keys that cannot be told are addr.AnyKey.
func (g *Graph) FreshValues(a addr.Addr, action plan.Action) (values []addr.Addr) {
	n := NodeOf(a)
	b := g.deps.Block(n)
	if b == nil {
		return nil
	}
	var exprs []*config.Expr
	switch action {
	case plan.Create, plan.Replace:
		exprs = slices.Concat(b.Exprs(), b.Hooks)
	case plan.Update:
		exprs = b.Exprs() // no provisioner runs
	default:
		return nil
	}
	given := g.ephemeralsIn(n.Path, exprs)
	if provider, configured := g.deps.ProviderOf(n); configured {
		for _, edge := range g.ephemeralsIn(provider.Path, g.deps.Block(provider).Exprs()) {
			if generatedEphemeral.MatchString(typeOf(edge.To)) {
				given = append(given, edge)
			}
		}
	}
	for _, edge := range given {
		if !steadyEphemeral.MatchString(typeOf(edge.To)) {
			values = append(values, g.instanceSeenFrom(a.Module, edge))
		}
	}
	return addr.Sorted(values)
}

// ephemeralsIn returns the references to ephemeral resources that the values of some expressions are built on.
func (g *Graph) ephemeralsIn(path string, exprs []*config.Expr) (found []deps.Edge) {
	seen := map[deps.Edge]bool{}
	for todo := g.deps.Referred(path, exprs...); len(todo) > 0; todo = todo[1:] {
		edge := todo[0]
		if seen[edge] {
			continue
		}
		if seen[edge] = true; strings.HasPrefix(edge.To.Name, "ephemeral.") {
			found = append(found, edge)
		}
		switch b := g.deps.Block(edge.To); {
		case edge.To.Whole():
			for _, output := range g.deps.Module(edge.To.Path).Blocks {
				if output.Kind == config.Output {
					todo = append(todo, deps.Edge{To: Node{Path: edge.To.Path, Name: output.Name}})
				}
			}
		case b == nil || b.Managed():
		case b.Kind == config.Variable:
			todo = append(todo, g.deps.Referred(deps.CallOf(edge.To.Path).Path, g.deps.Argument(edge.To))...)
		default:
			todo = append(todo, g.deps.Referred(edge.To.Path, b.Exprs()...)...)
		}
	}
	return found
}

// instanceSeenFrom returns the instances that a reference can lead to from one module instance.
func (g *Graph) instanceSeenFrom(module addr.Module, edge deps.Edge) addr.Addr {
	steps := g.moduleOutline(edge.To).Steps()
	for i, step := range module.Steps() {
		if i >= len(steps) || steps[i].Name != step.Name {
			break
		}
		steps[i] = step
	}
	a := addr.Addr{Module: addr.ModuleOf(steps), Name: edge.To.Name, Key: edge.Key}
	if a.Key == addr.NoKey && g.deps.Block(edge.To).Repetition() != nil {
		a.Key = addr.AnyKey
	}
	return a
}

// EphemeralDependents returns the managed resources that depend on an ephemeral resource.
func (v *View) EphemeralDependents() (below []Node) {
	for _, path := range v.deps.Paths() {
		for _, b := range v.deps.Module(path).Blocks {
			if strings.HasPrefix(b.Name, "ephemeral.") {
				below = append(below, v.Dependents(Node{Path: path, Name: b.Name})...)
			}
		}
	}
	return below
}
