package stage

import (
	"context"

	"tfstage/internal/diag"
	"tfstage/runner"
)

// destroyStage gets past a blocked destroy plan. What blocks it is the refresh
// pass, which plans an ordinary apply; so it is left out, and nothing is created.
func (r *run) destroyStage(ctx context.Context, a *analysis) (*Stage, error) {
	if empty, err := r.Engine.StateIsEmpty(ctx); empty || err != nil {
		return nil, err
	}
	if r.NoRefresh {
		return nil, planFailure(a.errors)
	}
	if providers := a.view.UnknownProvidersInUse(); len(providers) > 0 {
		b := providers[0]
		stop := refusal("the destroy can only be planned without refresh, but the settings of %s (%s) come from %s, which is gone. "+
			"The provider may then reach another server and delete things there. If you are sure of where it connects, pass -refresh=false; "+
			"if its objects went with %[3]s, remove them with \"tfstage state rm\"", b.Addr, b.Place, b.Sources[0].Addr)
		stop.Diagnostics = a.errors
		return nil, stop
	}
	p, err := r.plan(ctx, runner.PlanRequest{SkipRefresh: true})
	if err != nil {
		return nil, err
	}
	if p.Failed {
		return nil, planFailure(diag.Errors(p.Diagnostics))
	}
	return &Stage{Plan: p, Blockers: a.reported(), Unrefreshed: true}, nil
}
