package blocker

import (
	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// unknownProviderKey is OpenTofu's provider = name[key] with a key that is not known yet.
type unknownProviderKey struct{}

func (unknownProviderKey) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(d.Summary == "Invalid provider instance key" && d.Says(untilApply), phase)
}

func (unknownProviderKey) trace(f failure, v *graph.View) []record.Blocker {
	return v.Trace(record.UnknownProviderKey, f.nodes)
}
