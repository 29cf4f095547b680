package stage

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/preview"
)

// Outlook is why a configuration is blocked, and the stages expected.
type Outlook struct {
	Blockers []graph.Blocker
	// Early is the targets of each early stage. All but the first are forecast.
	Early [][]Target
	// Obstacle is why staging cannot succeed, if that is so.
	Obstacle string
	// Preview is the same stages in full.
	Preview record.Preview
	// Rendering is what the engine printed of the failed whole plan. It holds values.
	Rendering string
	// Advice has an entry for each source of each of Blockers. Only Explain sets it.
	Advice [][]record.Advice
}

func outlookOf(ahead *preview.Preview, chdir string) *Outlook {
	outlook := &Outlook{Blockers: ahead.Blockers}
	if ahead.Refusal != nil {
		outlook.Obstacle = stopFor(context.Background(), ahead.Refusal, chdir).Message
		return outlook
	}
	outlook.Preview = ahead.Record()
	if err := ahead.ConsentNeeded(); err != nil {
		outlook.Preview.Unattended = stopFor(context.Background(), err, chdir).Message
	}
	for _, s := range ahead.Early {
		outlook.Early = append(outlook.Early, targetsOf(s.Stage))
	}
	return outlook
}

// Explain plans once and applies nothing. The result has no Outlook if nothing is blocked.
func Explain(ctx context.Context, options Options) *Result { return explain(ctx, newRun(options)) }

func explain(ctx context.Context, r *run) *Result {
	r.looking = true
	return execute(ctx, r, func() error {
		if err := r.books.takeOver(ctx, r.mode, nil); err != nil {
			return err
		}
		r.Events(Working{Stage: 1})
		whole, ahead, err := r.lookAhead(ctx)
		if err != nil {
			return err
		}
		if ahead == nil {
			r.result.EarlyReads, err = earlyReads(ctx, r, whole)
			return err
		}
		r.result.Outcome, r.result.Outlook = Incomplete, outlookOf(ahead, r.chdir())
		noteGuessedTimes(r)
		if !ahead.Distrusted && !r.mode.Destroy {
			r.result.Outlook.Blockers = ahead.View.Unabridged(ahead.Blockers)
		}
		r.result.Outlook.Advice = adviceOn(ahead.View, r.result.Outlook.Blockers)
		return ahead.View.Err()
	})
}

// adviceOn asks once for each pair of blocks, however many instances they have.
func adviceOn(view *graph.View, blockers []graph.Blocker) [][]record.Advice {
	type question struct {
		blocked, source graph.Node
		argument        string
		spread          graph.Place
	}
	answers := map[question]record.Advice{}
	advice := make([][]record.Advice, len(blockers))
	for i, b := range blockers {
		for _, source := range b.Sources {
			q := question{graph.NodeOf(b.Addr), graph.NodeOf(source.Addr), b.Argument, source.Spread().Place}
			if _, asked := answers[q]; !asked {
				answers[q] = view.Advise(b, source)
			}
			advice[i] = append(advice[i], answers[q])
		}
	}
	return advice
}

// ExplainErrors is Explain for errors that the engine gave in a run of its own.
func ExplainErrors(ctx context.Context, options Options, errors []diag.Diagnostic) *Result {
	r := newRun(options)
	return execute(ctx, r, func() error {
		if err := r.planner.open(); err != nil {
			return err
		}
		blocked, err := blocker.Analyse(r.planner.graph, errors, r.facts(plan.New(nil, nil)), nil, r.history().Done)
		if err == nil {
			r.result.Outlook = outlookOf(preview.Build(blocked, r.policy(), r.history()), r.chdir())
		}
		return err
	})
}
