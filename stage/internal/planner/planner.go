// Package planner makes every plan of a run, from one set of inputs, and works out the next stage from them.
package planner

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/schedule"
	"tfstage/stage/internal/trial"
	"tfstage/stage/step"
	"tfstage/state"
)

// Engine is what planning needs of terraform or tofu.
type Engine interface {
	Values(context.Context, *runner.Plan) (*plan.Plan, error)
	Schemas(context.Context) (*plan.Schemas, error)
	State(context.Context) (*plan.Plan, error)
	Stored(context.Context) (*plan.Plan, error)
	Workspaces(context.Context) ([]string, error)
	StateIsEmpty(context.Context) (bool, error)
	Version() (runner.Version, error)
	Folder() inputs.Folder
	GivenVariables() []string
	SetVariable(name, answer string, asText bool) error
	ReuseVariables(saved *plan.Plan) error
	Plan(context.Context, runner.PlanRequest, func(printed.Line)) (*runner.Plan, error)
	Adopt(ctx context.Context, path string, targeted bool) (*runner.Plan, error)
	KeepsOldObjects(context.Context) (bool, error)
	trial.Engine
}

// Listener is told what happens on the way, and asked for missing variables.
type Listener interface {
	Working(stage int, blocked bool)
	Output(printed.Line)
	Note(string)
	Warning(string)
	Handled([]diag.Diagnostic)
	Variable(ctx context.Context, name, description string, sensitive bool) (string, bool)
}

// Settings is what the user asked for.
type Settings struct {
	schedule.Settings
	// Deleted reports whether an earlier run has deleted what an address selects.
	Deleted     func(addr.Addr) bool
	Interactive bool // a person is there to be told of an edit
	OnlyLooks   bool // no plan is saved or applied
	Applies     bool // so it runs the commands that are due
	MaxStages   int
	Trial       TrialSettings
	// NeedsValues reports whether a stage has to have its values, given the progress before it.
	NeedsValues func(step.Step, progress.Progress) bool
}

// Planner has state of its own, so one serves a whole command.
type Planner struct {
	Settings
	engine   Engine
	listener Listener
	last     *schedule.Schedule // of the latest stage, if that was an early one
	keepsOld *bool              // whether the engine does, once that has been tried
	tried    *trial.Result      // nil until a stage has had a trial plan

	snapshot *inputs.Snapshot // nil before the first plan
	asked    map[string]bool  // variables

	// These are set by open.
	graph          *graph.Graph
	noJSON         *plan.NoJSON
	targetsOutputs bool
	bugsReported   int
}

// New returns a planner that has made no call yet.
func New(engine Engine, listener Listener, settings Settings) *Planner {
	return &Planner{Settings: settings, engine: engine, listener: listener, asked: map[string]bool{}}
}

// Next is what comes after some progress.
type Next struct {
	Done  bool      // there is nothing to destroy, or a follow-up plan holds nothing new
	Again bool      // the state has commands that are due, so the search has stopped
	Step  step.Step // otherwise an early stage or the last one
	// Progress is the given one with the state's pending work, less what the plans have shown to be work again.
	Progress progress.Progress
}

// Next returns the narrowest stage that gets further and keeps the outcome of one apply.
func (p *Planner) Next(ctx context.Context, soFar progress.Progress) (Next, error) {
	started, s := time.Now(), &search{Planner: p, progress: soFar, given: soFar}
	p.listener.Working(soFar.Stages()+1, false)
	found, err := restarting(ctx, s, s.next)
	if soFar = s.given; errors.Is(err, errCommandsDue) {
		return Next{Again: true, Progress: soFar}, nil
	} else if err != nil || found.Plan == nil {
		return Next{Done: err == nil, Progress: soFar}, err
	}
	p.ReportBugs()
	for _, file := range slices.Compact(slices.Sorted(slices.Values(s.edits))) {
		found = found.WithWarnings(record.Warning{Kind: record.ChangedFile, File: file})
	}
	found, err = s.completed(ctx, found, started)
	// The first stage warns of a split that is foreseen. An apply that stopped part-way can make another.
	if err == nil && !found.Early && len(soFar.Steps()) > 0 && !soFar.FollowsUp() {
		found = found.WithWarnings(schedule.SplitValues(p.graph, append(soFar.Applied(), found.Listed()))...)
	}
	found = found.WithWarnings(s.progress.Overreach(found)...)
	if err == nil && len(found.WarningsOf(record.ChangedByOthers))+len(s.edits) == 0 {
		found = found.WithWarnings(soFar.Flipped(found)...)
	}
	return Next{Step: found, Progress: s.progress}, err
}

