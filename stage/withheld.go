package stage

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
)

// A service gives a plan's JSON only to a workspace's admins. Others have its text and the state,
// which is enough for an early stage that only creates.

// checkWithheld refuses a plan that works, if only its values would tell whether it may be the last stage.
func checkWithheld(ctx context.Context, r *run, outline *plan.Plan) error {
	if len(r.declaredFirst()) > 0 {
		return stop.Refuse(stop.Withheld{Need: stop.ToOrder})
	}
	current, err := r.engine.State(ctx)
	if err != nil {
		return err
	}
	var changing []graph.Node
	for _, c := range outline.Pending() {
		changing = append(changing, graph.NodeOf(c.Addr))
	}
	below := r.planner.graph.Below(changing)
	for _, o := range current.Objects {
		if provider, configured := r.planner.graph.ProviderOf(graph.NodeOf(o.Addr)); configured && below(provider) {
			return stop.Refuse(stop.Withheld{Need: stop.ToTrustProvider})
		}
	}
	return nil
}
