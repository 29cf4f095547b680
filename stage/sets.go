package stage

import (
	"context"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/preview"
)

// setsIn tells the sets of a plan from its lists. It asks for the providers' schemas only once that matters.
func setsIn(ctx context.Context, r *run, values *plan.Plan) preview.IsSet {
	schemas := sync.OnceValues(func() (*plan.Schemas, error) { return r.engine.Schemas(ctx) })
	view := sync.OnceValue(func() *graph.View { return r.planner.graph.View(r.facts(values)) })
	return func(a addr.Addr, path []string) bool {
		resourceType, _, _ := strings.Cut(a.Name, ".")
		var ty cty.Type
		known, err := schemas()
		if err == nil {
			ty, err = known.TypeAt(resourceType, path)
		}
		if err != nil {
			r.Events(Warning{stop.OrderUntold(a, err)})
			return false
		}
		return ty.IsSetType() || ty == cty.DynamicPseudoType && view().GivesSet(a, path)
	}
}
