package graph

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// Every plan and every apply opens an ephemeral resource anew, so two stages can get different values from it.
// So it is with a uuid() whose result several blocks share, as through a local.

var (
	ephemeralBlock = regexp.MustCompile(`\bephemeral\b`)
	// steadyEphemeral matches the types that read a stored value, or compute one from their arguments alone.
	steadyEphemeral = regexp.MustCompile(`^(aws_(secretsmanager_secret_version|ssm_parameter|kms_secrets)|` +
		`azurerm_key_vault_(secret|certificate)|google_secret_manager_(regional_)?secret_version|` +
		`kubernetes_secret(_v1)?|vault_(kv|generic)_secret(_v2)?|sops_file|onepassword_item|tls_public_key)$`)
	// generatedEphemeral matches the types that make up a secret. Any other that a provider is given is a login.
	generatedEphemeral = regexp.MustCompile(`(^|_)random_|^tls_private_key$`)
)

func (g *Graph) findEphemerals() (found []Node) {
	for n, b := range g.deps.Blocks(ephemeralBlock) {
		if b.IsEphemeral() {
			found = append(found, n)
		}
	}
	return found
}

// freshSources returns the blocks that may give each apply another value.
func (g *Graph) freshSources() []Node { return slices.Concat(g.ephemerals(), g.uuids()) }

// FreshValues returns the ephemeral resources and the uuids that a change to an instance takes a value from, unless
// they are known to give the same one each time. Keys that are not known are addr.AnyKey.
func (g *Graph) FreshValues(a addr.Addr, action plan.Action) (values []addr.Addr) {
	n := NodeOf(a)
	if len(g.freshSources()) == 0 || g.deps.Block(n) == nil {
		return nil
	}
	b := g.deps.Block(n)
	var exprs []*config.Expr
	switch action {
	case plan.Create, plan.Replace:
		exprs = slices.Concat(b.Exprs(), b.Hooks)
	case plan.Update:
		exprs = b.Exprs() // no provisioner runs
	default:
		return nil
	}
	given := g.freshIn(n, exprs)
	if action == plan.Update {
		watched := g.freshIn(n, slices.DeleteFunc(exprs, func(e *config.Expr) bool { return ignores(b, e) }))
		given = list.Filter(given, func(edge deps.Edge) bool {
			return slices.Contains(watched, edge) || !slices.Contains(g.uuids(), edge.To)
		})
	}
	if provider, configured := g.deps.ProviderOf(n); configured {
		for _, edge := range g.freshIn(provider, g.deps.Block(provider).Exprs()) {
			if generatedEphemeral.MatchString(edge.To.Type()) {
				given = append(given, edge)
			}
		}
	}
	for _, edge := range given {
		if !steadyEphemeral.MatchString(edge.To.Type()) {
			values = append(values, g.instanceSeenFrom(a.Module, edge))
		}
	}
	return addr.Sorted(values)
}

// SharesUUID reports whether an update of an instance takes the result of a uuid() that others may take too.
func (g *Graph) SharesUUID(a addr.Addr) bool {
	return slices.ContainsFunc(g.FreshValues(a, plan.Update), func(value addr.Addr) bool {
		return slices.Contains(g.uuids(), NodeOf(value))
	})
}

// ignores reports whether ignore_changes covers all of one of a block's own arguments.
func ignores(b *config.Block, argument *config.Expr) bool {
	ignored := list.Map(b.Meta["ignore_changes"].Items(), config.Dotted)
	return slices.Contains(ignored, "all") || b.Args[argument.Name] == argument && slices.Contains(ignored, argument.Name)
}

// freshIn returns the references to fresh sources that the values of some expressions of a block are built on.
func (g *Graph) freshIn(block Node, exprs []*config.Expr) []deps.Edge {
	referred := func(n Node, exprs ...*config.Expr) []deps.Edge {
		return g.deps.Referred(n.Path, withEachValue(g.deps.Block(n), exprs...)...)
	}
	reached := deps.Walk(referred(block, exprs...), func(edge deps.Edge) []deps.Edge {
		switch n, b := edge.To, g.deps.Block(edge.To); {
		case n.Whole():
			return list.Map(g.deps.Outputs(n.Path), func(output Node) deps.Edge { return deps.Edge{To: output} })
		case b == nil || b.Managed():
			return nil
		case b.Kind == config.Variable:
			return referred(deps.CallOf(n.Path), g.deps.Argument(n))
		default:
			return referred(n, b.Exprs()...)
		}
	})
	return list.Filter(reached, func(edge deps.Edge) bool {
		return strings.HasPrefix(edge.To.Name, "ephemeral.") || slices.Contains(g.uuids(), edge.To)
	})
}

// withEachValue adds the for_each of b to some of its expressions, if they take a value from it.
func withEachValue(b *config.Block, exprs ...*config.Expr) []*config.Expr {
	isEachValue := func(ref config.Ref) bool { return ref.Name == "each" && ref.Attr != "key" }
	if slices.ContainsFunc(list.FlatMap(exprs, (*config.Expr).Refs), isEachValue) {
		return present(append(slices.Clip(exprs), b.Meta["for_each"]))
	}
	return exprs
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

// FreshDependents returns the managed resources that depend on an ephemeral resource or a shared uuid.
func (v *View) FreshDependents() []Node {
	return list.FlatMap(v.freshSources(), v.Dependents)
}

// EphemeralsSetting returns the ephemeral resources that set an argument which mentioned accepts.
func (g *Graph) EphemeralsSetting(mentioned func(argument string) bool) []Node {
	return list.Filter(g.ephemerals(), func(n Node) bool {
		return slices.ContainsFunc(g.deps.Block(n).Exprs(), func(e *config.Expr) bool { return mentioned(e.Name) })
	})
}
