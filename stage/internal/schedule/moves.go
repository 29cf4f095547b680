package schedule

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

// The engine makes all pending moves in any plan, and refuses targets that leave out an end of one.

// bothEndsOfMoves gives the first stage both ends of each pending move.
var bothEndsOfMoves = rule{require: func(s stage, _, _ []*plan.Change) []record.Target {
	if s.round > 1 || s.afterMoves || s.values().Basis != plan.FullPlan {
		return nil
	}
	return moveTargets(endsOf(list.Filter(s.values().Changes, (*plan.Change).Moves)))
}}

func endsOf(moves []*plan.Change) (ends []addr.Addr) {
	for _, c := range moves {
		// The engine may name one end of a move that neither the configuration nor the state shows.
		if ends = append(ends, c.Addr.Block()); c.Moves() {
			ends = append(ends, c.MovedFrom.Block())
		}
	}
	return ends
}

func moveTargets(ends []addr.Addr) []record.Target {
	return list.Map(ends, func(end addr.Addr) record.Target {
		return forSafety(end, "a plan cannot leave out either end of a move")
	})
}

// moves returns those that a refresh-only stage makes: the ones that need it, and with them all others.
func (p problem) moves() []*plan.Change {
	moves := list.FlatMap(p.needs, func(n Need) []*plan.Change { return n.Moves })
	return append(moves, list.Filter(p.values().Changes, (*plan.Change).Moves)...)
}

// moveStage returns a stage before all others that only refreshes. It changes no object, and can take a blocked end.
func (p problem) moveStage(ends []record.Target) stage {
	s := stage{problem: p, refreshOnly: true, position: beforeAll, isBlocked: nothing}
	return s.withOnly(nil).add(ends...)
}

// movesInTheWay returns the pending moves of the blocks that could keep their old objects if those were made first.
func (s stage) movesInTheWay() []*plan.Change {
	moving := list.Filter(s.changes, func(c *plan.Change) bool { return c.Moves() && c.Replaces() })
	if len(moving) == 0 {
		return nil
	}
	s.afterMoves = true
	s = s.helped(s.changes, nil)
	return list.Filter(moving, func(c *plan.Change) bool { return s.keeps(c.Addr) })
}

// Unsafe returns why the first stage must not even be planned: a provider would reach for its default server.
func (s Schedule) Unsafe() error {
	if first := s.stages[0]; first.refreshOnly && !s.Mode.Destroy {
		if provider, found := s.View.UnsetInRefresh(first.addrs()); found {
			return s.movesFailed(stop.Refusef("%s has a pending move and cannot be planned yet, and a refresh-only stage "+
				"would start %s without its settings. %s", s.moves()[0].Addr, provider, moveApart))
		}
	}
	return nil
}

// verifyMoves is Verify for the refresh-only stage. If the configuration
// is blocked even for a refresh, it is tried with an overlay that takes out what is unknown.
func (s Schedule) verifyMoves(planned *runner.Plan) (*Lessons, error) {
	more := s.lessons
	switch ends := s.stages[0].lacks(moveTargets(planned.MissingMoves())); {
	case !planned.Failed && planned.HasChanges:
		return nil, nil
	case len(ends) > 0:
		return more.withTargets(ends), nil
	case s.Mode.Destroy:
		return nil, stop.Refusef("%s has a pending move that a refresh-only stage could not make; destroy all at once, "+
			"with -settings=none and no -first", more.First.Targets[0].Addr).With(diag.Errors(planned.Diagnostics))
	case planned.Failed && !more.First.MovesInOverlay && s.NoOverlay == "":
		more.First.MovesInOverlay = true
		return &more, nil
	}
	return nil, s.movesFailed(moveBlocked(s.moves()[0].Addr, planned))
}

// movesFailed makes a refusal a Mismatch if an ordinary stage can make the moves instead.
func (s Schedule) movesFailed(refusal error) error {
	if s.movesMayRideAlong {
		return Mismatch{refusal}
	}
	return refusal
}

const moveApart = "Apply the two apart: first what its keys come from, " +
	"with the old address and no moved block, and then the move"

func moveBlocked(to addr.Addr, planned *runner.Plan) error {
	return stop.Refusef("%s has a pending move and cannot be planned yet, and a refresh-only stage could not make "+
		"the move. %s", to, moveApart).With(diag.Errors(planned.Diagnostics))
}

// refreshing completes the record of a refresh-only stage. Its own plan, if there is one yet, shows the moves best.
func refreshing(stage record.Stage, moves []*plan.Change, own *plan.Plan) record.Stage {
	if slices.ContainsFunc(own.Drift, (*plan.Change).Moves) {
		moves = list.Filter(own.Drift, (*plan.Change).Moves)
	}
	stage.RefreshOnly, stage.Changes = true, nil
	for _, c := range moves {
		if !c.Deposed {
			from := record.Particulars{MovedFrom: c.MovedFrom}
			stage.Changes = append(stage.Changes, record.Change{Addr: c.Addr, Action: plan.Move, Particulars: from})
		}
	}
	details := map[plan.Action]string{plan.Update: "it has changed", plan.Delete: "it is gone"}
	for _, c := range own.Drift {
		if detail := details[c.Action()]; detail != "" {
			stage.Warnings = append(stage.Warnings, record.Warning{Kind: record.Drift, Addr: c.Addr, Detail: detail})
		}
	}
	return stage
}
