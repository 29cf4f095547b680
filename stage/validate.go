package stage

import (
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/planner"
	"tfstage/stage/internal/schedule"
)

// Validate returns what the configuration alone shows to be wrong with declared stages. One with no name is -first.
// It reads no state. The error says that the configuration could not be read.
func Validate(folder inputs.Folder, engine runner.Version, stages []record.DeclaredStage) ([]diag.Diagnostic, error) {
	g := planner.OpenGraph(folder, engine)
	faults := schedule.Order(stages).Validate(g, engine.Has(runner.RemovedDeletes))
	if err := g.Err(); err != nil {
		return nil, err
	}
	return faults, nil
}
