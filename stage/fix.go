package stage

import (
	"context"

	"tfstage/internal/model/record"
	"tfstage/stage/internal/planner"
	"tfstage/state"
)

// ExplainFromScratch is Explain for a first apply, whatever the state holds. With prove it has the proved edits too.
func ExplainFromScratch(ctx context.Context, o Options, prove bool) *Result {
	depth := planner.FindsBlockers
	if prove {
		depth = planner.ProvesEdits
	}
	return o.execute(ctx, looking, func(l loop) (position, error) {
		at := o.start(looking, state.Unstored{})
		explanation, err := l.planner.ExplainFromScratch(ctx, at.progress, depth)
		l.reporter.explain(explanation, nil, at.approval)
		return at, err
	})
}

// Fix writes the edits that the engine has proved, if approve returns nil. The outcome is incomplete if a blocker is left.
func Fix(ctx context.Context, o Options, approve func(context.Context, record.Fixes) error) *Result {
	return o.execute(ctx, looking, func(l loop) (position, error) {
		at := o.start(looking, state.Unstored{})
		explanation, err := l.planner.ExplainFromScratch(ctx, at.progress, planner.FindsMoves)
		if err == nil {
			err = approve(ctx, *explanation.Fixes)
		}
		if err != nil {
			return at, err
		}
		l.reporter.fixed(explanation.Fixes)
		return at, l.planner.Write(explanation.Fixes.Files)
	})
}
