package blocker

import (
	"strings"

	"tfstage/internal/model/diag"
)

// earlyOutput is an output that some engines evaluate at the end of a targeted
// apply, although what it reads comes in a later stage.
type earlyOutput struct{ wordsOnly }

func (earlyOutput) remedy(d diag.Diagnostic, phase Phase) Remedy {
	if phase == EarlyApply && strings.HasPrefix(d.Context, "output.") {
		return CarryOn
	}
	return Refuse
}
