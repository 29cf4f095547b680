package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/owed"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/safety"
	"tfstage/state"
)

// planEngine is what the loop needs of terraform or tofu.
type planEngine interface {
	Version() (runner.Version, error)
	WaitingRuns() []string
	GivenVariables() []string
	Folder() inputs.Folder
	SetVariable(name, value string)
	ReuseVariables(saved *plan.Plan) error

	Plan(context.Context, runner.PlanRequest, func(runner.Line)) (*runner.Plan, error)
	Adopt(path string, targeted bool) (*runner.Plan, error)
	Show(context.Context, *runner.Plan) ([]byte, error)
	Values(context.Context, *runner.Plan) (*plan.Plan, error)
	Schemas(context.Context) (*plan.Schemas, error)
	Apply(context.Context, *runner.Plan, func(runner.Line)) (*runner.Applied, error)

	State(context.Context) (*plan.Plan, error)
	StateIsEmpty(context.Context) (bool, error)
	HasUnpushedState(ctx context.Context, since time.Time) bool
}

// run is the memory of one command.
type run struct {
	Options
	engine  planEngine
	mode    plan.Mode // in place of the same fields of Options
	clock   route.Clock
	planner *planner
	books   *books
	result  *Result

	approval      *preview.Approval // set once the preview is approved as a whole
	seen          preview.Seen      // nil until the check of the preview has run
	settling      bool              // the last stage is applied, and the run looks for what it left
	onlyLooks     bool              // what is left after a saved plan is told of, and not applied
	continued     bool              // Continue has had its one approval
	saving        bool              // the stage is for a later command, which may have consent
	looking       bool              // no plan is saved or applied
	earlierStages int               // saved stages that were applied before this run

	applied         map[addr.Addr]*plan.Change // as in preview.History
	times           map[addr.Addr]int          // likewise
	swept           map[addr.Addr]bool         // likewise
	redone          map[addr.Addr]bool         // after someone else undid it
	retriedSubjects map[string]bool            // of apply errors that were met with a new plan
}

// defaultMaxStages is what MaxStages is when it is not set.
const defaultMaxStages = 25

// nobody is the Approver when none is given.
type nobody struct{}

func (nobody) Approve(context.Context, *Stage) error {
	return &Stop{Outcome: Declined, Message: "the stage needs approval, and Options has no Approver"}
}

func (nobody) Variable(context.Context, string, string, bool) (string, bool) { return "", false }

func newRun(o Options) *run {
	if o.Store == nil {
		o.Store = state.Open(runner.DataDir(o.Engine.Chdir), runner.Workspace(o.Engine.Chdir), o.Engine.Flags.Value("state"))
	}
	mode := o.Engine.Agree(plan.Mode{
		Destroy: o.Destroy, RefreshOnly: o.RefreshOnly, NoRefresh: o.NoRefresh, Targets: o.Targets, Excludes: o.Excludes, Replace: o.Replace,
	})
	return newRunOn(o.Engine, mode, o)
}

func newRunOn(e planEngine, mode plan.Mode, o Options) *run {
	o.MaxStages, o.Approver = cmp.Or(o.MaxStages, defaultMaxStages), cmp.Or[Approver](o.Approver, nobody{})
	if o.Events == nil {
		o.Events = func(Event) {}
	}
	if !o.Timings.Asked {
		o.Timings = journalTimings(o.Store)
	}
	command := "apply"
	if mode.Destroy {
		command = "destroy"
	}
	return &run{
		Options: o, engine: e, mode: mode, clock: route.Clock{Timings: o.Timings, Parallelism: mode.Parallelism},
		planner: &planner{engine: e, events: o.Events, approver: o.Approver, attended: o.Attended, generated: mode.Generates, asked: map[string]bool{}},
		books:   &books{store: o.Store, engine: e, events: o.Events, command: command, account: owed.Account{Asked: mode.Replace}},
		result:  &Result{Outcome: Converged, Started: time.Now()},
		applied: map[addr.Addr]*plan.Change{}, times: map[addr.Addr]int{}, swept: map[addr.Addr]bool{}, redone: map[addr.Addr]bool{}, retriedSubjects: map[string]bool{},
	}
}

func (r *run) policy() preview.Policy {
	var strategy route.Strategy = route.Minimal{}
	switch {
	case r.Fastest:
		strategy = route.Fastest{Clock: &r.clock}
	case r.Eager:
		strategy = route.Eager{}
	}
	return preview.Policy{
		Policy:  route.Policy{Strategy: strategy, Clock: r.clock, Bounded: r.mode.Targeted(), NoConsent: !r.Attended && !r.AllowEarlyDestroy && !r.saving},
		Consent: safety.Consent{Attended: r.Attended, All: r.AllowEarlyDestroy, Named: r.mode.Replace, BlindEngine: r.planner.blindEngine},
		Destroy: r.mode.Destroy, NoRefresh: r.mode.NoRefresh,
	}
}

