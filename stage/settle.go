package stage

import (
	"context"
	"errors"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
)

// This file is about plans that work, and yet are not the end.

// errSettled says that a plan after the last stage holds nothing new.
var errSettled = errors.New("nothing is left to apply")

// analyseWorking returns what has to come before the rest of a plan that worked, or nil.
func analyseWorking(ctx context.Context, r *run, whole *runner.Plan) (*blocker.Analysis, error) {
	g := r.planner.graph
	switch {
	case r.settling && !whole.HasChanges:
		return nil, errSettled
	case r.mode.Destroy || r.mode.RefreshOnly:
		return nil, nil
	case r.settling || len(r.First) > 0:
	case !whole.HasChanges || r.planner.blindEngine != "":
		return nil, nil
	case !g.HasDerivedProviders():
		return nil, g.Err() // a module that cannot be read may hold such a provider
	}
	values, err := r.engine.Values(ctx, whole)
	if err != nil {
		return nil, err
	}
	if values.Withheld {
		return nil, checkWithheld(ctx, r, values)
	}
	view := g.View(r.facts(values.As(plan.WholePlan)))
	first, err := blocker.DeclaredFirst(view, r.First, r.history().Done)
	if err != nil {
		return nil, err
	}
	if providers := providersFirst(r, view, nil); providers != nil {
		return providers, nil
	}
	if r.settling {
		if first, err = leftovers(r, view); err != nil {
			return nil, err
		}
	}
	if len(first) == 0 {
		return nil, nil
	}
	return &blocker.Analysis{View: view, Blockers: view.Forecast(first)}, nil
}

// leftovers returns a blocker that limits the next stage to what is new, if the plan also has what must not be repeated.
func leftovers(r *run, view *graph.View) ([]graph.Blocker, error) {
	fresh, perpetual := preview.Leftovers(view, r.history())
	if len(perpetual) > 0 && len(fresh) == 0 {
		r.Events(Note{stop.Perpetual(perpetual)})
		return nil, errSettled
	}
	var sources []graph.Source
	for _, a := range fresh {
		delete(r.applied, a) // it is new work, whatever was done to it before
		if len(perpetual) > 0 {
			sources = append(sources, graph.Source{Addr: a})
		}
	}
	return blocker.Before(view, sources), nil
}

// earlyReads returns the data sources that a plan has read although something above them is about to change.
func earlyReads(ctx context.Context, r *run, whole *runner.Plan) ([]record.EarlyRead, error) {
	if !whole.HasChanges || r.mode.Destroy || r.planner.blindEngine != "" {
		return nil, nil
	}
	values, err := r.engine.Values(ctx, whole)
	if err != nil {
		return nil, err
	}
	view := r.planner.graph.View(r.facts(values.As(plan.WholePlan)))
	var reads []record.EarlyRead
	for _, o := range values.Objects {
		if o.Addr.Managed() || values.Change(o.Addr) != nil {
			continue
		}
		var sources []addr.Addr
		for _, source := range view.PendingInputs(graph.NodeOf(o.Addr), 0) {
			sources = append(sources, source.Addr)
		}
		if len(sources) > 0 {
			reads = append(reads, record.EarlyRead{Addr: o.Addr, Below: addr.Sorted(sources)})
		}
	}
	return reads, nil
}

// remains ends a run whose saved plan has left something new, which needs a plan of its own.
func remains(ctx context.Context, r *run, next *proposal) error {
	values, err := r.readValues(ctx, next)
	if err != nil {
		return err
	}
	var changing []addr.Addr
	for _, c := range values.Pending() {
		changing = append(changing, c.Addr)
	}
	r.result.Outcome = Incomplete
	r.Events(Note{stop.Remaining(changing)})
	return nil
}
