package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/bug"
	"tfstage/internal/diag"
	"tfstage/internal/inputs"
	"tfstage/internal/plan"
	"tfstage/runner"
	"tfstage/state"
)

// run is the memory of one command.
type run struct {
	Options
	result  Result
	version runner.Version
	graph   *graph.Graph

	inputs       *inputs.Snapshot // nil until the first plan
	changedFiles []string         // since the last stage was shown
	bugsReported int
	surprisedAt  int // the number of a stage

	made     map[addr.Addr]*plan.Change // by early stages, until someone else is found to have undone it
	applied  map[addr.Addr]bool
	stumbled map[string]bool // what has had an inconsistent plan
	asked    map[string]bool // variables
	ledger   state.Ledger
	previous *analysis // of the last failed plan, while the next stage can be forecast from it

	journaling, journalWarned bool
}

// execute runs work and turns its end into a Result.
func execute(ctx context.Context, options Options, work func(*run) error) *Result {
	r := &run{Options: options, applied: map[addr.Addr]bool{}, made: map[addr.Addr]*plan.Change{}, stumbled: map[string]bool{}, asked: map[string]bool{}}
	r.result = Result{Outcome: Converged, Started: time.Now(), Replace: slices.Clone(options.Replace)}
	r.finish(ctx, r.recovering(work))
	return &r.result
}

func (r *run) recovering(work func(*run) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := bug.Recovered(cause)
			r.Events(Handled{[]diag.Diagnostic{{Raw: fault.Stack}}})
			err = fmt.Errorf("%w; please report it, with the stack that -verbose shows", fault)
		}
	}()
	return work(r)
}

// reportBugs tells of the panics that the graph has recovered from since the last call.
func (r *run) reportBugs() {
	if r.graph == nil {
		return
	}
	told := map[string]bool{}
	for _, err := range r.graph.InternalErrors()[r.bugsReported:] {
		if fault := (*bug.Error)(nil); errors.As(err, &fault) && !told[fault.Cause] {
			told[fault.Cause] = true
			r.warn("%s, so a question was left unanswered; please report it, with the stack that -verbose shows", fault)
			r.Events(Handled{[]diag.Diagnostic{{Raw: fault.Stack}}})
		}
		r.bugsReported++
	}
}

// exclusively is execute for work that applies: it holds the folder's lock and keeps the journal.
func exclusively(ctx context.Context, options Options, work func(*run) error) *Result {
	release := func() {}
	defer func() { release() }()
	return execute(ctx, options, func(r *run) error {
		unlock, err := r.Store.Lock(ctx, r.LockTimeout)
		switch {
		case errors.Is(err, state.ErrBusy):
			return refusal("%s", err)
		case err != nil:
			r.warn("the journal cannot be written, and a second run in this folder would not be noticed: %s", err)
		default:
			release, r.journaling = unlock, true
		}
		if err := r.checkStatePushed(ctx); err != nil {
			return err
		}
		return work(r)
	})
}

func (r *run) finish(ctx context.Context, err error) {
	r.reportBugs()
	if err != nil {
		stop := &Stop{Outcome: Failed, Message: err.Error()}
		errors.As(err, &stop)
		if ctx.Err() != nil && !r.result.stateUnsaved() {
			stop = &Stop{Outcome: Interrupted, Message: "interrupted; no further stage was started", Diagnostics: stop.Diagnostics}
		}
		r.result.Outcome, r.result.Stop = stop.Outcome, stop
	}
	r.result.Owed, r.result.Duration = r.owed(), time.Since(r.result.Started)
	r.record(string(r.result.Outcome))
}

// open makes the version and the configuration available. It waits for the
// version, which the engine was asked for at the start, beside the first plan.
func (r *run) open() (err error) {
	if r.graph != nil {
		return nil
	}
	if r.version, err = r.Engine.Version(); err != nil {
		return err
	}
	r.graph = graph.Open(r.Engine.Dir(), runner.DataDir(r.Engine.Chdir), runner.Workspace(r.Engine.Chdir), graph.Dialect{
		Tofu: r.version.Tofu, Legacy: !r.version.Has(runner.PlanJSON),
		Rules: graph.Rules{
			Refines: r.version.Has(runner.Refinements), ShortCircuits: r.version.Has(runner.ShortCircuits),
			PreciseTry: r.version.Has(runner.PreciseTry), SensitiveConditions: r.version.Has(runner.SensitiveConditions),
		},
	})
	return nil
}

func (r *run) bounded() bool { return len(r.Targets)+len(r.Excludes) > 0 }

func (r *run) output(line runner.Line) { r.Events(Output{line}) }

func (r *run) note(format string, args ...any) { r.Events(Note{fmt.Sprintf(format, args...)}) }

func (r *run) warn(format string, args ...any) { r.Events(Warning{fmt.Sprintf(format, args...)}) }

// plan makes a plan, with the replacements that are due. It asks for a missing
// variable itself, since the engine would ask again at every plan.
func (r *run) plan(ctx context.Context, request runner.PlanRequest) (*runner.Plan, error) {
	if request.Replace = r.result.Replace; !r.Destroy && !r.RefreshOnly {
		request.Replace = sortedAddrs(slices.Concat(r.result.Replace, r.owed()))
	}
	first := r.inputs == nil
	if err := r.checkInputs(); err != nil {
		return nil, err
	}
	p, err := r.Engine.Plan(ctx, request, r.output)
	if err == nil {
		err = context.Cause(ctx)
	}
	// The first plan is as good as a plain one, whatever changed while it was made.
	if err == nil && !first {
		err = r.checkInputs()
	}
	if err == nil && p.StateChanged && len(request.Targets) > 0 {
		r.note("Someone else has changed the state since the last plan, so everything is planned again.")
		err = errStartOver
	}
	if err == nil {
		err = r.open()
	}
	if err != nil {
		return nil, err
	}
	answered := false
	for _, name := range p.MissingVariables() {
		if r.asked[name] {
			continue
		}
		description, sensitive := r.graph.Variable(name)
		answer, ok := r.Approver.Variable(ctx, name, description, sensitive)
		if !ok {
			return p, nil
		}
		r.Engine.SetVariable(name, answer)
		r.asked[name], answered = true, true
	}
	if answered {
		return r.plan(ctx, request)
	}
	return p, nil
}

// values returns all that a saved plan holds. Terraform 0.11 gives only its changes.
func (r *run) values(ctx context.Context, p *runner.Plan) (*plan.Plan, error) {
	if !r.version.Has(runner.PlanJSON) {
		return plan.New(p.Outline, nil), nil
	}
	data, err := r.Engine.Show(ctx, p)
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

func (r *Result) stateUnsaved() bool {
	return slices.ContainsFunc(r.Stages, func(s *Stage) bool { return s.Applied != nil && s.Applied.StateUnsaved })
}

func listChanges(values *plan.Plan) []Change {
	var changes []Change
	for _, c := range values.Changes {
		if verb := c.Verb(); verb != "no-op" && verb != "read" {
			changes = append(changes, Change{Addr: c.Addr, Action: verb})
		}
	}
	return changes
}

func sortedAddrs(addrs []addr.Addr) []addr.Addr {
	slices.SortFunc(addrs, addr.Addr.Compare)
	return slices.Compact(addrs)
}

// list prints addresses for a sentence.
func list(addrs []addr.Addr) string {
	const most = 10
	text := strings.Join(addr.Strings(addrs[:min(len(addrs), most)]), ", ")
	if len(addrs) > most {
		text += fmt.Sprintf(" and %d more", len(addrs)-most)
	}
	return text
}
