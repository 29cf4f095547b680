package blocker

import (
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// unknownImport is an import block whose id, identity, for_each or key is not known yet.
type unknownImport struct{}

func (unknownImport) remedy(d diag.Diagnostic, phase Phase) Remedy {
	var matches bool
	switch d.Summary {
	case "Invalid import id argument", "Invalid import identity argument", "Invalid for_each argument":
		matches = strings.Contains(d.Detail, untilApply)
	case "Import block 'to' address contains an invalid key", "Invalid index value":
		matches = d.Says("only be known after apply", untilApply)
	}
	return whenPlanning(matches, phase)
}

func (unknownImport) trace(f failure, v *graph.View) []record.Blocker {
	return v.Trace(record.UnknownImport, f.nodes)
}
