package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/agext/levenshtein"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// Order is the stages that the user has declared. -first is one with no name, before the others.
// A position is an index into it, or its length for all that is not declared.
type Order []record.DeclaredStage

// NewOrder returns the order of -first and the stage blocks.
func NewOrder(first []addr.Addr, stages []record.DeclaredStage) Order {
	if len(first) == 0 {
		return stages
	}
	targets := list.Map(first, func(a addr.Addr) record.DeclaredTarget { return record.DeclaredTarget{Addr: a} })
	return slices.Concat(Order{{Targets: targets}}, stages)
}

// beforeAll is the position of a stage that comes even before -first.
const beforeAll = -1

func (o Order) rest() int { return len(o) }

func (o Order) isNamed(position int) bool {
	return position >= 0 && position < len(o) && o[position].Name != ""
}

func (o Order) isFirstFlag(position int) bool { return position < len(o) && !o.isNamed(position) }

func (o Order) hasNamed() bool { return o.isNamed(len(o) - 1) }

// declarationAt returns the stage block at a position, or nil.
func (o Order) declarationAt(position int) *record.Declaration {
	if !o.isNamed(position) {
		return nil
	}
	return new(o[position].Declaration)
}

// selects is Contains, for an instance whose keys may not be known yet.
func selects(stage record.DeclaredStage, a addr.Addr) bool {
	return slices.ContainsFunc(stage.Targets, func(t record.DeclaredTarget) bool {
		return t.Addr.Contains(a) || a.Matches(t.Addr)
	})
}

// firstWhere returns the first position that passes a test, or the rest.
func (o Order) firstWhere(passes func(position int) bool) (position int) {
	for position < o.rest() && !passes(position) {
		position++
	}
	return position
}

// naming returns the first position that selects an instance.
func (o Order) naming(a addr.Addr) int {
	return o.firstWhere(func(position int) bool { return selects(o[position], a) })
}

// holding is naming without -first, which changes when an instance is applied but not which command follows it.
func (o Order) holding(a addr.Addr) int {
	return o.firstWhere(func(position int) bool { return o.isNamed(position) && selects(o[position], a) })
}

// needing returns a look-up for the first position with a target that is a block, or depends on it.
func (o Order) needing(g *graph.Graph) func(graph.Node) int {
	first := map[graph.Node]int{}
	for position, stage := range o {
		for todo := list.Map(stage.Addrs(), graph.NodeOf); len(todo) > 0; todo = todo[1:] {
			if _, seen := first[todo[0]]; !seen {
				first[todo[0]], todo = position, append(todo, g.DirectNeeds(todo[0])...)
			}
		}
	}
	return func(n graph.Node) int {
		if position, needed := first[n]; needed {
			return position
		}
		return o.rest()
	}
}

// needs returns a need for each declared stage that has something left to do.
func (o Order) needs(k Known) (needs []Need) {
	for position, stage := range o {
		pending := plan.AddrsOf(slices.Concat(k.values().Pending(), k.blocked), func(c *plan.Change) bool {
			// An object that cannot be planned yet may have to change, and then has to come before its stage's command.
			return (c.Pending() || o.isNamed(position)) && !c.IsLeftOver() && o.naming(c.Addr) == position
		})
		if !k.View.HasFullPlan() {
			pending = list.Filter(stage.Addrs(), func(a addr.Addr) bool { return configured(k.View.Graph, a) })
		}
		if pending = slices.DeleteFunc(pending, k.Progress.Done); len(pending) > 0 {
			needs = append(needs, Need{Kind: Declared, Prerequisites: named(pending), Stage: &stage})
		}
	}
	return needs
}

// Check refuses an address that names nothing, and a target that an earlier stage has to include. limited says that
// the user's -target or -exclude may hide instances. deleted reports whether an earlier run has deleted an address.
func (o Order) Check(view *graph.View, limited bool, deleted func(addr.Addr) bool) error {
	if len(o) == 0 {
		return nil
	}
	instances := instancesIn(view)
	for position, stage := range o {
		for _, t := range stage.Targets {
			if !exists(view, t.Addr, instances, o.isNamed(position), limited) && !deleted(t.Addr) {
				return cmp.Or(view.Err(), namesNothing(stage, t, nearest(t.Addr, instances)))
			}
			if why := o.tooLate(view.Graph, position, t.Addr); why != "" {
				return stop.Refusef("%s: %s", t.Place, why)
			}
		}
	}
	return nil
}

// Validate is Check with no plan and no state, and returns every fault. A target may be only in the state, which a
// removed block can say. canSayRemoved is false for an engine that cannot delete that way, where it only warns.
func (o Order) Validate(g *graph.Graph, canSayRemoved bool) (faults []diag.Diagnostic) {
	resources := slices.Collect(maps.Keys(g.Dependencies([]addr.Addr{{}})))
	blocks := addr.Sorted(list.Map(resources, graph.Node.Addr))
	for position, stage := range o {
		for _, t := range stage.Targets {
			fault := diag.Diagnostic{File: t.Place.File, Line: t.Place.Line, Detail: o.tooLate(g, position, t.Addr)}
			if !configured(g, t.Addr) && !g.Removes(t.Addr) && !mayLackInit(g, t.Addr, blocks) {
				fault.Detail, fault.Warning = notConfigured(t.Addr, blocks, canSayRemoved), !canSayRemoved
			}
			if fault.Detail != "" {
				faults = append(faults, fault)
			}
		}
	}
	return faults
}

