package blocker

import (
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// failedRefresh is any other read or evaluation that fails in the refresh pass of a destroy.
type failedRefresh struct{ wordsOnly }

func (failedRefresh) remedy(d diag.Diagnostic, phase Phase) Remedy {
	evaluation := strings.HasSuffix(d.Summary, "condition failed") || strings.HasPrefix(d.Summary, "Invalid ") || d.Summary == "Error in function call"
	if phase == DestroyPlan && (d.Address != "" || d.File != "" && evaluation) {
		return SkipRefresh
	}
	return Refuse
}

// refreshBlockers returns errors as blockers with no prerequisites. A destroy needs none, since it skips the refresh.
func refreshBlockers(g *graph.Graph, errors []diag.Diagnostic) []record.Blocker {
	var blockers []record.Blocker
	for _, d := range errors {
		b := record.Blocker{Addr: addr.Addr{Name: d.Address}, Argument: "read", Place: record.Place{File: d.File, Line: d.Line}}
		if d.Address == "" {
			b.Argument = "expression"
			for _, n := range g.Locate(b.Place, d.Context) {
				b.Addr = g.Address(n)
			}
		}
		blockers = append(blockers, b)
	}
	return blockers
}
