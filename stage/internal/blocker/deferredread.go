package blocker

import "tfstage/internal/model/diag"

// deferredRead is a data source that an apply read before something else in that apply was done.
// A failed read changes nothing, so a new plan may get further.
type deferredRead struct{ wordsOnly }

func (deferredRead) remedy(d diag.Diagnostic, phase Phase) Remedy {
	if failedRead(d) && (phase == Apply || phase == EarlyApply) {
		return PlanAgain
	}
	return Refuse
}