// mayLackInit reports whether a target is inside a module call that shows no resource, as one that is not installed.
func mayLackInit(g *graph.Graph, target addr.Addr, blocks []addr.Addr) bool {
	for steps := target.Module.Steps(); len(steps) > 0; steps = steps[:len(steps)-1] {
		if call := (addr.Addr{Module: addr.ModuleOf(steps)}).Unkeyed(); configured(g, call) {
			return !slices.ContainsFunc(blocks, call.Contains)
		}
	}
	return false
}

func notConfigured(target addr.Addr, blocks []addr.Addr, canSayRemoved bool) string {
	text := "the target " + target.String() + " names nothing in the configuration"
	if hint := nearest(target, blocks); hint != "" {
		text += "; " + hint
	}
	if canSayRemoved {
		return text + ". Correct it, or add a removed block with destroy = true if it is only in the state"
	}
	return text + ". A plan refuses it unless it is in the state"
}

// tooLate says which earlier stage has to include a target of the stage at a position, or nothing.
func (o Order) tooLate(g *graph.Graph, position int, target addr.Addr) string {
	for _, earlier := range o[:position] {
		if earlier.Name != "" && includes(g, earlier, target) {
			return fmt.Sprintf("stage %q cannot apply %s after stage %q, which already has to include it; "+
				"put %[1]q first, or take the target out", o[position].Name, target, earlier.Name)
		}
	}
	return ""
}

func namesNothing(stage record.DeclaredStage, t record.DeclaredTarget, nearest string) error {
	if stage.Name == "" {
		return stop.Refusef("-first=%s names nothing in this configuration; %s", t.Addr, cmp.Or(nearest, "check the address"))
	}
	if nearest != "" {
		nearest += ". "
	}
	return stop.Refusef("%s: the target %s names nothing in the configuration or the state; "+
		"%sCorrect it, or take it out if it is gone", t.Place, t.Addr, nearest)
}

// CheckUnstaged refuses a saved plan without a review if it does the work of a stage block.
// It would skip the order and the command.
func (o Order) CheckUnstaged(file string, changes []record.Change) error {
	for _, c := range changes {
		// The last stage of a destroy has no review either, and only deletes.
		builds := c.Action == plan.Create || c.Action == plan.Update || c.Action == plan.Replace
		if stage := o.declarationAt(o.holding(c.Addr)); builds && stage != nil {
			return stop.Refusef("%s changes %s, which belongs to stage %q, but it was planned without the settings. "+
				"Plan again, or pass -settings=none to apply it without the stages and their commands",
				file, c.Addr, stage.Name)
		}
	}
	return nil
}

// NeedsValues reports whether it takes a plan's values to check the order.
func (o Order) NeedsValues(g *graph.Graph) bool {
	return slices.ContainsFunc(o, func(stage record.DeclaredStage) bool {
		return slices.ContainsFunc(stage.Addrs(), func(a addr.Addr) bool { return a != a.Unkeyed() || !configured(g, a) })
	})
}

func instancesIn(view *graph.View) []addr.Addr {
	changes := slices.Concat(view.Values().Changes, view.Predicted())
	stored := list.Map(view.Values().Objects, func(o *plan.Object) addr.Addr { return o.Addr })
	return append(list.Map(changes, func(c *plan.Change) addr.Addr { return c.Addr }), stored...)
}

func configured(g *graph.Graph, a addr.Addr) bool {
	if steps := a.Module.Steps(); a.Name == "" {
		a = addr.Addr{Module: addr.ModuleOf(steps[:len(steps)-1]), Name: "module." + steps[len(steps)-1].Name}
	}
	return g.Lifecycle(graph.NodeOf(a)).Declared
}

// exists reports whether a target names something. The settings file serves every workspace and every -target,
// so its keys are wrong only if the block has other instances, and none can be hidden. -first is for this run alone.
func exists(view *graph.View, target addr.Addr, instances []addr.Addr, inFile, limited bool) bool {
	ofBlock := list.Filter(instances, func(a addr.Addr) bool { return target.Unkeyed().Contains(a.Unkeyed()) })
	mayBeIt := func(a addr.Addr) bool { return target.Contains(a) || !a.Exact() }
	if slices.ContainsFunc(ofBlock, mayBeIt) || view.Removes(target) {
		return true
	}
	emptyForNow := len(ofBlock) == 0 && (inFile || target.Key == addr.NoKey)
	return configured(view.Graph, target) && (emptyForNow || inFile && limited || !view.HasFullPlan())
}

// nearest returns a hint at the address that a target may be a typo of, or nothing.
func nearest(target addr.Addr, instances []addr.Addr) (hint string) {
	best := math.MaxInt
	for _, a := range instances {
		candidates := []addr.Addr{a.Block().Unkeyed(), a.Block(), a}
		for steps := a.Module.Steps(); len(steps) > 0; steps = steps[:len(steps)-1] {
			module := addr.Addr{Module: addr.ModuleOf(steps)}
			candidates = append(candidates, module.Unkeyed(), module)
		}
		for _, candidate := range list.Filter(candidates, addr.Addr.Exact) {
			if distance := levenshtein.Distance(target.String(), candidate.String(), nil); distance < best {
				best, hint = distance, "the nearest is "+candidate.String()
			}
		}
	}
	return hint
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
		inside := target.Unkeyed().Contains(n.Addr())
		if inside && !needed[n] {
			return false
		}
		hasResource = hasResource || inside
	}
	return hasResource
}
