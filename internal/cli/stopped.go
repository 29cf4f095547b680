package cli

import (
	"errors"

	"tfstage/internal/model/stop"
	"tfstage/stage"
)

// needsEarlyDestroy reports whether a run was refused only for lack of -allow-early-destroy.
func needsEarlyDestroy(r *stage.Result) bool { return stoppedBy[stop.NeedsConsent](r) }

// leftPreview reports whether a run stopped at a stage outside the preview, with nobody there to ask.
func leftPreview(r *stage.Result) bool { return stoppedBy[stop.OutsidePreview](r) }

func stoppedBy[Cause stop.Cause](r *stage.Result) bool {
	var facts *stop.Error
	if r.Stop == nil || !errors.As(r.Stop, &facts) {
		return false
	}
	_, is := facts.Cause.(Cause)
	return is
}
