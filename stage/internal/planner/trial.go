package planner

import (
	"context"
	"fmt"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/internal/trial"
)

// TrialSettings says when there is a trial plan.
type TrialSettings struct {
	Asked         *bool // overrules all else
	PreviewIsRead bool
	HasCommand    bool // one runs between the stages
}

// wantsTrial reports whether a schedule gets a trial plan. One is enough for a command.
// Unless byDefault is set, there is one only if the user asks for it.
func (s *search) wantsTrial(expected schedule.Schedule, byDefault bool) bool {
	switch {
	case s.tried != nil || expected.View.Values().Basis != plan.FullPlan || s.progress.FollowsUp():
		return false // it adds to the values of a full plan
	case s.Trial.Asked != nil:
		return *s.Trial.Asked
	}
	return byDefault && (s.Trial.PreviewIsRead && len(s.progress.Steps()) == 0 || !expected.OnlyCreates())
}

// trialPlan returns the trial plan for a schedule. meanwhile is as in trial.Request.
func (s *search) trialPlan(
	ctx context.Context, expected schedule.Schedule, full *runner.Plan, meanwhile func(works func() bool),
) (*trial.Result, error) {
	if full.Remote {
		return new(trial.None(expected.View, "the plans run remotely, where no copy of the configuration is sent")), nil
	} else if expected.WrongServer() {
		return new(trial.None(expected.View, "a provider's settings have to be known first")), nil
	}
	request := s.trialOf(expected.Diagnosis, full)
	request.Blocked.Blockers, request.Meanwhile = expected.Blockers(), meanwhile // as they have been widened
	tried, err := trial.Run(ctx, s.engine, request)
	if err != nil {
		return nil, err
	}
	return s.checkTrial(ctx, tried, expected)
}

func (s *search) trialOf(blocked blocker.Diagnosis, full *runner.Plan) trial.Request {
	request := trial.Request{Blocked: blocked, HasSideEffects: s.Trial.HasCommand || len(s.Order) > 0}
	if s.Trial.PreviewIsRead && len(s.progress.Steps()) == 0 {
		request.Also = mayVary(blocked.View, full.SameReads)
	}
	return request
}

// checkTrial refuses a schedule if its trial plan shows that a later stage would fail.
func (s *search) checkTrial(ctx context.Context, tried trial.Result, expected schedule.Schedule) (*trial.Result, error) {
	const mayBeWrong = "A trial plan found that; if it is wrong, pass -trial-plan=false"
	if len(tried.Errors) > 0 {
		return nil, stop.Failf("a later stage would fail as above, so this one was not applied; "+
			"fix the cause and run again. %s", mayBeWrong).With(tried.Errors)
	}
	cycles, err := tried.EndlessCycles(ctx, s.engine, expected.View, expected.ComesEarly)
	if err != nil {
		return nil, err
	} else if len(cycles) > 0 {
		return nil, stop.Refusef("the last stage would fail on the cycle above, which no stage clears, "+
			"so nothing was applied. %s. %s", blocker.SplitAdvice, mayBeWrong).With(cycles)
	}
	for _, d := range tried.PossibleErrors {
		s.listener.Warning(fmt.Sprintf("a later stage may fail. In the trial plan %s, but that may not hold "+
			"once the keys and values are known. %s", trial.FailureReason(d), d.Detail))
	}
	return &tried, nil
}
