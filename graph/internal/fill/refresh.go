package fill

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
)

// unknownThenNull is unknown in a plan, and unlike the trial's own unknown does not fail in its apply.
const unknownThenNull = `jsondecode(timestamp() == "" ? "0" : "null")`

// ForRefresh returns the configuration as a refresh-only plan can take it while some resources do not exist yet. The
// blocks in stored get those keys. The values in unsure are unknown if they cannot be worked out. No root output changes.
func ForRefresh(graph *deps.Graph, stored map[deps.Node][]addr.Key, unsure []deps.Node) inputs.Copy {
	c := seeingRealPaths(graph)
	// One folder can serve several calls. A key too many does no harm, since such a plan creates nothing.
	keys := map[*config.Expr][]addr.Key{}
	for n, own := range stored {
		if repetition := graph.Block(n).Repetition(); CanEditForApply(graph, n.Path) {
			keys[repetition] = append(keys[repetition], own...)
		}
	}
	for repetition, all := range keys {
		if whole, can := editable(repetition.Syntax); can {
			c.files.wrap(whole, "["+keysExpression(repetition.Name, all)+", try(", "\n, null)][0]")
		}
	}
	wrapped := map[*config.Expr]bool{}
	for _, n := range unsure {
		for _, e := range valuesOf(graph, n) {
			if whole, can := editable(e.Syntax); can && !wrapped[e] && CanEditForApply(graph, n.Path) {
				wrapped[e] = true
				c.files.wrap(whole, "try(", "\n, "+unknownThenNull+")")
			}
		}
	}
	c.holdOutputs(func(deps.Node) bool { return true })
	return c.written()
}

func keysExpression(argument string, keys []addr.Key) string {
	var names []string
	count := 0
	for _, key := range keys {
		if name, named := key.AsName(); named {
			names = append(names, name)
		} else if index, counted := key.AsIndex(); counted {
			count = max(count, index+1)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch argument {
	case "count":
		return strconv.Itoa(count)
	case "for_each":
		return object(len(names), func(i int) (cty.Value, string) { return cty.StringVal(names[i]), unknownThenNull })
	}
	return strconv.FormatBool(len(keys) > 0)
}

// valuesOf returns the expressions of a node that a refresh-only plan works out. It reads no argument of a resource.
func valuesOf(graph *deps.Graph, n deps.Node) []*config.Expr {
	switch b := graph.Block(n); {
	case b == nil || b.Managed():
	case b.Kind == config.Local || b.Kind == config.Resource:
		return config.Body{Args: b.Args}.Exprs()
	case b.Kind == config.Output && b.Args["value"] != nil:
		return []*config.Expr{b.Args["value"]}
	case b.Kind == config.Variable && graph.Argument(n) != nil:
		return []*config.Expr{graph.Argument(n)}
	}
	return nil
}

// holdOutputs keeps some of the root module's outputs out of a targeted plan, by a dependency that is no target.
func (c *Copy) holdOutputs(chosen func(deps.Node) bool) {
	held, untargeted := false, addr.HelperName(0)
	for _, b := range c.graph.Module("").Blocks {
		if b.Kind == config.Output && chosen(deps.Node{Name: b.Name}) {
			held = true
			c.files.addDependency(b, untargeted)
		}
	}
	if held {
		c.files.declare("", resource(untargeted, ""))
	}
}
