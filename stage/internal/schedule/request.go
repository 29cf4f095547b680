package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

// Request returns how the engine is asked for the first stage.
func (s Schedule) Request() runner.PlanRequest {
	first := s.stages[0]
	switch {
	case first.refreshOnly && s.lessons.First.MovesInCopy:
		return runner.PlanRequest{Targets: first.addrs(), RefreshOnly: true, Copy: s.View.RefreshCopy(first.addrs())}
	case first.refreshOnly:
		return runner.PlanRequest{Targets: first.addrs(), RefreshOnly: true}
	case s.Mode.Destroy:
		return runner.PlanRequest{Targets: first.addrs(), SkipRefresh: s.Unrefreshed}
	}
	var request runner.PlanRequest
	for _, t := range first.listed() {
		request.Targets = append(request.Targets, first.withoutKept(t.Addr)...)
	}
	if helped, removed := first.edits(); len(helped)+len(removed) > 0 {
		var helpers []addr.Addr
		helpers, request.Copy = s.View.StageCopy(helped, removed)
		request.Targets = append(request.Targets, helpers...)
	}
	if len(request.Targets) == 0 {
		request.Targets = first.addrs() // with none, the engine would plan everything
	}
	return request
}

// mayUseCopy reports whether the stage can be planned from a copy of the configuration.
func (s stage) mayUseCopy() bool { return !s.NoCopy && s.untargeted() && s.View.HasFullPlan() }

// deletesBlocked reports whether the stage can delete an object whose block is gone from a module that is blocked.
func (s stage) deletesBlocked(a addr.Addr) bool {
	return s.mayUseCopy() && !s.refreshOnly && s.isBlocked(graph.NodeOf(a)) && s.View.RemovableInCopy(a)
}

// edits returns what the stage needs a copy for: the blocks that get a helper, and the deletions in blocked modules.
func (s stage) edits() (helped []graph.Node, removed []addr.Addr) {
	isBuilt := func(c *plan.Change) bool { return c.Pending() && !c.Removes() && s.brings(c.Addr) }
	for n := range s.help {
		if slices.ContainsFunc(s.changesOf(n), isBuilt) {
			helped = append(helped, n)
		}
	}
	slices.SortFunc(helped, func(a, b graph.Node) int { return s.View.Address(a).Compare(s.View.Address(b)) })
	return helped, list.Filter(s.addrs(), s.deletesBlocked)
}

func (s stage) usesCopy() bool {
	helped, removed := s.edits()
	return len(helped)+len(removed) > 0
}

// withoutKept returns what is left of a target without the blocks that keep their old objects.
func (s stage) withoutKept(target addr.Addr) []addr.Addr {
	if s.keeps(target) {
		return nil
	}
	if target.Name != "" {
		return []addr.Addr{target}
	}
	var others []addr.Addr
	holdsKept := false
	for _, c := range s.values().Changes {
		if target.Contains(c.Addr) && s.keeps(c.Addr) {
			holdsKept = true
		} else if target.Contains(c.Addr) && c.Acts() {
			others = append(others, c.Addr.Block())
		}
	}
	if holdsKept {
		return addr.Sorted(others)
	}
	return []addr.Addr{target}
}

// sameAsFull refuses the plan of a copy if it has more than the full plan, other than helpers and the deletions
// that it is for, or another value. That may have come from the copy's own folder.
func (s stage) sameAsFull(own *plan.Plan) error {
	for _, c := range own.Pending() {
		full := s.values().Change(c.Addr)
		switch {
		case c.IsLeftOver() || c.Removes() && (full != nil || s.deletesBlocked(c.Addr)):
		case full == nil || !c.SameValues(full):
			return stop.Refusef("%s gets other values than in the full plan", c.Addr)
		}
	}
	return nil
}
