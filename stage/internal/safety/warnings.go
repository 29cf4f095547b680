package safety

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/pending"
)

// Triggers returns the replacements that a stage's changes trigger.
func Triggers(view *graph.View, stage *plan.Plan) pending.Triggers {
	triggers := pending.Triggers{}
	for _, c := range stage.Pending() {
		// A predicted change has no values by which a trigger could be told.
		if c.Predicted {
			continue
		}
		for _, a := range view.Triggered(c) {
			replacement := pending.Of(view.Values().Object(a))
			triggers[replacement] = append(triggers[replacement], c.Addr)
		}
	}
	return triggers
}

// EarlyDestroys returns a warning for each object that a stage deletes or replaces.
func EarlyDestroys(view *graph.View, stage *plan.Plan) []record.Caution {
	var warnings []record.Caution
	dependents := map[graph.Node][]addr.Addr{}
	for _, c := range stage.Pending() {
		if !c.Destroys() {
			continue
		}
		n := graph.NodeOf(c.Addr)
		if _, done := dependents[n]; !done {
			dependents[n] = leftPointingAt(view, n, stage)
		}
		warnings = append(warnings, record.Caution{Kind: record.EarlyDestroy, Addr: c.Addr, Action: c.Verb(), Dependents: dependents[n]})
	}
	return warnings
}

// leftPointingAt returns the existing dependents of n that the stage does not bring up to date.
func leftPointingAt(view *graph.View, n graph.Node, stage *plan.Plan) []addr.Addr {
	var left []addr.Addr
	for _, dependent := range view.Dependents(n) {
		if !view.PointsAt(dependent, n) {
			continue
		}
		// Where the state cannot be read, every dependent block is taken to have objects.
		if view.Values().NoJSON != nil {
			left = append(left, view.Address(dependent))
		}
		for _, o := range view.Values().ObjectsOf(dependent.Path, dependent.Name) {
			if stage.Change(o.Addr) == nil {
				left = append(left, o.Addr)
			}
		}
	}
	// Only the state knows of a block that is gone from a module which cannot be planned.
	for _, o := range view.Values().Unplanned() {
		if !view.Lifecycle(graph.NodeOf(o.Addr)).Declared && stage.Change(o.Addr) == nil && slices.Contains(o.DependsOn, view.Address(n).String()) {
			left = append(left, o.Addr)
		}
	}
	return addr.Sorted(left)
}

// Repeats returns a warning for each instance of the early blocks that every plan replaces,
// and for each of those blocks and of the triggered instances about which tfstage cannot tell.
func Repeats(view *graph.View, early map[graph.Node]bool, triggered []addr.Addr) []record.Caution {
	var instances, asked []addr.Addr
	for n := range early {
		instances = append(instances, instancesOf(view, n)...)
		asked = append(asked, view.Address(n))
	}
	var warnings []record.Caution
	for _, a := range addr.Sorted(instances) {
		if call := view.AlwaysReplaced(a); call != nil {
			warnings = append(warnings, record.Caution{Kind: record.Repeats, Addr: a, Function: call.Function, File: call.Place.File, Line: call.Place.Line})
		}
	}
	for _, a := range addr.Sorted(append(asked, triggered...)) {
		if view.Unanswered(a) {
			warnings = append(warnings, record.Caution{Kind: record.Unanswered, Addr: a})
		}
	}
	return warnings
}

// instancesOf returns the instances of a block that exist or are to be created.
func instancesOf(view *graph.View, n graph.Node) []addr.Addr {
	var instances []addr.Addr
	for _, block := range view.Blocks(n) {
		instances = append(instances, view.Pending(block)...)
	}
	for _, o := range view.Values().ObjectsOf(n.Path, n.Name) {
		instances = append(instances, o.Addr)
	}
	return instances
}

// LaterDestroys returns a warning for each deletion or replacement that is known to come after a stage.
func LaterDestroys(known []*plan.Change, triggered []addr.Addr, stage *plan.Plan, laterEarly []record.Stage) []record.Caution {
	goesNow := map[plan.Subject]bool{}
	for _, c := range stage.Changes {
		goesNow[c.Subject()] = c.Destroys()
	}
	actions := map[addr.Addr]plan.Action{}
	for _, c := range known {
		if c.Destroys() && !goesNow[c.Subject()] {
			actions[c.Addr] = c.Action()
		}
	}
	for _, a := range triggered {
		if !goesNow[plan.Subject{Addr: a}] {
			actions[a] = plan.Replace
		}
	}
	stages := map[addr.Addr]int{}
	for _, s := range laterEarly {
		for _, c := range s.CautionsOf(record.EarlyDestroy) {
			stages[c.Addr] = s.Number
		}
	}
	var warnings []record.Caution
	for _, a := range slices.SortedFunc(maps.Keys(actions), addr.Addr.Compare) {
		warnings = append(warnings, record.Caution{Kind: record.LaterDestroy, Addr: a, Action: string(actions[a]), Stage: stages[a]})
	}
	return warnings
}

// PossibleDestroys returns a warning for each object that a later early stage deletes if its key turns out to change.
func PossibleDestroys(blocked []*plan.Change, number int) []record.Caution {
	var warnings []record.Caution
	for _, c := range blocked {
		if c.MayBeDeleted && !c.Destroys() {
			warnings = append(warnings, record.Caution{Kind: record.MayDestroy, Addr: c.Addr, Action: string(plan.Delete), Stage: number})
		}
	}
	return warnings
}
