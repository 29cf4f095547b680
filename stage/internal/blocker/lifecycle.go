package blocker

import (
	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// unknownLifecycle is an action's condition or configuration, or a prevent_destroy, that is not known yet.
type unknownLifecycle struct{}

func (unknownLifecycle) remedy(d diag.Diagnostic, phase Phase) Remedy {
	matches := d.Summary == "Condition must be known" || d.Summary == "Unknown action config" ||
		d.Summary == "Invalid value for prevent_destroy" && d.Says("not be known until the apply step")
	return whenPlanning(matches, phase)
}

func (unknownLifecycle) trace(f failure, v *graph.View) []record.Blocker {
	found := v.Trace(record.UnknownLifecycle, f.nodes)
	for _, b := range found {
		for i := range b.Prerequisites {
			b.Prerequisites[i].Cause = record.LifecycleSetting
		}
	}
	return found
}
