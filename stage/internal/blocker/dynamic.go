package blocker

import (
	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// rejectedDynamic is a provider's error about a resource with an unknown number of nested blocks.
type rejectedDynamic struct{}

func (rejectedDynamic) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(fromProvider(d), phase)
}

func (rejectedDynamic) trace(f failure, v *graph.View) []record.Blocker {
	if f.resource == (addr.Addr{}) {
		return nil
	}
	return v.TraceInstance(record.UnknownDynamic, f.resource, "")
}
