package planner

import (
	"context"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/step"
)

// Explain plans once, and makes no stage's plan. With an obstacle the explanation's preview is empty.
func (p *Planner) Explain(ctx context.Context, soFar progress.Progress) (explanation record.Explanation, err error) {
	p.listener.Working(1, false)
	s := &search{Planner: p, progress: soFar, given: soFar}
	f, err := restarting(ctx, s, s.planAll)
	if sparing, unanswered := s.sparing(ctx, f, err); unanswered != nil {
		return explanation, unanswered
	} else if sparing != nil {
		f, err = *sparing, nil
	}
	if err != nil {
		return explanation, err
	} else if len(f.needs) == 0 {
		explanation.EarlyReads, err = s.earlyReads(ctx, f)
		return explanation, err
	}
	expected, refusal := f.solve(schedule.Lessons{})
	evidence := schedule.Evidence{Trial: f.tried}
	if refusal == nil && f.tried == nil && s.wantsTrial(expected, false) {
		if evidence.Trial, err = s.trialPlan(ctx, expected, f.full, nil); err != nil {
			return explanation, err
		}
	}
	explanation = explanationOf(expected, evidence, refusal)
	explanation.Blockers = expected.AllBlockers()
	addAdvice(expected.View, explanation.Blockers)
	return explanation, expected.View.Err()
}

// ExplainErrors is Explain for errors that the engine gave in a run of its own.
func (p *Planner) ExplainErrors(soFar progress.Progress, errs []diag.Diagnostic) (record.Explanation, error) {
	if err := p.open(); err != nil {
		return record.Explanation{}, err
	}
	s := &search{Planner: p, progress: soFar}
	known := schedule.Know(blocker.Diagnose(p.graph, errs, s.facts(plan.New(nil, nil))), soFar)
	needs, err := schedule.Unblocking(known, nil)
	if err != nil {
		return record.Explanation{}, err
	} else if len(needs) == 0 {
		return record.Explanation{}, blocker.PlanFailed(errs)
	}
	settings := p.Settings.Settings
	settings.Order = nil
	expected, refusal := schedule.Solve(known, needs, settings, schedule.Lessons{})
	return explanationOf(expected, schedule.Evidence{}, refusal), nil
}

func explanationOf(expected schedule.Schedule, by schedule.Evidence, refusal error) record.Explanation {
	var first step.Step
	if refusal == nil {
		first, refusal = expected.Describe(by)
	}
	if refusal != nil {
		return record.Explanation{Blockers: expected.Blockers(), Obstacle: refusal.Error()}
	}
	return record.Explanation{Blockers: expected.Blockers(), Preview: first.Preview.Preview}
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

// earlyReads returns the data sources that a working plan reads before it changes what they depend on.
func (s *search) earlyReads(ctx context.Context, f findings) (reads []record.EarlyRead, _ error) {
	if !f.full.HasChanges || s.Mode.Destroy || s.noJSON != nil {
		return nil, nil
	}
	view := f.known.View
	if view == nil {
		values, err := s.engine.Values(ctx, f.full)
		if err != nil {
			return nil, err
		}
		view = s.view(values.As(plan.FullPlan))
	}
	for _, o := range view.Values().Objects {
		if o.Addr.Managed() || view.Values().Change(o.Addr) != nil {
			continue
		}
		if changing := view.PendingInputs(graph.NodeOf(o.Addr), 0); len(changing) > 0 {
			after := list.Map(changing, func(input record.Prerequisite) addr.Addr { return input.Addr })
			reads = append(reads, record.EarlyRead{Addr: o.Addr, After: addr.Sorted(after)})
		}
	}
	return reads, nil
}
