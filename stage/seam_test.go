package stage

import (
	"context"

	"tfstage/internal/model/plan"
)

// runOn runs a command on a stand-in for the engine. file is the saved plan to write or apply, if any.
// Apart from planEngine, no other test names anything that the package does not export.
func runOn(ctx context.Context, engine planEngine, mode plan.Mode, options Options, command, file string) *Result {
	r := setupOn(engine, mode, options)
	switch {
	case command == "explain":
		return explain(ctx, r)
	case command == "plan":
		return planOne(ctx, r, file)
	case file != "":
		return applySaved(ctx, r, file)
	}
	return applyAll(ctx, r)
}
