package route

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/declared"
)

// A declared stage takes the rounds that its own blockers need, and then one for its targets.
// Nothing of a later declared stage, or of the rest, starts before that.

// turn is a prerequisite with its place in the declared order.
type turn struct {
	*record.Prerequisite
	position declared.Position
	unblocks bool // a blocker at that same position waits for it
}

func turnsIn(a blocker.Analysis) (turns []turn) {
	needing := a.Order.Needing(a.View.Graph)
	for _, b := range a.Blockers {
		waiting := a.Order.Rest()
		if b.Addr.Name != record.RestOfRun {
			waiting = needing(graph.NodeOf(b.Addr))
		}
		for i, s := range b.Prerequisites {
			named := a.Order.Naming(s.Addr)
			turns = append(turns, turn{&b.Prerequisites[i], min(waiting, named), b.Addr.Name != record.RestOfRun && waiting <= named})
		}
	}
	return turns
}

// positionIn returns that of the first declared stage which has something left to do in a round.
func positionIn(turns []turn, round int, rest declared.Position) declared.Position {
	for _, t := range turns {
		if t.Stage >= round {
			rest = min(rest, t.position)
		}
	}
	return rest
}

// keepDeclaredOrder moves to the next round what has to wait for a declared stage.
func keepDeclaredOrder(turns []turn, round int, rest declared.Position, blocked Blocked) {
	current := positionIn(turns, round, rest)
	var ready, unblocking, unfinished, scheduled bool
	for _, t := range turns {
		switch {
		case t.position != current || t.Stage < round:
		case t.Stage > round:
			unfinished, scheduled = true, true
		case round > 1 && blocked(graph.NodeOf(t.Addr)):
			unfinished = true
		default:
			ready, unblocking = true, unblocking || t.unblocks && t.Confidence < record.Possible
		}
	}
	if !ready && !scheduled {
		return // it waits for something later, and would forever
	}
	for _, t := range turns {
		if t.Stage == round && (t.position > current || unfinished && unblocking && !t.unblocks) {
			t.Stage++
		}
	}
}

// inDeclaredOrder returns the selection with its position. The round that ends a declared stage takes that stage's
// own addresses as targets, so that the engine also brings up to date the outputs which read them.
func (s Selection) inDeclaredOrder(a blocker.Analysis) Selection {
	turns := turnsIn(a)
	s.Position = positionIn(turns, s.Round, a.Order.Rest())
	s.order, s.comesFirst = a.Order, s.Position < a.Order.Rest()
	stage := a.Order.At(s.Position)
	unfinished := slices.ContainsFunc(turns, func(t turn) bool { return t.position == s.Position && t.Stage > s.Round })
	if stage == nil || s.Empty() || unfinished || s.UserTargets {
		return s
	}
	targets := maps.Clone(s.targets)
	for _, whole := range stage.Addrs() {
		if !s.Blocked(graph.NodeOf(whole)) {
			maps.DeleteFunc(targets, func(a addr.Addr, _ record.Target) bool { return whole.Contains(a) })
			put(targets, record.Target{Addr: whole, Reason: record.AsDeclared})
		}
	}
	return s.withOnly(targets)
}

// IsDeclaredLater reports whether an instance is, or needs, a target of a declared stage that comes after this one.
func (s Selection) IsDeclaredLater(a addr.Addr) bool {
	for p := s.Position + 1; p < s.order.Rest(); p++ {
		for _, target := range s.order.At(p).Addrs() {
			if target.Contains(a) || s.View.DependingOn([]graph.Node{graph.NodeOf(target)})(graph.NodeOf(a)) {
				return true
			}
		}
	}
	return false
}
