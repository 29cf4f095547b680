package planner

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/stage/step"
)

// completed returns a stage with its number, and with its values if something needs them.
func (s *search) completed(ctx context.Context, found step.Step, started time.Time) (_ step.Step, err error) {
	found.Number, found.NoJSON = s.progress.Stages()+1, s.noJSON
	found.Started, found.Duration = started, time.Since(started)
	values := found.Values
	if values == nil {
		if !found.Plan.HasChanges || !s.NeedsValues(found, s.progress) && !s.progress.MayOverreach(found) {
			return found, nil
		}
		if values, err = s.engine.Values(ctx, found.Plan); err != nil {
			return found, err
		}
	}
	// The providers' schemas cost an engine call, so they are read only once they matter.
	schemas := sync.OnceValues(func() (*plan.Schemas, error) { return s.engine.Schemas(ctx) })
	view := sync.OnceValue(func() *graph.View { return s.view(values) })
	found.StoresAsPlanned = func(a addr.Addr) bool {
		known, err := schemas()
		var legacy bool
		if err == nil {
			legacy, err = known.IsLegacy(typeOf(a))
		}
		if err != nil {
			s.listener.Warning(fmt.Sprintf("%s is not as it was applied, which counts as someone else's change: %s", a, err))
		}
		return !legacy
	}
	return found.WithValues(values, func(a addr.Addr, path []string) bool {
		known, err := schemas()
		var ty cty.Type
		if err == nil {
			ty, err = known.TypeAt(typeOf(a), path)
		}
		if err != nil {
			s.listener.Warning(fmt.Sprintf("elements of %s have changed places, which counts as a change "+
				"since it cannot be told whether they are in a set: %s", a, err))
			return false
		}
		return ty.IsSetType() || ty == cty.DynamicPseudoType && view().GivesSet(a, path)
	}), nil
}

func typeOf(a addr.Addr) string {
	resourceType, _, _ := strings.Cut(a.Name, ".")
	return resourceType
}