// Adopt returns the stage that a saved plan is. review may be nil.
func (p *Planner) Adopt(ctx context.Context, soFar progress.Progress, file string, review *state.Review) (Next, error) {
	saved := step.Step{Saved: true, Review: review}
	if review != nil && review.Stage.Early {
		saved.Stage, saved.Triggers, saved.Markers = review.Stage, review.Triggers(), review.Markers
	}
	if saved.Early && review.Preview != nil {
		saved.Preview = &step.Preview{Preview: *review.Preview}
	}
	s := &search{Planner: p, progress: soFar, given: soFar}
	err := p.open()
	if err == nil {
		saved.Plan, err = p.engine.Adopt(ctx, file, saved.Early)
	}
	if err == nil && review != nil && !review.Describes(saved.Plan.File) {
		err = stop.Refusef("%s.tfstage was written for another plan than %[1]s; remove it, and plan again", file)
	}
	if err != nil {
		return Next{Progress: soFar}, err
	}
	if err = s.inherit(ctx, saved.Plan); err == nil {
		saved, err = s.completed(ctx, saved, time.Now())
	}
	if err == nil && review == nil {
		err = p.Order.CheckUnstaged(file, saved.Changes)
	}
	return Next{Step: saved, Progress: s.progress}, err
}

// Inputs returns what the plans are made from. From then on the files have to stay as they are.
func (p *Planner) Inputs() (inputs.Snapshot, inputs.Variables, error) {
	if p.snapshot == nil {
		if _, err := p.checkInputs(); err != nil {
			return inputs.Snapshot{}, inputs.Variables{}, err
		}
	}
	files, err := inputs.AutomaticFiles(p.engine.Folder().Root)
	return *p.snapshot, inputs.Variables{
		Given: p.engine.GivenVariables(), Automatic: inputs.VariablesIn(files...),
		Ephemeral: func(name string) bool { return p.graph.Variable(name).Ephemeral },
	}, err
}

// Reuse gives every later plan the variables of a saved one.
func (p *Planner) Reuse(variables map[string]json.RawMessage) error {
	return p.engine.ReuseVariables(&plan.Plan{Variables: variables})
}

// FullPlanFails reports whether the configuration cannot be planned as a whole.
func (p *Planner) FullPlanFails(ctx context.Context, soFar progress.Progress, speculative bool) (bool, error) {
	s := &search{Planner: p, progress: soFar, given: soFar}
	full, err := restarting(ctx, s, func(ctx context.Context) (*runner.Plan, error) {
		return s.plan(ctx, runner.PlanRequest{Speculative: speculative})
	})
	return err == nil && full.Failed, err
}

// Estimate returns how long a stage should take, or nothing if no earlier run has timed any of its changes.
// It goes by a plan's text where its values have not been read, since that would cost an engine call.
func (p *Planner) Estimate(s step.Step) record.Estimate {
	if p.Clock.Durations().Empty() {
		return record.Estimate{}
	}
	changes := s.Plan.Outline
	if s.Values != nil {
		changes = s.Values.Pending()
	}
	estimate := p.Clock.Estimate(p.graph, changes)
	if estimate.Defaulted == len(estimate.Changes) {
		return record.Estimate{}
	}
	return estimate
}

// NoJSON says why no plan can be had as JSON, if the engine is too old for that.
func (p *Planner) NoJSON() *plan.NoJSON { return p.noJSON }
