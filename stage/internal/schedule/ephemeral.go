package schedule

import (
	"fmt"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Each apply opens an ephemeral resource anew. A generated password that goes to a database in one stage
// and to its vault entry in the next would differ, and no later plan would show that. A shared uuid() counts as one.

// ephemeralsShared adds the other pending users of each ephemeral value that a stage's changes take.
var ephemeralsShared = rule{require: func(s stage, changes, toCome []*plan.Change) (targets []record.Target) {
	taken := usersAmong(s.View.Graph, record.ChangesIn(&plan.Plan{Changes: changes}))
	if len(taken) == 0 {
		return nil
	}
	all := usersAmong(s.View.Graph, s.possibleUsers(toCome))
	for _, value := range taken.values() {
		for _, a := range all.of(value) {
			if !s.brings(a) && !s.isBlocked(graph.NodeOf(a)) && !s.isDeclaredLater(a) {
				targets = append(targets, forSafety(a, "it has to get the same value from "+value.Unkeyed().String()))
			}
		}
	}
	return targets
}}

// possibleUsers returns the changes that may take an ephemeral value. Without a full plan, any block may change.
func (k Known) possibleUsers(toCome []*plan.Change) []record.Change {
	changes := record.ChangesIn(&plan.Plan{Changes: toCome})
	if k.View.HasFullPlan() {
		return changes
	}
	for _, n := range k.View.FreshDependents() {
		if len(k.values().ObjectsOf(n.Path, n.Name)) == 0 {
			for _, block := range k.View.Blocks(n) {
				changes = append(changes, record.Change{Addr: block, Action: plan.Create})
			}
		}
	}
	return changes
}

// users is the instances that take each ephemeral value.
type users map[addr.Addr][]addr.Addr

func usersAmong(g *graph.Graph, changes []record.Change) users {
	found := users{}
	for _, c := range changes {
		for _, value := range g.FreshValues(c.Addr, c.Action) {
			found[value] = append(found[value], c.Addr)
		}
	}
	return found
}

// of returns the users of a value, whose keys may not be known.
func (u users) of(value addr.Addr) (instances []addr.Addr) {
	for other, takers := range u {
		if other.Overlaps(value) {
			instances = append(instances, takers...)
		}
	}
	return addr.Sorted(instances)
}

func (u users) values() []addr.Addr { return slices.SortedFunc(maps.Keys(u), addr.Addr.Compare) }

// SplitValues returns a warning for each ephemeral value that instances take in different stages.
func SplitValues(g *graph.Graph, stages [][]record.Change) (warnings []record.Warning) {
	earlier := users{}
	for _, changes := range stages {
		now := usersAmong(g, changes)
		for _, value := range now.values() {
			first := earlier.of(value)
			late := slices.DeleteFunc(slices.Clone(now[value]), func(a addr.Addr) bool {
				return slices.ContainsFunc(first, a.Contains)
			})
			if len(first) > 0 && len(late) > 0 {
				detail := fmt.Sprintf("%s gets one value, and %s another", first[0], late[0])
				warnings = append(warnings, record.Warning{Kind: record.SplitValue, Addr: value.Unkeyed(), Detail: detail})
			}
		}
		for value, takers := range now {
			earlier[value] = append(earlier[value], takers...)
		}
	}
	return warnings
}
