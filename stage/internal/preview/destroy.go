package preview

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// Destroy is a destroy that goes in the reverse of the declared order.
type Destroy struct {
	view  *graph.View // of the full destroy plan
	order declared.Order
	parts []declared.Part
}

// OfDestroy returns the stages of a destroy, and whether there is more than one.
func OfDestroy(view *graph.View, order declared.Order) (_ Destroy, staged bool) {
	parts := order.Reversed(view, view.Values().Pending())
	return Destroy{view, order, parts}, len(parts) > 1
}

// Targets returns those of the stage that can be planned now.
func (d Destroy) Targets() []record.Target { return d.targetsOf(d.parts[0]) }

// targetsOf names a block in place of its instances where all of them go.
func (d Destroy) targetsOf(part declared.Part) (targets []record.Target) {
	staying := map[addr.Addr]bool{}
	goes := plan.New(part.Changes, nil)
	for _, o := range d.view.Values().Objects {
		staying[o.Addr.Block()] = staying[o.Addr.Block()] || goes.Change(o.Addr) == nil
	}
	var addrs []addr.Addr
	for _, c := range part.Changes {
		if staying[c.Addr.Block()] {
			addrs = append(addrs, c.Addr)
		} else {
			addrs = append(addrs, c.Addr.Block())
		}
	}
	reason := record.AsDeclared
	if part.Position == d.order.Rest() {
		reason = record.Undeclared
	}
	for _, a := range addr.Sorted(addrs) {
		targets = append(targets, record.Target{Addr: a, Reason: reason})
	}
	return targets
}

// Confirmed returns the first stage as the engine has planned it, with the preview of all. The engine also
// deletes what depends on a target. That is meant with -first, and otherwise breaks the declared order.
func (d Destroy) Confirmed(first *plan.Plan, full *runner.Plan, number int) (step.Step, error) {
	all := d.view.Values().Pending()
	if len(first.Pending()) == 0 {
		return step.Step{}, wording.DestroysNothing(d.parts[0].Changes[0].Addr)
	}
	if outside := without(first.Pending(), all); len(outside) > 0 {
		return step.Step{}, wording.NotTargeted(outside[0])
	}
	if kept := without(first.Pending(), d.parts[0].Changes); len(kept) > 0 && d.parts[0].Position != declared.OfFirst {
		return step.Step{}, wording.DestroysOutOfOrder(kept[0].Addr)
	}

	parts := slices.Insert(d.order.Reversed(d.view, without(all, first.Pending())), 0, declared.Part{Position: d.parts[0].Position, Changes: first.Pending()})
	whole := d.preview(parts, number)
	whole.Stages[0].Targets = d.Targets()
	return d.stage(whole, first, full), nil
}

// DestroysLater reports whether a target selects something that the first stage has to leave.
func (d Destroy) DestroysLater(target addr.Addr) bool {
	later := without(d.view.Values().Pending(), d.parts[0].Changes)
	return slices.ContainsFunc(later, func(c *plan.Change) bool { return target.Contains(c.Addr) })
}

// AfterMoves returns a refresh-only stage that makes the pending moves, with the preview of the destroy after it.
func (d Destroy) AfterMoves(ends []addr.Addr, refresh *plan.Plan, full *runner.Plan, number int) step.Step {
	whole := d.preview(d.parts, number+1)
	moves := record.Stage{Number: number, Expected: whole.LastStage, Early: true, Status: record.Planned}
	for _, end := range ends {
		moves.Targets = append(moves.Targets, route.ForSafety(end, route.WhyMove))
	}
	whole.Stages = slices.Insert(whole.Stages, 0, refreshing(moves, nil, refresh))
	return d.stage(whole, refresh, full)
}

func (d Destroy) stage(whole record.Preview, first *plan.Plan, full *runner.Plan) step.Step {
	preview := step.Preview{Preview: whole, Planned: d.view.Values().Pending(), Rendering: full.Rendering, Full: full}
	return step.Step{Stage: whole.Stages[0], Values: first}.Previewed(preview)
}

// preview returns the parts as stages, of which the first has a number.
func (d Destroy) preview(parts []declared.Part, number int) record.Preview {
	whole := record.Preview{LastStage: number + max(len(parts)-1, 1)}
	for i, part := range parts {
		for _, c := range part.Changes {
			whole.Changes = append(whole.Changes, record.EntryOf(c, number+i))
		}
		if number+i < whole.LastStage {
			whole.Stages = append(whole.Stages, record.Stage{
				Number: number + i, Expected: whole.LastStage, Early: true, Status: record.Planned, Declared: d.order.DeclarationAt(part.Position),
				Targets: d.targetsOf(part), Changes: record.ChangesIn(plan.New(part.Changes, nil)),
			})
		}
	}
	return whole
}
