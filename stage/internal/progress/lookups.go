package progress

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
)

// One apply reads each lookup once. Each stage reads it anew, and may find what an earlier stage has made.

// Flipped returns a warning for each instance that an earlier plan of the run left alone and that is now
// destroyed, and for each creation that has dropped out of the plan.
func (p Progress) Flipped(s step.Step) (warnings []record.Warning) {
	if len(p.steps) == 0 || p.rules.HasCommand || !p.rules.Converges() || p.FollowsUp() {
		return nil
	}
	last := p.steps[len(p.steps)-1]
	if !last.Worked() || last.Preview == nil || last.Preview.Partial || renewsLookups(last) {
		return nil
	}
	now := s.Listed()
	if s.Early {
		now = list.Map(s.Preview.Changes, func(c record.PreviewChange) record.Change {
			return record.Change{Addr: c.Addr, Deposed: c.Deposed, Action: c.Action}
		})
	}
	pending := map[graph.Node]bool{}
	for _, c := range now {
		pending[graph.NodeOf(c.Addr)] = true
		if c.Action.Destroys() && c.Deposed == "" && p.wasToStay(last, c.Addr) {
			warnings = append(warnings, record.Warning{Kind: record.Flipped, Addr: c.Addr, Action: c.Action})
		}
	}
	for _, c := range last.Preview.Changes {
		promised := c.Certainty == record.ByEngine && c.Action == plan.Create && c.Stage > last.Number
		if promised && !pending[graph.NodeOf(c.Addr)] && last.Did(c.Addr) == "" {
			warnings = append(warnings, record.Warning{Kind: record.Flipped, Addr: c.Addr, Action: "leave out"})
		}
	}
	return warnings
}

// renewsLookups reports whether a stage was applied so that later lookups find something new.
func renewsLookups(s step.Step) bool {
	renews := func(b record.Blocker) bool { return b.Address == record.RestOfRun || b.Argument == record.OptionalFile }
	return s.Declared != nil || slices.ContainsFunc(s.Blockers, renews)
}

// wasToStay reports whether the engine planned to keep an object, and no stage has touched or triggered it since.
func (p Progress) wasToStay(last step.Step, a addr.Addr) bool {
	if last.Preview.State == nil || p.history[a].times > 0 || slices.Contains(p.ToReplace(), a) {
		return false
	}
	planned := last.Preview.State.Change(a)
	return planned != nil && !planned.Destroys() && !planned.Actions.Create()
}

// readsAnew reports whether a lookup that an instance depends on has another result than in an earlier plan.
func readsAnew(view *graph.View, a addr.Addr, earlier *plan.Plan) bool {
	var changed []graph.Node
	for _, now := range view.Values().Objects {
		if was := earlier.Object(now.Addr); !now.Addr.Managed() && was != nil && differ(was, now, true) {
			changed = append(changed, graph.NodeOf(now.Addr))
		}
	}
	return view.DependingOn(changed)(graph.NodeOf(a))
}
