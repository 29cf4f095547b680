package schedule

import (
	"encoding/json"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/progress"
	"tfstage/stage/step"
)

// On a large stack a plan's time is its refresh. So between two early stages, a plan of only
// what those can touch stands in for the full plan. The rest is taken to be as the last preview has it.

// Part is what the early stages that remain can touch. The zero value is everything.
type Part struct {
	Targets []addr.Addr

	planned   map[graph.Node]bool
	elsewhere []record.PreviewChange
}

// PartLeft returns the part for the next stage, or everything unless that stage is expected to be an early one.
func PartLeft(g *graph.Graph, soFar progress.Progress, settings Settings) Part {
	steps := soFar.Steps()
	if len(steps) == 0 || soFar.FollowsUp() || !settings.Mode.Converges() || settings.Mode.Targeted() {
		return Part{}
	}
	last := steps[len(steps)-1]
	if !hasPreviewOfMore(last) {
		return Part{}
	}
	isHelper := func(o *plan.Object) bool { return o.Addr.IsHelper() }
	helpers := list.Map(list.Filter(last.Values.Objects, isHelper), func(o *plan.Object) addr.Addr { return o.Addr })
	declared := list.FlatMap(settings.Order, record.DeclaredStage.Addrs)
	part := Part{
		Targets:   slices.Concat(declared, last.Preview.Spared, helpers, last.LeftOver()),
		elsewhere: list.Filter(last.Preview.Changes, func(c record.PreviewChange) bool { return c.Stage > last.Number }),
	}
	joins := func(c record.PreviewChange) bool {
		sharesValue := len(g.FreshValues(c.Addr, c.Action)) > 0
		return c.Stage < last.Preview.LastStage || c.Certainty != record.ByEngine || c.Deposed != "" || sharesValue
	}
	return part.grown(g, last.Values, joins)
}

func hasPreviewOfMore(s step.Step) bool {
	isWhole := s.Preview != nil && !s.Preview.Partial && s.Values != nil && s.Values.NoJSON == nil
	return isWhole && s.Worked() && !s.Plan.Remote && s.Number+1 < s.Preview.LastStage
}

// grown takes in the changes that joins accepts, and then those that have an order with a change in the part.
func (p Part) grown(g *graph.Graph, state *plan.Plan, joins func(record.PreviewChange) bool) Part {
	var changing []graph.Node
	for count := -1; count != len(p.elsewhere); {
		count, p.planned = len(p.elsewhere), g.Planned(p.Targets)
		follows, names := g.DependingOn(changing), map[string]bool{}
		for _, n := range changing {
			names[n.Addr().String()] = true
		}
		p.elsewhere = slices.DeleteFunc(p.elsewhere, func(c record.PreviewChange) bool {
			n, o := graph.NodeOf(c.Addr), state.Object(c.Addr)
			followed := o != nil && slices.ContainsFunc(o.DependsOn, func(name string) bool { return names[name] })
			if !joins(c) && !p.planned[n] && !follows(n) && !followed {
				return false
			}
			p.Targets, changing = append(p.Targets, c.Addr), append(changing, n)
			return true
		})
	}
	p.Targets = g.Selecting(slices.Concat(p.Targets, passingCreateFirst(g, state, changing)), state)
	p.planned = g.Planned(p.Targets)
	return p
}

// passingCreateFirst returns the dependents that existing objects inherit create_before_destroy from.
func passingCreateFirst(g *graph.Graph, state *plan.Plan, changing []graph.Node) []addr.Addr {
	existing := list.Filter(list.Unique(changing), func(n graph.Node) bool {
		return len(state.ObjectsOf(n.Path, n.Name)) > 0
	})
	return list.Map(g.CreatingFirstAfter(existing), graph.Node.Addr)
}

// Completed returns a plan of the part as a full plan. What it adds has no values.
func (p Part) Completed(values *plan.Plan) *plan.Plan {
	if p.Targets == nil {
		return values
	}
	var added []*plan.Change
	for _, entry := range p.elsewhere {
		c := plan.Valueless(entry.Addr, "", entry.Action, "").Change
		c.AfterUnknown = json.RawMessage("true")
		added = append(added, c)
	}
	for _, o := range values.Unplanned() {
		if !p.planned[graph.NodeOf(o.Addr)] {
			c := plan.Valueless(o.Addr, "", plan.NoOp, "").Change
			c.Before, c.After, c.Sensitive = o.Values, o.Values, o.Sensitive
			added = append(added, c)
		}
	}
	return values.Adding(added)
}
