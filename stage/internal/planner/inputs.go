package planner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

// runInputs is the inputs that all of a run's plans are made from.
type runInputs struct {
	engine   Engine
	listener Listener
	settings Settings

	snapshot *inputs.Snapshot // nil before the first plan
	asked    map[string]bool  // variables

	// These are set by open.
	graph          *graph.Graph
	noJSON         *plan.NoJSON
	targetsOutputs bool
	bugsReported   int
}

// open makes the configuration available. It waits for the engine's version,
// which was asked for at the start, so it comes after the first plan.
func (h *runInputs) open() error {
	if h.graph != nil {
		return nil
	}
	version, err := h.engine.Version()
	if err != nil {
		return err
	}
	if !version.Has(runner.PlanJSON) {
		h.noJSON = &plan.NoJSON{OldEngine: version.String()}
	}
	h.targetsOutputs = version.Has(runner.TargetedOutputs)
	folder := h.engine.Folder()
	h.graph = graph.Open(folder.Root, folder.Data, folder.Workspace, graph.Dialect{
		Tofu:   version.Tofu,
		Legacy: h.noJSON != nil,
		Rules: graph.Rules{
			Refines:             version.Has(runner.Refinements),
			ShortCircuits:       version.Has(runner.ShortCircuits),
			PreciseTry:          version.Has(runner.PreciseTry),
			SensitiveConditions: version.Has(runner.SensitiveConditions),
		},
	})
	return nil
}

// check stops the run if the files that it started with have changed.
// If a person is there to be told, it returns them instead, and they are read afresh.
func (h *runInputs) check() (changed []string, err error) {
	now, err := inputs.Take(h.engine.Folder(), h.settings.Mode.Generates)
	if err != nil {
		return nil, err
	}
	old := cmp.Or(h.snapshot, &now)
	h.snapshot, changed = &now, inputs.Differing(now.Files, old.Files)
	switch {
	case !maps.Equal(now.Backend.Location(), old.Backend.Location()):
		return nil, stop.Refusef("the folder was initialised for another backend during the run, so nothing more is applied; " +
			"check which state is meant, then run again")
	case len(changed) == 0:
		return nil, nil
	case !h.settings.Interactive:
		return nil, stop.Refusef("%s changed during the run, so nothing more is applied; review the change, then run again",
			strings.Join(changed, ", "))
	}
	h.reportBugs()
	h.graph, h.bugsReported = nil, 0
	return changed, nil
}

// askFor asks for missing variables, since the engine would ask again at every plan.
// It reports whether there are new answers, and one for every name.
func (h *runInputs) askFor(ctx context.Context, names []string) (answered bool, err error) {
	for _, name := range names {
		if h.asked[name] {
			continue
		}
		variable := h.graph.Variable(name)
		answer, ok := h.listener.Variable(ctx, name, variable.Description, variable.Sensitive)
		if !ok {
			return false, nil
		}
		err = errors.Join(err, h.engine.SetVariable(name, answer, variable.TakesText))
		h.asked[name], answered = true, true
	}
	return answered, err
}

func (h *runInputs) reportBugs() {
	if h.graph == nil {
		return
	}
	told := map[string]bool{}
	for _, err := range h.graph.InternalErrors()[h.bugsReported:] {
		h.bugsReported++
		if fault, is := errors.AsType[*bug.Error](err); is && !told[fault.Cause] {
			told[fault.Cause] = true
			h.listener.Warning(fault.Error() + ", so a question was left unanswered; " +
				"please report it, with the stack that -verbose shows")
			h.listener.Handled([]diag.Diagnostic{{Raw: fault.Stack}})
		}
	}
}
