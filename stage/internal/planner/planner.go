// Package planner makes every plan of a run, from one set of inputs, and works out the next stage from them.
package planner

import (
	"context"
	"encoding/json"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/trial"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
	"tfstage/state"
)

// Reader is the calls of terraform or tofu that plan nothing and change nothing.
type Reader interface {
	Values(context.Context, *runner.Plan) (*plan.Plan, error)
	Schemas(context.Context) (*plan.Schemas, error)
	State(context.Context) (*plan.Plan, error)
	StateIsEmpty(context.Context) (bool, error)
}

// Engine is what planning needs of terraform or tofu.
type Engine interface {
	Reader
	Version() (runner.Version, error)
	Folder() inputs.Folder
	GivenVariables() []string
	SetVariable(name, value string)
	ReuseVariables(saved *plan.Plan) error
	Plan(context.Context, runner.PlanRequest, func(printed.Line)) (*runner.Plan, error)
	Adopt(path string, targeted bool) (*runner.Plan, error)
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
	preview.Settings
	Order declared.Order
	// Deleted reports whether an earlier run has deleted what an address selects.
	Deleted     func(addr.Addr) bool
	Interactive bool // a person is there to be told of an edit
	OnlyLooks   bool // no plan is saved or applied
	Trial       TrialSettings
	// NeedsValues reports whether a stage has to have its values, given the progress before it.
	NeedsValues func(step.Step, progress.Progress) bool

	explains bool // the search ends with the preview
}

// Planner has state of its own, so one serves a whole command.
type Planner struct {
	engine   Engine
	listener Listener
	settings Settings
	inputs   *runInputs
	last     *preview.Preview // of the latest stage, if that was an early one
	tried    bool             // a stage has had a trial plan
}

// New returns a planner that has made no call yet.
func New(engine Engine, listener Listener, settings Settings) *Planner {
	return &Planner{engine: engine, listener: listener, settings: settings, inputs: &runInputs{engine: engine, listener: listener, settings: settings, asked: map[string]bool{}}}
}

// Next is what comes after some progress.
type Next struct {
	Done bool      // there is nothing to destroy, or a follow-up plan holds nothing new
	Step step.Step // otherwise an early stage or the last one
	// Progress is the given one, less what the plans have shown to be work again.
	Progress progress.Progress
}

// Next returns the narrowest stage that gets further and keeps the outcome of one apply.
func (p *Planner) Next(ctx context.Context, soFar progress.Progress) (Next, error) {
	started, last := time.Now(), p.last
	p.last = nil
	p.listener.Working(soFar.Stages()+1, false)
	first, err := p.scene(soFar).firstAttempt(ctx, last)
	if err != nil {
		return Next{Progress: soFar}, err
	}
	found, err := p.search(ctx, soFar, first)
	if err != nil || found.kind == nothingToDo {
		return Next{Done: err == nil, Progress: soFar}, err
	}
	p.last, p.tried = found.preview, p.tried || found.step.Preview != nil && found.step.Preview.TrialJSON != nil
	p.inputs.reportBugs()
	s, err := p.scene(found.progress).completed(ctx, found.step.Planned(soFar.Stages()+1, found.planned, p.inputs.noJSON, started))
	// The first stage tells of a split that is foreseen. An apply that stopped part-way can make another.
	if err == nil && !s.Early && len(soFar.Steps()) > 0 && !soFar.FollowsUp() {
		s = s.WithWarnings(safety.SplitValues(p.inputs.graph, append(soFar.Applied(), s.Listed()))...)
	}
	return Next{Step: s.WithWarnings(soFar.Overreach(s)...), Progress: found.progress}, err
}

// search makes every plan call. It goes from one attempt to the next until one has a result,
// and starts over, within reason, when others change what the plans rest on.
func (p *Planner) search(ctx context.Context, soFar progress.Progress, next attempt) (result, error) {
	const mostStarts = 5
	var edits []string
	mismatched := false
	for starts := 1; starts <= mostStarts; {
		planned, moved, err := p.plan(ctx, soFar, next.request())
		if err != nil {
			return result{}, err
		}
		found := result{kind: outdated, progress: soFar}
		if !moved.any() && p.inputs.askFor(ctx, planned.MissingVariables()) {
			continue
		} else if !moved.any() {
			found, err = next.judge(ctx, p.scene(soFar), planned)
		}
		if err == nil && found.full != nil {
			found, err = p.withTrial(ctx, found)
		}
		switch {
		case err != nil:
			return result{}, err
		case found.kind == anotherPlan:
			next, soFar = found.next, found.progress
			continue
		case found.kind == mismatch && mismatched:
			return result{}, found.refusal
		case found.kind != mismatch && found.kind != outdated:
			return found.afterEdits(edits), nil
		}
		// Not every plan tells whether the state has changed since the one before, so a mismatch gets a second try.
		mismatched = mismatched || found.kind == mismatch
		if edits = append(edits, moved.files...); len(edits) > 0 {
			soFar = soFar.ReopeningAll() // the new configuration may well change them again
		}
		next, starts = fullPlan{}, starts+1
		p.listener.Working(soFar.Stages()+1, false)
	}
	return result{}, wording.KeepsChanging()
}

