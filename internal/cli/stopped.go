package cli

import (
	"tfstage/internal/model/stop"
	"tfstage/stage"
)

// needsEarlyDestroy reports whether a run was refused only for lack of -allow-early-destroy.
func needsEarlyDestroy(r *stage.Result) bool {
	return r.Stop != nil && stop.Is(r.Stop, stop.EarlyDestroy)
}

// leftPreview reports whether a run stopped at a stage outside the preview, with nobody there to ask.
func leftPreview(r *stage.Result) bool { return r.Stop != nil && stop.Is(r.Stop, stop.OutsidePreview) }
