package safety

import (
	"cmp"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/route"
	"tfstage/state"
)

// Triggers returns the replacements that a stage's changes trigger.
func Triggers(view *graph.View, stage *plan.Plan) state.Triggers {
	triggers := state.Triggers{}
	for _, c := range stage.Pending() {
		// A predicted change has no values by which a trigger could be told.
		if c.Predicted {
			continue
		}
		for _, a := range view.Triggered(c) {
			replacement := state.ReplacementOf(view.Values().Object(a))
			triggers[replacement] = append(triggers[replacement], c.Addr)
		}
	}
	return triggers
}

// EarlyDestroys returns a warning for each object that a stage deletes or replaces.
func EarlyDestroys(s route.Selection, stage *plan.Plan) []record.Warning {
	view := s.View
	destroyed := slices.DeleteFunc(stage.Pending(), func(c *plan.Change) bool { return !c.Destroys() || c.IsHelper() })
	ofBlock := map[graph.Node][]*plan.Change{}
	for _, c := range destroyed {
		ofBlock[graph.NodeOf(c.Addr)] = append(ofBlock[graph.NodeOf(c.Addr)], c)
	}
	users := map[*plan.Change][]addr.Addr{}
	for n, changes := range ofBlock {
		maps.Copy(users, view.UsersAmong(leftForLater(view, n, stage), changes))
	}
	var warnings []record.Warning
	for _, c := range destroyed {
		warning := record.Warning{Kind: record.EarlyDestroy, Addr: c.Addr, Deposed: c.DeposedKey, Action: c.Verb(), Dependents: addr.Sorted(users[c])}
		// It stays a warning, since no engine promises to leave the object.
		if s.Keeps(c.Addr) {
			warning.Dependents, warning.Detail = nil, "the old object is kept until the last stage"
		}
		warning.OutOfOrder = len(warning.Dependents) > 0 && goesLast(view, c)
		warnings = append(warnings, warning)
	}
	return warnings
}

// leftForLater returns the existing dependents of n that the stage does not bring up to date.
func leftForLater(view *graph.View, n graph.Node, stage *plan.Plan) (left []*plan.Object) {
	values := view.Values()
	for _, dependent := range view.Dependents(n) {
		if !view.PointsAt(dependent, n) {
			continue
		}
		// Where the state cannot be read, every dependent block is taken to have objects.
		if values.NoJSON != nil {
			left = append(left, &plan.Object{Addr: view.Address(dependent)})
		}
		left = append(left, values.ObjectsOf(dependent.Path, dependent.Name)...)
	}
	// Only the state knows of a block that is gone from a module which cannot be planned.
	for _, o := range values.Unplanned() {
		if !view.Lifecycle(graph.NodeOf(o.Addr)).Declared && slices.Contains(o.DependsOn, view.Address(n).String()) {
			left = append(left, o)
		}
	}
	// It also knows what used a block that is gone itself.
	for _, o := range values.Objects {
		if !view.Lifecycle(n).Declared && values.Change(o.Addr) != nil && slices.Contains(o.DependsOn, view.Address(n).String()) {
			left = append(left, o)
		}
	}
	return slices.DeleteFunc(left, func(o *plan.Object) bool { return stage.Change(o.Addr) != nil })
}

// Repeats returns a warning for each instance of the early blocks that every plan replaces,
// and for each of those blocks and of the triggered instances about which tfstage cannot tell.
func Repeats(view *graph.View, early map[graph.Node]bool, triggered []addr.Addr) []record.Warning {
	var instances, asked []addr.Addr
	for n := range early {
		instances = append(instances, instancesOf(view, n)...)
		asked = append(asked, view.Address(n))
	}
	var warnings []record.Warning
	for _, a := range addr.Sorted(instances) {
		if call := view.AlwaysReplaced(a); call != nil {
			warnings = append(warnings, record.Warning{Kind: record.Repeats, Addr: a, Function: call.Function, File: call.Place.File, Line: call.Place.Line})
		}
	}
	for _, a := range addr.Sorted(append(asked, triggered...)) {
		if view.Unanswered(a) {
			warnings = append(warnings, record.Warning{Kind: record.Unanswered, Addr: a})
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
func LaterDestroys(known []*plan.Change, triggered []addr.Addr, stage *plan.Plan, laterEarly []record.Stage) []record.Warning {
	goesNow := map[plan.Subject]bool{}
	for _, c := range stage.Changes {
		goesNow[c.Subject()] = c.Destroys()
	}
	later := map[plan.Subject]record.Warning{}
	for _, c := range known {
		if c.Destroys() && !c.IsHelper() && !goesNow[c.Subject()] {
			warning := record.Warning{Kind: record.LaterDestroy, Addr: c.Addr, Deposed: c.DeposedKey, Action: c.Verb()}
			if c.MayBeDeleted {
				warning.Detail = "not certain until its keys are known"
			}
			later[c.Subject()] = warning
		}
	}
	for _, a := range triggered {
		if !goesNow[plan.Subject{Addr: a}] {
			later[plan.Subject{Addr: a}] = record.Warning{Kind: record.LaterDestroy, Addr: a, Action: string(plan.Replace)}
		}
	}
	for _, s := range laterEarly {
		for _, c := range s.WarningsOf(record.EarlyDestroy) {
			subject := plan.Subject{Addr: c.Addr, Deposed: c.Deposed != ""}
			if warning, found := later[subject]; found {
				warning.Stage = s.Number
				later[subject] = warning
			}
		}
	}
	return slices.SortedFunc(maps.Values(later), func(a, b record.Warning) int {
		return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Deposed, b.Deposed))
	})
}

// PossibleDestroys returns a warning for each object that a later early stage deletes if its key turns out to change.
func PossibleDestroys(blocked []*plan.Change, number int) []record.Warning {
	var warnings []record.Warning
	for _, c := range blocked {
		if c.MayBeDeleted && !c.Destroys() {
			warnings = append(warnings, record.Warning{Kind: record.MayDestroy, Addr: c.Addr, Action: string(plan.Delete), Stage: number})
		}
	}
	return warnings
}
