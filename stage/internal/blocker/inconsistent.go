package blocker

import (
	"cmp"
	"regexp"

	"tfstage/internal/model/diag"
)

// inconsistentPlan is an apply that found a value other than the one planned.
type inconsistentPlan struct{ wordsOnly }

func (inconsistentPlan) remedy(d diag.Diagnostic, phase Phase) Remedy {
	matches := d.Summary == "Provider produced inconsistent final plan" ||
		d.Summary == "Error in function call" && d.Says("function returned an inconsistent result")
	if matches && (phase == Apply || phase == EarlyApply) {
		return PlanAgain
	}
	return Refuse
}

var expandedResource = regexp.MustCompile(`When expanding the plan for (.+?) to include new values`)

// Subject names what an error is about, in a way that stays the same if it comes again.
func Subject(d diag.Diagnostic) string {
	if match := expandedResource.FindStringSubmatch(d.Detail); match != nil {
		return match[1]
	}
	return cmp.Or(d.Address, d.Place(), d.Summary)
}
