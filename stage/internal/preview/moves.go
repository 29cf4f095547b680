package preview

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
)

// withMoves returns the preview with a stage before all others, if a pending move needs one.
func (p Preview) withMoves() Preview {
	if len(p.Moves) > 0 {
		p.selections = slices.Insert(slices.Clip(p.selections), 0, route.ForMoves(p.Analysis))
	}
	return p
}

// WithoutMoveStage returns the preview in which the moves ride along with an ordinary stage, and whether they can.
func (p Preview) WithoutMoveStage() (Preview, bool) {
	if len(p.unscheduled.Moves) > 0 {
		return p, false
	}
	p.movesRideAlong = true
	return p.atLeast(p.level), true
}

// WithMoveEnds returns the preview with more targets for that stage, and whether any is new.
func (p Preview) WithMoveEnds(ends []addr.Addr) (Preview, bool) {
	first := p.First()
	for _, end := range ends {
		first = first.With(route.ForSafety(end, route.WhyMove))
	}
	wider := first.Wider(p.First())
	p.selections = slices.Concat([]route.Selection{first}, p.selections[1:])
	return p, wider
}

// refreshing returns the record of that stage. Its own plan, if there is one yet, tells the moves best.
func refreshing(stage record.Stage, moves []*plan.Change, values *plan.Plan) record.Stage {
	if slices.ContainsFunc(values.Drift, (*plan.Change).Moves) {
		moves = values.Drift
	}
	stage.RefreshOnly, stage.Changes = true, nil
	for _, c := range moves {
		if c.Moves() && !c.Deposed {
			stage.Changes = append(stage.Changes, record.Change{Addr: c.Addr, Action: string(plan.Move)})
		}
	}
	for _, c := range values.Drift {
		if detail := driftDetails[c.Action()]; detail != "" {
			stage.Warnings = append(stage.Warnings, record.Warning{Kind: record.Drift, Addr: c.Addr, Detail: detail})
		}
	}
	return stage
}

var driftDetails = map[plan.Action]string{plan.Update: "it has changed", plan.Delete: "it is gone"}
