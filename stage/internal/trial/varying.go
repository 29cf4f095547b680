package trial

import (
	"context"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/plan"
)

// Varying returns what differs in every plan behind the blockers, where there is no other plan to compare with.
// It plans the copy again, but only if a program was run there, since that is what gives such values.
func (r Result) Varying(ctx context.Context, engine Engine, view *graph.View) (plan.Gaps, error) {
	ranOnlyHere := func(o *plan.Object) bool {
		return strings.HasPrefix(o.Addr.Name, "data.external.") && view.Blocked(o.Addr) && r.Values.Change(o.Addr) == nil
	}
	if r.Values == nil || !slices.ContainsFunc(r.Values.Objects, ranOnlyHere) {
		return nil, nil
	}
	tried, err := engine.Try(ctx, r.planned.Copy, view.Values().Replace, nil)
	if err != nil || tried.JSON == nil {
		return nil, err
	}
	again, err := plan.Decode(tried.JSON)
	if err != nil {
		return nil, err
	}
	varying := plan.Gaps{}
	for inCopy, gaps := range r.Values.Differing(again) {
		if a, _ := r.planned.Original(inCopy); view.Blocked(a) {
			varying[a] = gaps
		}
	}
	return varying, nil
}
