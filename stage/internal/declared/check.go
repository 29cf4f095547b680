package declared

import (
	"cmp"
	"slices"

	"github.com/agext/levenshtein"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/wording"
)

// Check refuses an address that names nothing, and a target that an earlier stage has to include.
// deleted reports whether an earlier run has deleted what an address selects. Unless the
// user's own targets have limited the view, the keys in an address have to exist too.
func (o Order) Check(view *graph.View, limited bool, deleted func(addr.Addr) bool) error {
	for _, a := range o.First {
		if _, found, nearest := view.Declared(a); !found && !view.Removes(a) && !deleted(a) && !hasObject(view.Values(), a) {
			return wording.NamesNothing(a, nearest)
		}
	}
	known := instancesIn(view)
	for i, stage := range o.Stages {
		for _, t := range stage.Targets {
			if !exists(view, t.Addr, known, limited || !view.HasFullPlan()) && !deleted(t.Addr) {
				return cmp.Or(view.Err(), wording.TargetNamesNothing(t, nearest(t.Addr, known)))
			}
			for _, earlier := range o.Stages[:i] {
				if includes(view.Graph, earlier, t.Addr) {
					return wording.TargetComesEarlier(stage.Name, t, earlier.Name)
				}
			}
		}
	}
	return nil
}

// CheckUnstaged refuses a saved plan without a note if it does the work of a declared stage. It would skip the order and the command.
func (o Order) CheckUnstaged(file string, changes []record.Change) error {
	for _, c := range changes {
		// The last stage of a destroy has no note either, and only deletes.
		builds := c.Does() == plan.Create || c.Does() == plan.Update || c.Does() == plan.Replace
		if stage := o.At(o.Holding(c.Addr)); builds && stage != nil {
			return wording.NotAsDeclared(file, c.Addr, stage.Name)
		}
	}
	return nil
}

// NeedsValues reports whether it takes a plan's values to check the order.
func (o Order) NeedsValues(g *graph.Graph) bool {
	for p := OfFirst; p < o.Rest(); p++ {
		if slices.ContainsFunc(o.targetsAt(p), func(a addr.Addr) bool { return a != a.Unkeyed() || !configured(g, a) }) {
			return true
		}
	}
	return false
}

func hasObject(values *plan.Plan, target addr.Addr) bool {
	return slices.ContainsFunc(values.Objects, func(o *plan.Object) bool { return target.Contains(o.Addr) })
}

func instancesIn(view *graph.View) (instances []addr.Addr) {
	for _, c := range slices.Concat(view.Values().Changes, view.Predicted()) {
		instances = append(instances, c.Addr)
	}
	for _, o := range view.Values().Objects {
		instances = append(instances, o.Addr)
	}
	return instances
}

func configured(g *graph.Graph, a addr.Addr) bool {
	if steps := a.Module.Steps(); a.Name == "" {
		a = addr.Addr{Module: addr.ModuleOf(steps[:len(steps)-1]), Name: "module." + steps[len(steps)-1].Name}
	}
	return g.Lifecycle(graph.NodeOf(a)).Declared
}

// exists lets a block have no instance just now, since one file serves every workspace.
// A key is misspelt only if the block has instances, and all of their keys are known.
func exists(view *graph.View, target addr.Addr, known []addr.Addr, anyKey bool) bool {
	ofBlock := slices.DeleteFunc(slices.Clone(known), func(a addr.Addr) bool { return !target.Unkeyed().Contains(a.Unkeyed()) })
	if slices.ContainsFunc(ofBlock, func(a addr.Addr) bool { return target.Contains(a) || !a.Exact() }) || view.Removes(target) {
		return true
	}
	return configured(view.Graph, target) && (anyKey || len(ofBlock) == 0)
}

func nearest(target addr.Addr, known []addr.Addr) (nearest string) {
	best := -1
	for _, a := range known {
		candidates := []addr.Addr{a.Block().Unkeyed(), a.Block(), a}
		for steps := a.Module.Steps(); len(steps) > 0; steps = steps[:len(steps)-1] {
			module := addr.Addr{Module: addr.ModuleOf(steps)}
			candidates = append(candidates, module.Unkeyed(), module)
		}
		for _, candidate := range candidates {
			if distance := levenshtein.Distance(target.String(), candidate.String(), nil); candidate.Exact() && (best < 0 || distance < best) {
				best, nearest = distance, candidate.String()
			}
		}
	}
	return nearest
}

// includes reports whether a stage cannot be applied without all of a target.
func includes(g *graph.Graph, stage record.DeclaredStage, target addr.Addr) bool {
	if slices.ContainsFunc(stage.Addrs(), func(a addr.Addr) bool { return a.Contains(target) }) {
		return true
	}
	needed := g.Brought(stage.Addrs())
	if target.Name != "" {
		return needed[graph.NodeOf(target)]
	}
	hasResource := false
	for n := range g.Dependencies([]addr.Addr{target}) {
		inside := target.Unkeyed().Contains(g.Address(n))
		if inside && !needed[n] {
			return false
		}
		hasResource = hasResource || inside
	}
	return hasResource
}