// movement is what others have changed since the plan before.
type movement struct {
	files []string
	state bool
}

func (m movement) any() bool { return m.state || len(m.files) > 0 }

// plan makes one plan, with the replacements that are due.
func (p *Planner) plan(ctx context.Context, soFar progress.Progress, request runner.PlanRequest) (planned *runner.Plan, moved movement, err error) {
	request.Speculative, request.Replace = request.Speculative || p.settings.OnlyLooks, soFar.Replacements().Due()
	if !p.settings.Mode.Converges() {
		request.Replace = soFar.Replacements().Asked() // for the engine to reject
	}
	first := p.inputs.snapshot == nil
	if moved.files, err = p.inputs.check(); err != nil || moved.any() {
		return nil, moved, err
	}
	if planned, err = p.engine.Plan(ctx, request, p.listener.Output); err == nil {
		err = context.Cause(ctx)
	}
	// The first plan is as good as a plain one, whatever changed while it was made.
	if err == nil && !first {
		moved.files, err = p.inputs.check()
	}
	if err != nil || moved.any() {
		return nil, moved, err
	}
	if planned.StateChanged && len(request.Targets) > 0 {
		p.listener.Note(wording.StateChanged)
		return nil, movement{state: true}, nil
	}
	return planned, moved, p.inputs.open()
}

func (p *Planner) scene(soFar progress.Progress) scene {
	return scene{Settings: p.settings, engine: p.engine, listener: p.listener, graph: p.inputs.graph, noJSON: p.inputs.noJSON, progress: soFar}
}

// Adopt returns the stage that a saved plan is. note may be nil.
func (p *Planner) Adopt(ctx context.Context, soFar progress.Progress, file string, review *state.Review) (step.Step, error) {
	s := step.Step{Saved: true, Review: review}
	if review != nil && review.Stage.Early {
		s = step.Step{Saved: true, Review: review, Stage: review.Stage, Triggers: review.Triggers()}
	}
	if s.Early && review.Preview != nil {
		s = s.Previewed(step.Preview{Preview: *review.Preview})
	}
	if err := p.inputs.open(); err != nil {
		return s, err
	}
	planned, err := p.engine.Adopt(file, s.Early)
	if err != nil {
		return s, err
	}
	if review != nil && !review.Describes(planned.File) {
		return s, wording.WrongReview(file)
	}
	if s, err = p.scene(soFar).completed(ctx, s.Planned(soFar.Stages()+1, planned, p.inputs.noJSON, time.Now())); err != nil || review != nil {
		return s, err
	}
	return s, p.settings.Order.CheckUnstaged(file, s.Changes)
}

// Inputs returns what the plans are made from. From then on the files have to stay as they are.
func (p *Planner) Inputs() (inputs.Snapshot, inputs.Variables, error) {
	if p.inputs.snapshot == nil {
		if _, err := p.inputs.check(); err != nil {
			return inputs.Snapshot{}, inputs.Variables{}, err
		}
	}
	files, err := inputs.AutomaticFiles(p.engine.Folder().Root)
	return *p.inputs.snapshot, inputs.Variables{Given: p.engine.GivenVariables(), Automatic: inputs.VariablesIn(files...), Ephemeral: p.inputs.graph.Ephemeral}, err
}

// Reuse gives every later plan the variables of a saved one.
func (p *Planner) Reuse(variables map[string]json.RawMessage) error {
	return p.engine.ReuseVariables(&plan.Plan{Variables: variables})
}

// FullPlanFails reports whether the configuration cannot be planned as a whole.
func (p *Planner) FullPlanFails(ctx context.Context, soFar progress.Progress, speculative bool) (bool, error) {
	found, err := p.search(ctx, soFar, barePlan{speculative})
	return err == nil && found.planned != nil && found.planned.Failed, err
}

// Estimate returns how long a stage should take, or nothing if no earlier run has timed any of its changes.
// It goes by a plan's text where its values have not been read, since that would cost an engine call.
func (p *Planner) Estimate(s step.Step) record.Estimate {
	if p.settings.Clock.Durations().Empty() {
		return record.Estimate{}
	}
	changes := s.Plan.Outline
	if s.Values != nil {
		changes = s.Values.Pending()
	}
	estimate := p.settings.Clock.Estimate(p.inputs.graph, changes)
	if estimate.Defaulted == len(estimate.Changes) {
		return record.Estimate{}
	}
	return estimate
}

// ReportBugs reports the panics that reading the configuration has recovered from, and that have not been told.
func (p *Planner) ReportBugs() { p.inputs.reportBugs() }
