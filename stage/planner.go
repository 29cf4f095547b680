package stage

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"tfstage/graph"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

// planner makes all of a run's plans from one set of inputs.
type planner struct {
	engine   planEngine
	events   func(Event)
	approver Approver
	attended bool

	generated string
	inputs    *inputs.Snapshot // nil before the first plan
	asked     map[string]bool  // variables

	// These are set by open.
	graph       *graph.Graph
	blindEngine string // the engine's name, if it has no plan JSON
	bugsTold    int
}

// plan makes a plan. It asks for a missing variable itself, since the engine would ask again at every plan.
func (p *planner) plan(ctx context.Context, request runner.PlanRequest) (*runner.Plan, error) {
	first := p.inputs == nil
	if err := p.checkInputs(); err != nil {
		return nil, err
	}
	planned, err := p.engine.Plan(ctx, request, func(line runner.Line) { p.events(Output{line}) })
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	// The first plan is as good as a plain one, whatever changed while it was made.
	if !first {
		if err := p.checkInputs(); err != nil {
			return nil, err
		}
	}
	if planned.StateChanged && len(request.Targets) > 0 {
		p.events(Note{stop.StateChanged})
		return nil, &outdated{}
	}
	if err := p.open(); err != nil {
		return nil, err
	}
	if p.askForVariables(ctx, planned.MissingVariables()) {
		return p.plan(ctx, request)
	}
	return planned, nil
}

// open makes the configuration available. It waits for the engine's version,
// which was asked for at the start, so it comes after the first plan.
func (p *planner) open() error {
	if p.graph != nil {
		return nil
	}
	version, err := p.engine.Version()
	if err != nil {
		return err
	}
	if !version.Has(runner.PlanJSON) {
		p.blindEngine = version.String()
	}
	folder := p.engine.Folder()
	p.graph = graph.Open(folder.Root, folder.Data, folder.Workspace, dialectOf(version))
	return nil
}

// askForVariables reports whether there are new answers, and one for every name.
func (p *planner) askForVariables(ctx context.Context, names []string) (answered bool) {
	for _, name := range names {
		if p.asked[name] {
			continue
		}
		description, sensitive := p.graph.Variable(name)
		answer, ok := p.approver.Variable(ctx, name, description, sensitive)
		if !ok {
			return false
		}
		p.engine.SetVariable(name, answer)
		p.asked[name], answered = true, true
	}
	return answered
}

// checkInputs stops the run if the files that it started with have changed.
// If a person is there to be told, they are read afresh instead.
func (p *planner) checkInputs() error {
	now, err := inputs.Take(p.engine.Folder(), p.generated)
	if err != nil {
		return err
	}
	old := cmp.Or(p.inputs, &now)
	p.inputs = &now
	changed := inputs.Differing(now.Files, old.Files)
	switch {
	case !maps.Equal(now.Backend, old.Backend):
		return stop.Refuse(stop.BackendChanged{})
	case len(changed) == 0:
		return nil
	case !p.attended:
		return stop.Refuse(stop.FilesChanged{Files: changed})
	}
	p.tellBugs()
	p.graph, p.bugsTold = nil, 0
	return &outdated{changed}
}

// tellBugs reports the panics that the graph has recovered from since the last call.
func (p *planner) tellBugs() {
	if p.graph == nil {
		return
	}
	told := map[string]bool{}
	for _, err := range p.graph.InternalErrors()[p.bugsTold:] {
		p.bugsTold++
		var fault *bug.Error
		if errors.As(err, &fault) && !told[fault.Cause] {
			told[fault.Cause] = true
			p.events(Warning{stop.Recovered(fault)})
			p.events(stackOf(fault))
		}
	}
}

func stackOf(fault *bug.Error) Handled { return Handled{[]diag.Diagnostic{{Raw: fault.Stack}}} }

// dialectOf returns how a release reads and evaluates a configuration.
func dialectOf(version runner.Version) graph.Dialect {
	return graph.Dialect{
		Tofu:   version.Tofu,
		Legacy: !version.Has(runner.PlanJSON),
		Rules: graph.Rules{
			Refines:             version.Has(runner.Refinements),
			ShortCircuits:       version.Has(runner.ShortCircuits),
			PreciseTry:          version.Has(runner.PreciseTry),
			SensitiveConditions: version.Has(runner.SensitiveConditions),
		},
	}
}

func automaticVariables(e planEngine) ([]string, error) {
	files, err := inputs.AutomaticFiles(e.Folder().Root)
	return inputs.VariablesIn(files...), err
}
