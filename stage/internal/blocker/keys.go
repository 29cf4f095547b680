package blocker

import (
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// unknownKeys is a count, for_each or enabled that is not known yet.
type unknownKeys struct{}

// untilApply tells these errors from their namesakes for null and sensitive values.
const untilApply = "cannot be determined until apply"

func (unknownKeys) remedy(d diag.Diagnostic, phase Phase) Remedy {
	var matches bool
	switch d.Summary {
	case "Invalid count argument", "Invalid for_each argument":
		matches = strings.Contains(d.Detail, untilApply)
	case "Invalid enabled argument":
		matches = strings.Contains(d.Detail, "be known until the apply phase")
	default:
		matches = d.File == "" && d.Says("value of 'count' cannot be computed") // Terraform 0.11
	}
	if matches && phase == DestroyApply {
		// Terraform 0.13 raises it once more after it has destroyed everything.
		return PlanAgain
	}
	return whenPlanning(matches, phase)
}

// SaysKeysUnknown reports whether an error is of this kind.
func SaysKeysUnknown(d diag.Diagnostic) bool { return unknownKeys{}.remedy(d, Plan) != Refuse }

func (unknownKeys) trace(f failure, v *graph.View) []record.Blocker {
	return v.Trace(record.UnknownKeys, f.nodes)
}
