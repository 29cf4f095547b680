package blocker

import (
	"regexp"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// invalidPlan is a provider that cannot plan a change while one of its arguments is unknown.
type invalidPlan struct{}

var invalidValue = regexp.MustCompile(`planned an invalid value for (.+)`)

func (invalidPlan) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(d.Summary == "Provider produced invalid plan" && invalidValue.MatchString(d.Detail), phase)
}

// invalidPlanSubject returns the instance that such an error is about, and the rest of its detail.
func invalidPlanSubject(d diag.Diagnostic) (a addr.Addr, rest string, ok bool) {
	if (invalidPlan{}).remedy(d, Plan) == Refuse {
		return addr.Addr{}, "", false
	}
	return addr.Cut(invalidValue.FindStringSubmatch(d.Detail)[1])
}

var leadingName = regexp.MustCompile(`^\.([\w-]+)`)

func (invalidPlan) trace(f failure, v *graph.View) []record.Blocker {
	a, rest, ok := invalidPlanSubject(f.Diagnostic)
	argument := leadingName.FindStringSubmatch(rest)
	if !ok || argument == nil {
		return nil
	}
	return v.TraceInstance(record.UnknownArgument, a, argument[1])
}
