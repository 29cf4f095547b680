package blocker

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// staleValue is a function, a required argument or a validation that fails on an empty string or a null,
// which the plan still has for something that is about to change. A mistake looks the same, so it is only suspected.
type staleValue struct{}

var valueFailures = []string{
	"Error in function call", "Invalid function argument", "Invalid template interpolation value", "Missing required argument",
	"Required variable not set", "Invalid value for variable", "Resource precondition failed",
}

func (staleValue) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(phase == Plan && d.File != "" && (fromProvider(d) || slices.Contains(valueFailures, d.Summary)), phase)
}

func (staleValue) trace(f failure, v *graph.View) (found []record.Blocker) {
	if v.Values().Basis != plan.FullPlan {
		return nil
	}
	for _, n := range f.nodes {
		found = append(found, v.BlockedBy(v.Address(n), "empty value", f.place(), record.Suspected, v.StaleInputs(n, f.Line, f.mentions))...)
	}
	for i := range found {
		found[i].Kind = record.EmptyValue
	}
	return found
}
