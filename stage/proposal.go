package stage

import (
	"context"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/owed"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/safety"
)

// proposal is a stage with what is needed to carry it out.
type proposal struct {
	*Stage
	ahead   *preview.Preview // nil unless this run found the whole plan blocked
	whole   *runner.Plan     // the plan that ahead was built from; nil for a forecast
	values  *plan.Plan       // of its plan; nil until they are read
	debts   owed.Debts
	guarded []addr.Addr // what may not be destroyed with nobody watching
	saved   bool        // it comes from a file
	started time.Time
}

func lastStage(planned *runner.Plan) *proposal { return &proposal{Stage: &Stage{Plan: planned}} }

func (p *proposal) stopClock() { p.Duration = time.Since(p.started) }

// guard refuses a stage if it, or one that is expected after it, destroys early without consent.
func (p *proposal) guard(consent safety.Consent) error {
	if err := consent.Guard(p.record, p.guarded); err != nil || p.ahead == nil {
		return err
	}
	return consent.GuardAll(p.ahead.Records())
}

// forecastable returns the preview that the next stage may be forecast from, once p is applied.
func (p *proposal) forecastable() *preview.Preview {
	if p.Applied.Failed {
		return nil
	}
	return p.ahead
}

// earlyProposal returns the first stage of a preview that its own plan has confirmed.
func (r *run) earlyProposal(ahead *preview.Preview, whole, planned *runner.Plan) (*proposal, error) {
	if ahead.Refusal != nil {
		return nil, ahead.Refusal
	}
	first := ahead.Early[0]
	if i := slices.IndexFunc(first.Unblocks, func(b graph.Blocker) bool { return b.Sources[0].Fallback }); i >= 0 && ahead.View.Whole() {
		b := first.Unblocks[i]
		r.Events(Note{stop.Widened(b, ahead.View.Degraded(), r.result.lastStageFor(b))})
	}
	return &proposal{
		Stage: &Stage{Plan: planned, Blockers: first.Unblocks, record: first.Stage},
		ahead: ahead, whole: whole, values: first.Values, debts: first.Debts, guarded: r.policy().Consent.Guarded(first.Stage),
	}, nil
}

// forecastStage returns the stage after last's first without a new whole plan, or nil.
func (r *run) forecastStage(ctx context.Context, last *preview.Preview) (*proposal, error) {
	if last == nil || !last.CanForecast(r.history()) {
		return nil, nil
	}
	current, err := r.engine.State(ctx)
	if err != nil {
		return nil, err
	}
	ahead := last.Forecast(current, r.history())
	if ahead == nil {
		return nil, nil
	}
	planned, err := r.plan(ctx, runner.PlanRequest{Targets: ahead.Early[0].Selection.ForEngine()})
	if err != nil {
		return nil, err
	}
	if planned.Failed {
		r.Events(Handled{planned.Diagnostics})
		return nil, nil
	}
	values, err := r.engine.Values(ctx, planned)
	if err != nil || !ahead.BorneOutBy(values) {
		return nil, err
	}
	return r.earlyProposal(ahead.Confirmed(values), nil, planned)
}

// destroyStage gets past a blocked destroy plan. What blocks it is the refresh
// pass, which plans an ordinary apply; so it is left out, and nothing is created.
func (r *run) destroyStage(ctx context.Context, ahead *preview.Preview) (*proposal, error) {
	if empty, err := r.engine.StateIsEmpty(ctx); empty || err != nil {
		return nil, err
	}
	if ahead.Refusal != nil {
		return nil, ahead.Refusal
	}
	planned, err := r.plan(ctx, runner.PlanRequest{SkipRefresh: true})
	if err != nil {
		return nil, err
	}
	if planned.Failed {
		return nil, stop.Fail(stop.PlanFailed{}, diag.Errors(planned.Diagnostics)...)
	}
	p := lastStage(planned)
	p.ahead, p.Blockers = ahead, ahead.Blockers
	p.record = record.Stage{Blockers: blocker.Records(ahead.Blockers), Cautions: []record.Caution{{Kind: record.Unrefreshed}}}
	return p, nil
}

// readValues returns the values of a proposal's plan, which can cost an engine call.
func (r *run) readValues(ctx context.Context, p *proposal) (_ *plan.Plan, err error) {
	if p.values == nil {
		p.values, err = r.engine.Values(ctx, p.Plan)
	}
	return p.values, err
}

// show numbers a stage, tells of it, and runs the user's checks on it.
func (r *run) show(ctx context.Context, p *proposal) error {
	r.result.Stages = append(r.result.Stages, p.Stage)
	p.record.Number = r.history().Stages
	p.publish()
	r.planner.tellBugs()
	if (r.Detailed || r.UntilEmpty || r.approval != nil) && p.record.Changes == nil && p.Plan.HasChanges {
		values, err := r.readValues(ctx, p)
		if err != nil {
			return err
		}
		p.record.Changes, p.record.Actions = record.ChangesIn(values), record.ActionsIn(values)
		p.publish()
	}
	if p.values != nil && p.values.Withheld && (r.UntilEmpty || r.Continue && p.record.Early) {
		return plan.ErrWithheld
	}
	if err := compareWithApproval(ctx, r, p); err != nil {
		return err
	}
	showPreview(r, p)
	r.Events(Handled{p.Plan.Caused})
	r.Events(Proposed{p.Stage})
	if err := checkPreview(ctx, r, p); err != nil {
		return err
	}
	if r.Check == nil {
		return nil
	}
	if r.planner.blindEngine != "" {
		return stop.Refuse(stop.CheckImpossible{Engine: r.planner.blindEngine})
	}
	data, err := r.engine.Show(ctx, p.Plan)
	if err != nil {
		return err
	}
	if err := r.Check(record.WithStage(ctx, p.record), data); err != nil {
		return stop.Refuse(stop.CheckRefused{Stage: p.Number, Err: err})
	}
	return nil
}
