package blocker

import (
	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// providerFile is a provider that fails while a file that its settings name is yet to be written.
type providerFile struct{}

func (providerFile) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(fromProvider(d), phase)
}

func (providerFile) trace(f failure, v *graph.View) []record.Blocker {
	var found []record.Blocker
	for _, n := range f.nodes {
		found = append(found, v.BlockedBy(v.Address(n), "settings file", f.place(), record.File, v.Namesakes(n, true))...)
	}
	return found
}
