package graph

import (
	"tfstage/graph/internal/rewrite"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Edit is a change to the user's own files that may end a blocker's wait. Only the engine can prove that it does.
type Edit struct {
	Files  map[string][]byte // the new content, by the name that a place has
	Moves  []Move            // that keep the objects of the state
	Rekeys bool              // it changes keys, so the objects of any state need moves
}

// Edits returns those that may end the wait of b for one prerequisite, best first.
// v is of a plan from scratch, and state has the objects that are to be kept.
func (v *View) Edits(b record.Blocker, s record.Prerequisite, state *plan.Plan) (edits []Edit) {
	v.state = state
	n := NodeOf(b.Block)
	if block := v.deps.Block(n); block == nil || block.Repetition() == nil || block.Repetition().Name != b.Argument {
		return nil
	}
	var byPosition []Edit
	steps := append([]record.Hop{{Place: b.Place}}, s.Path...)
	for _, step := range list.UniqueBy(list.Filter(steps, v.isOwn), func(h record.Hop) record.Place { return h.Place }) {
		for _, candidate := range rewrite.At(v.deps.Parsed(step.File), step.Line, v.localsBeside(n)) {
			advice, moves, works := v.tryEdit(record.Advice{}, candidate, step.Place, b, s)
			edit := Edit{map[string][]byte{step.File: candidate.Source()}, moves, candidate.Kind == record.KeyByName}
			if works && advice.Rewrite != record.KeyByPosition {
				edits = append(edits, edit)
			} else if works && !hasName(s.Addr) {
				byPosition = append(byPosition, edit)
			}
		}
	}
	return append(edits, byPosition...)
}
