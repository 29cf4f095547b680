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

// All of a run's plans are made from one set of inputs: the files, the backend and the variables.

// open makes the configuration available. It waits for the engine's version,
// which was asked for at the start, so it comes after the first plan.
func (p *Planner) open() error {
	if p.graph != nil {
		return nil
	}
	version, err := p.engine.Version()
	if err != nil {
		return err
	}
	if !version.Has(runner.PlanJSON) {
		p.noJSON = &plan.NoJSON{OldEngine: version.String()}
	}
	p.targetsOutputs = version.Has(runner.TargetedOutputs)
	p.graph = OpenGraph(p.engine.Folder(), version)
	return nil
}

// OpenGraph returns a configuration as one engine reads it.
func OpenGraph(folder inputs.Folder, version runner.Version) *graph.Graph {
	return graph.Open(folder.Root, folder.Data, folder.Workspace, graph.Dialect{
		Tofu:   version.Tofu,
		Legacy: !version.Has(runner.PlanJSON),
		Rules: graph.Rules{
			Refines:             version.Has(runner.Refinements),
			ShortCircuits:       version.Has(runner.ShortCircuits),
			PreciseTry:          version.Has(runner.PreciseTry),
			SensitiveConditions: version.Has(runner.SensitiveConditions),
		},
	})
}

// checkInputs stops the run if the files that it started with have changed.
// If a person is there to be told, it returns them instead, and they are read afresh.
func (p *Planner) checkInputs() (changed []string, err error) {
	now, err := inputs.Take(p.engine.Folder(), p.Mode.Generates)
	if err != nil {
		return nil, err
	}
	old := cmp.Or(p.snapshot, &now)
	p.snapshot, changed = &now, inputs.Differing(now.Files, old.Files)
	switch {
	case !maps.Equal(now.Backend.Location(), old.Backend.Location()):
		return nil, stop.Refusef("the folder was initialised for another backend during the run, so nothing more is applied; " +
			"check which state is meant, then run again")
	case len(changed) == 0:
		return nil, nil
	case !p.Interactive:
		return nil, stop.Refusef("%s changed during the run, so nothing more is applied; review the change, then run again",
			strings.Join(changed, ", "))
	}
	p.ReportBugs()
	p.graph, p.bugsReported = nil, 0
	return changed, nil
}

// askFor asks for missing variables, since the engine would ask again at every plan.
// It reports whether there are new answers, and one for every name.
func (p *Planner) askFor(ctx context.Context, names []string) (answered bool, err error) {
	for _, name := range names {
		if p.asked[name] {
			continue
		}
		variable := p.graph.Variable(name)
		answer, ok := p.listener.Variable(ctx, name, variable.Description, variable.Sensitive)
		if !ok {
			return false, nil
		}
		err = errors.Join(err, p.engine.SetVariable(name, answer, variable.TakesText))
		p.asked[name], answered = true, true
	}
	return answered, err
}

// ReportBugs reports the panics that reading the configuration has recovered from, and that have not been told.
func (p *Planner) ReportBugs() {
	if p.graph == nil {
		return
	}
	told := map[string]bool{}
	for _, err := range p.graph.InternalErrors()[p.bugsReported:] {
		p.bugsReported++
		if fault, is := errors.AsType[*bug.Error](err); is && !told[fault.Cause] {
			told[fault.Cause] = true
			p.listener.Warning(fault.Error() + ", so a question was left unanswered; " +
				"please report it, with the stack that -verbose shows")
			p.listener.Handled([]diag.Diagnostic{{Raw: fault.Stack}})
		}
	}
}
