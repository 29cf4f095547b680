package planner

import (
	"context"
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/trial"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// TrialSettings says when there is a trial plan.
type TrialSettings struct {
	Asked         *bool // overrules all else
	PreviewIsRead bool
	HasCommand    bool // one runs between the stages
}

// wantsTrial reports whether an early stage is worth a trial plan. One is enough for a command.
func (p *Planner) wantsTrial(found result) bool {
	expected, first := found.preview, len(found.progress.Steps()) == 0
	switch asked := p.settings.Trial.Asked; {
	case p.tried || len(expected.Early) == 0 || expected.Refusal != nil:
		return false
	case expected.Basis() != plan.FullPlan || found.progress.FollowsUp():
		return false // it adds to the values of a full plan
	case asked != nil:
		return *asked
	case p.settings.explains:
		return false
	}
	return first && p.settings.Trial.PreviewIsRead || slices.ContainsFunc(expected.Early, func(s step.Step) bool {
		return slices.ContainsFunc(s.Changes, func(c record.Change) bool { return c.Does() != plan.Create })
	})
}

// withTrial adds the trial plan to a new preview, if one is wanted. It comes before the
// stage's own plan, which an error that is sure to come makes pointless.
func (p *Planner) withTrial(ctx context.Context, found result) (result, error) {
	if !p.wantsTrial(found) {
		return found, nil
	}
	tried, err := p.trialPlan(ctx, found)
	if err != nil {
		return found, err
	}
	if len(tried.Errors) > 0 {
		return found, wording.WillFailLater(tried.Errors)
	}
	if cycles, err := tried.EndlessCycles(ctx, p.engine, found.preview.View, found.preview.ComesEarly); err != nil {
		return found, err
	} else if len(cycles) > 0 {
		return found, wording.EndlessCycle(cycles)
	}
	for _, doubt := range tried.PossibleErrors {
		p.listener.Warning(wording.MayFail(doubt))
	}
	switch first := found.next.(type) {
	case earlyStage:
		first.trial = &tried
		found.next = first
	case moveStage:
		first.trial = &tried
		found.next = first
	default:
		found.preview = new(found.preview.Tried(&tried).Confirmed(nil))
	}
	return found, nil
}

func (p *Planner) trialPlan(ctx context.Context, found result) (trial.Result, error) {
	switch blocked := found.preview.Analysis; {
	case found.full.Remote:
		return trial.None(blocked.View, wording.RunsRemotely), nil
	case blocked.WrongServer:
		return trial.None(blocked.View, wording.ProviderFirst), nil
	default:
		return trial.Run(ctx, p.engine, blocked, p.settings.Trial.HasCommand || !p.settings.Order.Empty())
	}
}