func (r *run) history() preview.History {
	return preview.History{Stages: r.earlierStages + len(r.result.Stages), Account: r.books.account, Applied: r.applied, Times: r.times, Swept: r.swept}
}

// declaredFirst returns the user's own sources. Without a whole plan nothing tells whether they are
// still pending, so they then count for the first stage alone.
func (r *run) declaredFirst() []addr.Addr {
	if outlook := r.result.Outlook; r.mode.Destroy || outlook != nil && outlook.Preview.Partial {
		return nil
	}
	return r.First
}

func (r *run) facts(values *plan.Plan) graph.Facts {
	values.Replace = r.books.account.Due()
	return graph.Facts{Values: values, Targets: r.mode.Targets, Excludes: r.mode.Excludes}
}

// plan makes a plan with the replacements that are due.
func (r *run) plan(ctx context.Context, request runner.PlanRequest) (*runner.Plan, error) {
	request.Speculative = request.Speculative || r.looking
	request.Replace = r.books.account.Due()
	if r.mode.Destroy || r.mode.RefreshOnly {
		request.Replace = r.books.account.Asked // for the engine to reject
	}
	return r.planner.plan(ctx, request)
}

func (o Options) chdir() string {
	if o.Engine == nil {
		return ""
	}
	return o.Engine.Chdir
}

// execute runs work and turns its end into the Result.
func execute(ctx context.Context, r *run, work func() error) *Result {
	err := recovering(r.Events, work)
	r.planner.tellBugs()
	if err != nil {
		r.result.Stop = stopFor(ctx, err, r.chdir())
		r.result.Outcome = r.result.Stop.Outcome
	}
	r.result.Replace, r.result.Owed = r.books.account.Asked, r.books.account.Triggered()
	r.result.WaitingRuns = r.engine.WaitingRuns()
	r.result.Duration = time.Since(r.result.Started)
	r.books.writeJournal(r.result, string(r.result.Outcome))
	return r.result
}

// exclusively is execute for work that applies: it holds the folder's lock and keeps the journal.
func exclusively(ctx context.Context, r *run, work func() error) *Result {
	release := func() {}
	defer func() { release() }()
	return execute(ctx, r, func() error {
		unlock, err := r.Store.Lock(ctx, r.LockTimeout)
		switch {
		case errors.Is(err, state.ErrBusy):
			return stop.Refuse(stop.Other{Err: err})
		case err != nil:
			r.Events(Warning{stop.NoLock(err)})
		default:
			release, r.books.journaling = unlock, true
		}
		// A run that applied something has made this check already.
		checked := r.books.lastRun(func(run state.Run) bool { return len(run.Stages) > 0 })
		if r.engine.HasUnpushedState(ctx, checked) {
			return stop.Refuse(stop.StateUnpushed{})
		}
		return work()
	})
}

func recovering(events func(Event), work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := bug.Recovered(cause)
			events(stackOf(fault))
			err = stop.Fail(stop.Bug{Err: fault})
		}
	}()
	return work()
}

// stopFor puts the error that ended a run in words.
func stopFor(ctx context.Context, err error, chdir string) *Stop {
	var given *Stop // by the Approver
	if errors.As(err, &given) && ctx.Err() == nil {
		return given
	}
	cause := stop.Fail(stop.Other{Err: err})
	if errors.Is(err, plan.ErrWithheld) {
		cause = stop.Refuse(stop.Withheld{Need: stop.ToCheck})
	}
	errors.As(err, &cause)
	if other, is := cause.Cause.(stop.Other); is {
		if failure := (*diag.Failure)(nil); errors.As(other.Err, &failure) {
			cause.Diagnostics = slices.Concat(cause.Diagnostics, failure.Errors)
		}
	}
	// Nothing may push aside the word that the state has to be pushed.
	if _, unsaved := cause.Cause.(stop.StateUnsaved); ctx.Err() != nil && !unsaved {
		cause = &stop.Error{Kind: stop.Interrupted, Cause: stop.Signal{}, Diagnostics: cause.Diagnostics}
	}
	_, remote := cause.Cause.(stop.PlanUnsavable)
	return &Stop{Outcome: Outcome(cause.Kind), Message: cause.Message(chdir), Diagnostics: cause.Diagnostics, Remote: remote, cause: cause}
}
