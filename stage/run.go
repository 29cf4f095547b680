package stage

import (
	"cmp"
	"context"
	"sync"
	"time"

	"tfstage/internal/model/bug"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner"
	"tfstage/stage/internal/approval"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/pending"
	"tfstage/stage/internal/planner"
	"tfstage/stage/internal/policy"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/timing"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
	"tfstage/state"
)

// This file puts the loop together from the options, and turns its end into a Result.

// planEngine is what a run needs of terraform or tofu.
type planEngine interface {
	planner.Engine
	Show(context.Context, *runner.Plan) ([]byte, error)
	Apply(context.Context, *runner.Plan, func(printed.Line)) (*runner.Applied, error)
	WaitingRuns() []string
	HasUnpushedState(ctx context.Context, since time.Time) bool
}

// setup is the options of a command with their defaults, and its engine.
type setup struct {
	options Options
	engine  planEngine
	mode    plan.Mode // in place of the same fields of options
}

func setupOf(o Options) setup {
	return setupOn(o.Engine, o.Engine.Mode(), o)
}

func setupOn(engine planEngine, mode plan.Mode, o Options) setup {
	const defaultMaxStages = 25
	o.MaxStages, o.Approver = cmp.Or(o.MaxStages, defaultMaxStages), cmp.Or[Approver](o.Approver, nobody{})
	if o.Events == nil {
		o.Events = func(Event) {}
	}
	return setup{o, engine, mode}
}

// purpose is what becomes of a command's plans.
type purpose uint8

const (
	applying purpose = iota
	saving           // for a later command, which may allow an early destroy
	looking
)

func (s setup) plannerSettings(why purpose) planner.Settings {
	o := s.options
	clock := timing.Clock{Parallelism: s.mode.Parallelism, Packs: o.Fastest, Durations: sync.OnceValue(func() durations.Table {
		if o.Timings.Asked {
			return o.Timings
		}
		return journalDurations(o.Store)
	})}
	var strategy route.Strategy
	switch {
	case o.Fastest:
		strategy = clock.Fastest
	case o.Eager:
		strategy = route.Eager
	}
	limits := route.Limits{UserTargets: s.mode.Targeted(), NoEarlyDestroy: !o.Attended && !o.AllowEarlyDestroy && why != saving}
	return planner.Settings{
		Settings: preview.Settings{Mode: s.mode, Limits: limits, Strategy: strategy, Clock: clock},
		Order:    declared.Order{First: o.First, Stages: o.Stages}, Deleted: journalDeletions(o.Store),
		Interactive: o.Attended, OnlyLooks: why == looking,
		Trial: planner.TrialSettings{Asked: o.TrialPlan, PreviewIsRead: why != applying || o.Asks || o.Continue || o.CheckPreview != nil, HasCommand: o.Between != nil},
		NeedsValues: func(next step.Step, soFar progress.Progress) bool {
			if why == applying && len(soFar.Commands()) > 0 && !next.Saved {
				return false // the command runs first, and the stage is planned again
			}
			compared := o.CheckPreview != nil || o.Continue && (next.Saved || len(soFar.Steps()) > 0)
			mayBreakOrder := next.Saved && next.Review == nil && len(o.Stages)+len(soFar.Commands()) > 0
			return compared || mayBreakOrder || (o.Detailed || o.UntilEmpty) && next.Changes == nil
		},
	}
}

// start returns where a run stands with what earlier ones have left.
func (s setup) start(replacements pending.Replacements, commands []state.DueCommand) position {
	o := s.options
	return position{
		progress: progress.New(progress.Rules{Mode: s.mode, UntilEmpty: o.UntilEmpty, HasCommand: o.Between != nil}, replacements, commands),
		approval: approval.New(approval.Rules{
			Interactive: o.Attended, Continue: o.Continue, UntilEmpty: o.UntilEmpty, AllowEarlyDestroy: o.AllowEarlyDestroy, Replace: s.mode.Replace,
		}),
		checks: policy.New(s.engine.Show, o.CheckPreview, o.Check),
	}
}

// loop is the parts of one command. It is a value, and only the planner and the account change.
type loop struct {
	setup
	listener listener
	planner  *planner.Planner
	applier  applier
	records  records
	reporter reporter
}

// execute runs work and turns its end into the Result. Work that applies holds the folder's lock and keeps the journal.
func (s setup) execute(ctx context.Context, why purpose, work func(loop) (position, error)) *Result {
	listener := listener{s.options.Events, s.options.Approver}
	started := time.Now()
	at := s.start(pending.New(state.Pending{}, s.mode.Replace), nil)
	l := loop{
		setup: s, listener: listener, planner: planner.New(s.engine, listener, s.plannerSettings(why)), applier: applier{s.engine, listener, s.mode},
		records:  records{setup: s, listener: listener, started: started, warnOnce: &sync.Once{}, kept: new(at.progress)},
		reporter: reporter{s.options, &Result{Outcome: Converged, Started: started}},
	}
	var err error
	if why == applying {
		var release func()
		l.records, release, err = l.records.locked(ctx)
		defer release()
	}
	if err == nil {
		at, err = recovering(l, work)
	}
	l.planner.ReportBugs()
	result := l.reporter.finish(ctx, at.progress, s.engine.WaitingRuns(), err)
	l.records.end(at.progress, result)
	return result
}

func recovering(l loop, work func(loop) (position, error)) (at position, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := bug.Recovered(cause)
			l.listener.Handled([]diag.Diagnostic{{Raw: fault.Stack}})
			at, err = position{progress: *l.records.kept}, wording.Bug(fault)
		}
	}()
	return work(l)
}

// resumed returns where the run stands at its start. predecessor is the note of the last saved stage, or nil.
func (l loop) resumed(ctx context.Context, predecessor *state.Review) (position, error) {
	replacements, commands, err := l.records.pending(ctx, predecessor)
	if triggered := replacements.Triggered(); err == nil && len(triggered) > 0 && l.mode.Converges() {
		l.listener.Note(wording.TakenOver(triggered))
	}
	at := l.start(replacements, commands)
	*l.records.kept = at.progress
	return at, err
}

// Apply plans and applies stages until an untargeted plan has been applied.
func Apply(ctx context.Context, options Options) *Result { return applyAll(ctx, setupOf(options)) }

func applyAll(ctx context.Context, s setup) *Result {
	return s.execute(ctx, applying, func(l loop) (position, error) {
		at, err := l.resumed(ctx, nil)
		if err = cmp.Or(err, l.hasCommands(at)); err != nil {
			return at, err
		}
		return l.converge(ctx, at)
	})
}

// Explain plans once and applies nothing. The result has no Outlook if nothing is blocked.
func Explain(ctx context.Context, options Options) *Result { return explain(ctx, setupOf(options)) }

func explain(ctx context.Context, s setup) *Result {
	return s.execute(ctx, looking, func(l loop) (position, error) {
		at, err := l.resumed(ctx, nil)
		if err != nil {
			return at, err
		}
		explanation, err := l.planner.Explain(ctx, at.progress)
		l.reporter.explain(explanation, at.approval)
		return at, err
	})
}

// ExplainErrors is Explain for errors that the engine gave in a run of its own.
func ExplainErrors(ctx context.Context, options Options, errors []diag.Diagnostic) *Result {
	return setupOf(options).execute(ctx, looking, func(l loop) (position, error) {
		at := l.start(pending.New(state.Pending{}, l.mode.Replace), nil)
		explanation, err := l.planner.ExplainErrors(at.progress, errors)
		l.reporter.result.Outlook = l.reporter.outlook(explanation, at.approval)
		return at, err
	})
}
