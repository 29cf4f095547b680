package planner

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/progress"
)

// Explanation is why a configuration is blocked, if it is. With an obstacle its preview is empty.
type Explanation struct {
	record.Explanation
	NoJSON *plan.NoJSON
}

// Explain plans once, and makes no stage's plan.
func (p *Planner) Explain(ctx context.Context, soFar progress.Progress) (Explanation, error) {
	p.listener.Working(1, false)
	p.settings.explains = true
	defer func() { p.settings.explains = false }()
	found, err := p.search(ctx, soFar, fullPlan{})
	if err != nil {
		return Explanation{}, err
	}
	s, expected := p.scene(soFar), found.preview
	if expected == nil {
		reads, err := earlyReads(ctx, s, found)
		return Explanation{Explanation: record.Explanation{EarlyReads: reads}}, err
	}
	explanation := explanationOf(*expected, s.noJSON)
	if !expected.WrongServer && !s.Mode.Destroy {
		explanation.Blockers = expected.View.Unabridged(expected.Blockers)
	}
	addAdvice(expected.View, explanation.Blockers)
	return explanation, expected.View.Err()
}

// ExplainErrors is Explain for errors that the engine gave in a run of its own.
func (p *Planner) ExplainErrors(soFar progress.Progress, errs []diag.Diagnostic) (Explanation, error) {
	if err := p.inputs.open(); err != nil {
		return Explanation{}, err
	}
	s := p.scene(soFar)
	blocked, err := blocker.Analyse(s.graph, errs, s.facts(plan.New(nil, nil)), declared.Order{}, soFar.Done)
	if err != nil {
		return Explanation{}, err
	}
	return explanationOf(preview.Build(blocked, s.Settings.Settings, soFar), s.noJSON), nil
}

func explanationOf(expected preview.Preview, lack *plan.NoJSON) Explanation {
	if expected.Refusal != nil {
		return Explanation{Explanation: record.Explanation{Blockers: expected.Blockers, Obstacle: expected.Refusal.Error()}}
	}
	return Explanation{record.Explanation{Blockers: expected.Blockers, Preview: expected.ForStage(nil).Preview}, lack}
}

// addAdvice completes blockers for explain. It asks once for each pair of blocks, however many instances they have.
func addAdvice(view *graph.View, blockers []record.Blocker) {
	type question struct {
		blocked, prerequisite graph.Node
		argument              string
		cause                 record.Place
	}
	// A blocker that waits only through another one needs that one's fix.
	type inheritance struct {
		from         record.Place
		prerequisite graph.Node
	}
	answers, inherited := map[question]record.Advice{}, map[inheritance]record.Advice{}
	for i, b := range blockers {
		blockers[i].Address = b.Addr.String()
		for j, prerequisite := range b.Prerequisites {
			q := question{graph.NodeOf(b.Addr), graph.NodeOf(prerequisite.Addr), b.Argument, prerequisite.MainCause().Place}
			if answer, found := inherited[inheritance{prerequisite.Via, q.prerequisite}]; found && prerequisite.Via != (record.Place{}) {
				answers[q] = answer
			}
			if _, asked := answers[q]; !asked {
				answers[q] = view.Advise(b, prerequisite)
			}
			b.Prerequisites[j].Advice, inherited[inheritance{b.Place, q.prerequisite}] = answers[q], answers[q]
		}
	}
}

func earlyReads(ctx context.Context, s scene, last result) ([]record.EarlyRead, error) {
	if !last.planned.HasChanges || s.Mode.Destroy || s.noJSON != nil {
		return nil, nil
	}
	view := last.view
	if view == nil {
		values, err := s.engine.Values(ctx, last.planned)
		if err != nil {
			return nil, err
		}
		view = s.graph.View(s.facts(values.As(plan.FullPlan)))
	}
	var reads []record.EarlyRead
	for _, o := range view.Values().Objects {
		if o.Addr.Managed() || view.Values().Change(o.Addr) != nil {
			continue
		}
		var changing []addr.Addr
		for _, prerequisite := range view.PendingInputs(graph.NodeOf(o.Addr), 0) {
			changing = append(changing, prerequisite.Addr)
		}
		if len(changing) > 0 {
			reads = append(reads, record.EarlyRead{Addr: o.Addr, After: addr.Sorted(changing)})
		}
	}
	return reads, nil
}
