package graph

import (
	"cmp"

	"tfstage/graph/internal/value"
	"tfstage/internal/model/record"
)

func callOf(origin value.Origin) *record.Call {
	return &record.Call{Function: origin.Name, Place: placeOf(origin.Range)}
}

// waitFor fills in b's prerequisites, and reports whether it waits for anything.
func waitFor(b *record.Blocker, waits *value.Waits) (blocked bool) {
	var impure *record.Call
	for _, wait := range waits.List() {
		blocked = blocked || wait.Kind != value.Volatile
		switch {
		case wait.Kind == value.Impure && wait.Confidence < record.Possible:
			b.Flaw = &record.Flaw{Call: callOf(wait.Origin)}
		case wait.Kind == value.Impure:
			impure = callOf(wait.Origin)
		case wait.Kind == value.Resource:
			prerequisite := record.Prerequisite{Addr: wait.Addr, Attribute: wait.Name, Place: placeOf(wait.Range), Confidence: wait.Confidence}
			for _, h := range wait.Path {
				hop := record.Hop{Name: h.Name, Place: placeOf(h.Range)}
				if h.Kind == value.Instances {
					prerequisite.Via = cmp.Or(prerequisite.Via, hop.Place)
				} else if h.Kind != value.Reference {
					hop.Kind = record.Cause(h.Kind)
				}
				prerequisite.Path = append(prerequisite.Path, hop)
			}
			b.Prerequisites = append(b.Prerequisites, prerequisite)
		}
	}
	if impure != nil && len(b.Prerequisites) == 0 && !b.Expected {
		b.Flaw = &record.Flaw{Call: impure}
	}
	return blocked
}
