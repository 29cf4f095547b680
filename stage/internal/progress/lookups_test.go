package progress

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
	"tfstage/state"
)

func TestOnlyAStageThatWasAskedForLetsALookupDestroy(t *testing.T) {
	kept := addr.Addr{Name: "x.kept"}
	for name, tc := range map[string]struct {
		first   record.Stage
		flipped int
	}{
		"for keys":                {record.Stage{}, 1},
		"for a suspected blocker": {record.Stage{Warnings: []record.Warning{{Kind: record.SuspectedBlocker}}}, 1},
		"declared":                {record.Stage{Declared: &record.Declaration{Name: "network"}}, 0},
	} {
		tc.first.Number, tc.first.Early = 1, true
		planned := plan.New([]*plan.Change{{Addr: kept, Actions: tfjson.Actions{tfjson.ActionNoop}}}, nil)
		first := step.Step{Stage: tc.first, Values: plan.New(nil, nil), Preview: &step.Preview{State: planned}}
		last := step.Step{Stage: record.Stage{Number: 2, Changes: []record.Change{{Addr: kept, Action: plan.Delete}}}}
		if got := New(Rules{}, state.Unstored{}).After(first.AsIfApplied()).Flipped(last); len(got) != tc.flipped {
			t.Errorf("%s: the warnings are %v, want %d", name, got, tc.flipped)
		}
	}
}
