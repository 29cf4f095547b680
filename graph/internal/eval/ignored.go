package eval

import (
	"encoding/json"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/plan"
)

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

// watched returns the members of an argument's value that are not ignored. It fails if they cannot be told apart.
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
func (i ignored) differ(v value.Value, stored json.RawMessage) (most difference) {
	if i.whole {
		return same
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
