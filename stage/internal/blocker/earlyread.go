package blocker

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// earlyRead is a read, an index or an attribute that fails on something which is about to change.
// A typo looks the same, so it is only a suspected blocker.
type earlyRead struct{}

var lookupFailures = []string{"Invalid index", "Unsupported attribute", "Attempt to get attribute from null value", "Attempt to index null value"}

// failedRead reports whether a data source could not be read, or did not give what its postcondition asks.
func failedRead(d diag.Diagnostic) bool {
	a, err := addr.Parse(d.Address)
	return err == nil && strings.HasPrefix(a.Name, "data.") || strings.HasPrefix(d.Context, "data.") && d.Summary == "Resource postcondition failed"
}

// failedOpening is the same for an ephemeral resource, which a plan opens as soon as its arguments are known.
func failedOpening(d diag.Diagnostic) bool {
	a, err := addr.Parse(d.Address)
	return err == nil && strings.HasPrefix(a.Name, "ephemeral.")
}

// rejectedEphemeral reports whether a provider may have rejected an argument of an ephemeral resource.
// Terraform 1.15 gives such an error neither a place nor an address.
func rejectedEphemeral(d diag.Diagnostic) bool {
	return d.File == "" && d.Address == "" && ofValidator.MatchString(d.Summary)
}

// ofValidator is how the plugin framework's validators start a summary. The engine's own have no capitals.
var ofValidator = regexp.MustCompile(`^(Invalid|Missing) [A-Z]`)

func (earlyRead) remedy(d diag.Diagnostic, phase Phase) Remedy {
	lookup := slices.Contains(lookupFailures, d.Summary) || d.Summary == "Error in function call" && d.Says("empty list")
	return whenPlanning(lookup || failedRead(d) || phase == Plan && (failedOpening(d) || rejectedEphemeral(d)), phase)
}

func (earlyRead) trace(f failure, v *graph.View) []record.Blocker {
	// The engine saves no plan after an error that validation finds.
	if v.Values().Basis != plan.FullPlan {
		return nil
	}
	var found []record.Blocker
	for _, n := range f.nodes {
		argument, at, stale := "read", f.place(), v.ReadInputs(n)
		switch {
		case rejectedEphemeral(f.Diagnostic):
			// It has read nothing yet, so only a stale argument can be the cause.
			at, stale = v.PlaceOf(n), v.StaleLookups(n, 0)
		case !failedRead(f.Diagnostic) && !failedOpening(f.Diagnostic):
			argument, stale = "expression", v.StaleLookups(n, f.Line)
		}
		found = append(found, v.BlockedBy(v.Address(n), argument, at, record.Suspected, stale)...)
	}
	return found
}
