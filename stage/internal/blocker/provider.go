package blocker

import (
	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// unknownProvider is any error from a provider whose own settings are not known yet.
type unknownProvider struct{}

// fromProvider tells a provider's errors from the engine's own, which name no address.
func fromProvider(d diag.Diagnostic) bool { return d.Address != "" }

func (unknownProvider) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(fromProvider(d) || d.Summary == "Invalid provider configuration" && d.Says(untilApply), phase)
}

func (unknownProvider) trace(f failure, v *graph.View) []record.Blocker {
	return v.UnknownProvider(f.nodes)
}
