package graph

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Forecast adds to the reported blockers those that the engine could not reach,
// and gives every source its round.
func (v *View) Forecast(reported []record.Blocker) []record.Blocker {
	all := slices.Clone(reported)
	if v.basis.CoversAll() {
		all = append(all, v.hidden(reported)...)
	}
	v.schedule(all)
	cleared := map[addr.Addr]bool{}
	for _, b := range reported {
		if b.Addr.Name == record.RestOfRun && b.Place != (record.Place{}) {
			continue // a declared stage comes after the blockers inside it
		}
		for _, prerequisite := range b.Prerequisites {
			cleared[prerequisite.Addr] = cleared[prerequisite.Addr] || prerequisite.Confidence < record.Possible
		}
	}
	// By the time that the engine reaches a hidden blocker, those sources are applied.
	for i, b := range all {
		all[i].Prerequisites = slices.DeleteFunc(b.Prerequisites, func(s record.Prerequisite) bool { return b.Expected && cleared[s.Addr] })
	}
	return slices.DeleteFunc(all, func(b record.Blocker) bool { return b.Expected && b.Flaw == nil && len(b.Prerequisites) == 0 })
}

// Unabridged returns the blockers of a Forecast with all that it left out: the hidden ones, and
// their sources, that a reported one's stage clears anyway.
func (v *View) Unabridged(forecast []record.Blocker) []record.Blocker {
	if !v.basis.CoversAll() {
		return forecast
	}
	rounds := map[addr.Addr]int{}
	for _, b := range forecast {
		for _, prerequisite := range b.Prerequisites {
			rounds[prerequisite.Addr] = prerequisite.Stage
		}
	}
	reported := slices.DeleteFunc(slices.Clone(forecast), func(b record.Blocker) bool { return b.Expected })
	hidden := slices.DeleteFunc(v.hidden(reported), func(b record.Blocker) bool { return b.Flaw == nil && len(b.Prerequisites) == 0 })
	for _, b := range hidden {
		for i, prerequisite := range b.Prerequisites {
			b.Prerequisites[i].Stage = rounds[prerequisite.Addr]
		}
	}
	return append(reported, hidden...)
}

func (v *View) hidden(reported []record.Blocker) []record.Blocker {
	traced := map[Node]bool{}
	for _, b := range reported {
		traced[NodeOf(b.Block)] = true
	}
	var found []record.Blocker
	for _, n := range v.blocked.Blocks() {
		b := v.deps.Block(n)
		if traced[n] || v.planned[n] || b.Kind == config.Import || b.Repetition() == nil || !v.wanted(n) {
			continue
		}
		q := keysQuestion(b)
		outline := q.blockerAt(n)
		outline.Expected = true
		traced, _ := v.byValue(outline, q) // one that is missed is reported by a later plan
		found = append(found, traced...)
	}
	return found
}

// schedule sets each source's round: one after the last blocker above it is cleared.
func (v *View) schedule(blockers []record.Blocker) {
	sourcesOf := map[Node][]record.Prerequisite{}
	for _, b := range blockers {
		sourcesOf[NodeOf(b.Block)] = append(sourcesOf[NodeOf(b.Block)], b.Prerequisites...)
	}
	stagesBefore := map[Node]int{}
	var round func(record.Prerequisite) int
	var before func(Node) int
	round = func(s record.Prerequisite) int {
		if v.basis == plan.FullPlan && v.facts.Values.Change(s.Addr) != nil {
			return 1
		}
		stages := before(NodeOf(s.Addr))
		if v.basis != plan.ExpectedPlan && v.Blocked(s.Addr) {
			stages = max(stages, 1)
		}
		return stages + 1
	}
	before = func(n Node) int {
		stages, done := stagesBefore[n]
		if done || !v.blocked.Has(n) {
			return stages
		}
		stagesBefore[n] = 0
		for _, edge := range v.deps.Edges(n) {
			stages = max(stages, before(edge.To))
		}
		for _, prerequisite := range sourcesOf[n] {
			stages = max(stages, round(prerequisite))
		}
		stagesBefore[n] = stages
		return stages
	}
	for _, b := range blockers {
		for i, prerequisite := range b.Prerequisites {
			b.Prerequisites[i].Stage = round(prerequisite)
		}
	}
}
