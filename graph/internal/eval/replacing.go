package eval

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// documentedTriggers is the argument that forces a replacement, by the provider and the resource type.
// A provider alone stands for all of its types. Where the argument is empty, its triggers only update.
var documentedTriggers = map[string]string{
	"null": "triggers", "time": "triggers", "random": "keepers",
	"aws aws_api_gateway_deployment":  "triggers",
	"aws aws_apigatewayv2_deployment": "triggers",
	"aws aws_ecs_service":             "",
}

// conventionalTriggers often force a replacement in other types. Until an object exists, no plan shows whether they do.
var conventionalTriggers = []string{"triggers_replace", "triggers", "keepers"}

// replacingArgument returns the argument of b that is documented to force a replacement, if any,
// and whether its type is known.
func (s *Scope) replacingArgument(b *config.Block) (argument string, known bool) {
	if isBuiltin(b) {
		return "triggers_replace", true
	}
	resourceType, _, _ := strings.Cut(b.Name, ".")
	localName, _, _ := strings.Cut(resourceType, "_")
	if chosen := b.Meta["provider"]; chosen != nil {
		localName, _, _ = strings.Cut(strings.ReplaceAll(config.Dotted(chosen.Syntax), "[", "."), ".")
	}
	namespace, provider, _ := strings.Cut(s.module.ProviderSource(localName), "/")
	if !slices.Contains([]string{"hashicorp", "opentofu"}, namespace) {
		return "", false
	}
	if argument, known = documentedTriggers[provider]; known {
		return argument, true
	}
	argument, known = documentedTriggers[provider+" "+resourceType]
	return argument, known
}

// ignored is what ignore_changes covers of one argument. A member counts as covered if any part of it is.
type ignored struct {
	whole   bool
	members []string
}

func ignoredOf(b *config.Block, argument string) (found ignored) {
	for _, e := range b.Meta["ignore_changes"].Items() {
		switch path := pathOf(config.Dotted(e)); {
		case len(path) == 0:
		case len(path) == 1:
			found.whole = found.whole || path[0] == "all" || path[0] == argument
		case path[0] == argument:
			found.members = append(found.members, path[1])
		}
	}
	return found
}

// watched returns the members of an argument's value that are not ignored. It fails if they cannot be separated.
func (i ignored) watched(v value.Value) (map[string]value.Value, bool) {
	items, sized := v.Items()
	if !sized || v.Unkeyed() {
		return nil, false
	}
	members := map[string]value.Value{}
	for _, item := range items {
		if key, _ := item.Key.Text(); !slices.Contains(i.members, key) {
			members[key] = item.Value().After(v.Waits())
		}
	}
	return members, true
}

// differ compares what is not ignored.
func (i ignored) differ(v value.Value, stored json.RawMessage) (most ExpectedAction) {
	if i.whole {
		return Stays
	}
	if len(i.members) == 0 {
		return differ(v, stored)
	}
	members, _ := i.watched(v)
	old := plan.Open(stored)
	for name, member := range members {
		most = max(most, differ(member, old.At(name)))
	}
	return most
}

// pathOf splits a text such as tags["a.b"].c into its names and keys. It gives nothing for other text.
func pathOf(dotted string) []string {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(dotted), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	path := make([]string, len(steps))
	for i, step := range steps {
		path[i] = config.StepName(step)
		if index, isIndex := step.(hcl.TraverseIndex); isIndex {
			key, known := value.Of(index.Key).Convert(cty.String, nil).Cty()
			if !known {
				return nil
			}
			path[i] = textOf(key)
		}
	}
	return path
}

// Trigger is one entry of replace_triggered_by.
type Trigger struct {
	Addr addr.Addr // without a key if it names every instance
	Path []string  // the attribute that it watches, if any
}

// FiredBy reports whether a planned change sets the trigger off.
func (t Trigger) FiredBy(c *plan.Change) bool {
	return (c.Actions.Update() || c.Replaces()) && t.Addr.Contains(c.Addr) && (len(t.Path) == 0 || c.Alters(t.Path))
}

// Triggers returns the replace_triggered_by of one instance of b.
func (s *Scope) Triggers(b *config.Block, key addr.Key) []Trigger {
	var triggers []Trigger
	for _, entry := range b.Meta["replace_triggered_by"].Items() {
		a, rest, ok := addr.Cut(config.Dotted(entry))
		if !ok {
			continue
		}
		a.Module = s.Addr
		if relative, isRelative := entry.(*hclsyntax.RelativeTraversalExpr); isRelative {
			entry = relative.Source
		}
		if index, isIndex := entry.(*hclsyntax.IndexExpr); isIndex && a.Key == addr.NoKey {
			if computed, known := s.env(b, key).eval(index.Key).Cty(); known {
				a.Key = config.KeyOf(computed)
			}
		}
		triggers = append(triggers, Trigger{a, pathOf(strings.TrimPrefix(rest, "."))})
	}
	return triggers
}
