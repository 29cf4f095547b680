package graph

import (
	"cmp"
	"slices"

	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// No address leaves this package with a key that may be sensitive. Those that
// then look alike are merged, since their number may be sensitive too.
// Each function here is part of a question.

// shownPrerequisites returns prerequisites as they may be shown. Of those that look alike, the surest stays.
func (v *View) shownPrerequisites(prerequisites []record.Prerequisite) []record.Prerequisite {
	var shown []record.Prerequisite
	index, hidden := map[addr.Addr]int{}, map[addr.Addr][]addr.Addr{}
	for _, s := range prerequisites {
		actual := s.Addr
		if s.Addr = v.ev.Shown(actual); s.Addr != actual {
			hidden[s.Addr] = append(hidden[s.Addr], actual)
		}
		if i, seen := index[s.Addr]; !seen {
			index[s.Addr], shown = len(shown), append(shown, s)
		} else if s.Confidence < shown[i].Confidence {
			shown[i] = s
		}
	}
	for a, actual := range hidden {
		// A stage chosen from expected values would target the whole block.
		// Low confidence forces a full plan first, which has the keys.
		scope, b := v.ev.Find(actual[0])
		if v.basis == plan.ExpectedPlan && b != nil && len(actual) < len(scope.Pending(b)) {
			shown[index[a]].Confidence = record.Possible
		}
	}
	return shown
}

// shownBlockers returns the blockers of one block as they may be shown.
func (v *View) shownBlockers(blockers []record.Blocker) []record.Blocker {
	var shown []record.Blocker
	index := map[addr.Addr]int{}
	for _, b := range blockers {
		b.Addr = v.ev.Shown(b.Addr)
		if i, seen := index[b.Addr]; seen && !b.Addr.Exact() {
			shown[i].Prerequisites = append(shown[i].Prerequisites, b.Prerequisites...)
			shown[i].Flaw = cmp.Or(shown[i].Flaw, b.Flaw)
		} else {
			index[b.Addr], shown = len(shown), append(shown, b)
		}
	}
	for i, b := range shown {
		shown[i].Prerequisites = v.shownPrerequisites(b.Prerequisites)
	}
	return shown
}

// mergedCreations returns each address of creations once.
func mergedCreations(creations []*plan.Change) []*plan.Change {
	first := map[addr.Addr]*plan.Change{}
	return slices.DeleteFunc(creations, func(c *plan.Change) bool {
		kept := cmp.Or(first[c.Addr], c)
		first[c.Addr], kept.FailsAt = kept, cmp.Or(kept.FailsAt, c.FailsAt)
		return kept != c
	})
}

// scopesShownAs returns the module instances that a block's address, as it is shown, stands for.
func (v *View) scopesShownAs(block addr.Addr) []*eval.Scope {
	if !block.Module.Exact() {
		looksAlike := func(s *eval.Scope) bool { return s.Shown() == block.Module }
		if scopes := list.Filter(v.ev.Scopes(block.Module.Path()), looksAlike); len(scopes) > 0 {
			return scopes
		}
	}
	if scope, _ := v.ev.Find(block); scope != nil {
		return []*eval.Scope{scope}
	}
	return nil
}
