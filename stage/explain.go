package stage

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/diag"
)

// Outlook is why a configuration is blocked, and the stages expected.
type Outlook struct {
	Blockers []graph.Blocker
	// Early is the targets of each early stage. All but the first are forecast.
	Early [][]Target
	// Obstacle is why staging cannot succeed, if that is so.
	Obstacle string
}

// Explain plans once and applies nothing. The result has no Outlook if nothing is blocked.
func Explain(ctx context.Context, options Options) *Result {
	return execute(ctx, options, func(r *run) error {
		if err := r.loadLedger(ctx, nil); err != nil {
			return err
		}
		_, a, err := r.survey(ctx)
		if a == nil || err != nil {
			return err
		}
		if err := r.probeModules(ctx, a); err != nil {
			return err
		}
		r.result.Outcome, r.result.Outlook = Incomplete, r.outlook(a)
		return r.graph.Err()
	})
}

// ExplainErrors is Explain for errors that the engine gave in a run of its own.
func ExplainErrors(ctx context.Context, options Options, errors []diag.Diagnostic) *Result {
	return execute(ctx, options, func(r *run) error {
		if err := r.open(); err != nil {
			return err
		}
		a, err := r.diagnose(errors, r.facts(nil, false))
		if err == nil {
			r.result.Outlook = r.outlook(a)
		}
		return err
	})
}

func (r *run) outlook(a *analysis) *Outlook {
	if r.Destroy {
		return &Outlook{Blockers: a.reported()}
	}
	if err := r.hopeless(a); err != nil {
		return &Outlook{Blockers: a.blockers, Obstacle: err.Error()}
	}
	first := r.choose(a)
	for level := graph.ByReference; level <= graph.ByGraph && len(first.reasons) == 0; level++ {
		a.widen(level)
		first = r.choose(a)
	}
	if len(first.reasons) == 0 {
		return &Outlook{Blockers: a.blockers, Obstacle: "nothing that the blocked expressions refer to has a change pending, so no stage can help"}
	}
	outlook := &Outlook{Blockers: a.blockers, Early: [][]Target{first.targets()}}
	for round := 2; round <= a.rounds(); round++ {
		later := r.sourcesOfRound(a.advancedView(), round)
		if later.collapse(); len(later.reasons) > 0 {
			outlook.Early = append(outlook.Early, later.targets())
		}
	}
	return outlook
}

// advancedView returns a as it stands for stages that lie ahead, when no block has failed in part.
func (a *analysis) advancedView() *analysis {
	ahead := *a
	ahead.facts.Stale = true
	return &ahead
}
