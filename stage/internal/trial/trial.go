// Package trial has the engine plan a copy of the configuration in which the blocked keys are
// filled in, and reads from that plan what happens behind the blockers. It is never applied.
//
// It knows less than a real plan. A partly known list is unknown as a whole where it is one argument's value.
// It finds no error in an output that also reads an unrelated object, or in a module's unused output, unless that
// output has a precondition: planning those would read more of the stack.
package trial

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
)

// Engine is what a trial needs of terraform or tofu.
type Engine interface {
	Try(ctx context.Context, changed inputs.Copy, replace []addr.Addr, meanwhile runner.Meanwhile) (*runner.Tried, error)
}

// Result is what is known of all that the full plan could not reach. No stand-in is left in it.
type Result struct {
	// Changes is those of the trial plan, and tfstage's own predictions for the parts that are Untried.
	Changes     []*plan.Change
	Invocations []plan.Invocation
	Diffs       []printed.Section
	JSON        []byte     // a plan of only the trial's changes; nil if there are none
	Values      *plan.Plan // all of its plan, under the addresses of the copy; nil like JSON
	Untried     []record.Untried
	// Errors are sure to come in a later stage. PossibleErrors may.
	Errors, PossibleErrors []diag.Diagnostic

	copy    *graph.TrialCopy // set if its plan had no error of its own
	planned *graph.TrialCopy // that Values is of
}

// None returns the result when there can be no trial plan.
func None(view *graph.View, why string) Result {
	none := Result{Changes: view.Predicted()}
	if len(none.Changes) > 0 {
		none.Untried = []record.Untried{{Reason: why}}
	}
	return none
}

// mostPlans bounds a trial whose copies keep meeting blockers that graph did not expect.
const mostPlans = 4

// Request is what a trial plan is made of.
type Request struct {
	Blocked blocker.Diagnosis // of a failed full plan
	// HasSideEffects says that the user's own command or -first may change what no reference shows.
	HasSideEffects bool
	// Also is instances to plan again although they are not blocked.
	Also []addr.Addr
	// Meanwhile, if set, runs beside the first plan and its show. works waits for that plan, and reports whether it does.
	Meanwhile func(works func() bool)
}

// Run makes the trial plan. Only an interrupt is an error: any other failure leaves parts Untried.
func Run(ctx context.Context, engine Engine, request Request) (Result, error) {
	blocked := request.Blocked
	view := blocked.View
	forced := map[graph.Node]bool{}
	for _, b := range blocked.Blockers {
		isKeys := slices.Contains([]string{"count", "for_each", "enabled"}, b.Argument)
		if isKeys && len(b.Prerequisites) > 0 && b.Prerequisites[0].ByReference {
			forced[graph.NodeOf(b.Addr)] = true
		}
	}
	for plans := 1; ; plans++ {
		filled, err := view.Copy(forced, request.Also)
		if err != nil {
			return None(view, err.Error()), nil
		}
		if len(filled.Files) == 0 {
			return None(view, "it fills in only count, for_each and enabled, "+
				"and these changes wait for something else"), nil
		}
		r := reading{Diagnosis: blocked, copy: filled, hasSideEffects: request.HasSideEffects}
		tried, err := engine.Try(ctx, filled.Copy, view.Values().Replace, func(errs func() []diag.Diagnostic) {
			if plans == 1 && request.Meanwhile != nil {
				request.Meanwhile(func() bool { return len(r.failures(errs())) == 0 })
			}
		})
		if interrupt := context.Cause(ctx); interrupt != nil {
			return Result{}, interrupt
		} else if err != nil {
			return None(view, err.Error()), nil
		}
		failures := r.failures(tried.Errors)
		before := len(forced)
		for _, f := range failures {
			for _, n := range f.nodes {
				if blocker.SaysKeysUnknown(f.Diagnostic) {
					forced[n] = true
				}
			}
		}
		if len(forced) == before || plans == mostPlans {
			return r.result(tried, failures), nil
		}
	}
}

// reading turns the plan of a copy into facts about the original.
type reading struct {
	blocker.Diagnosis
	copy           *graph.TrialCopy
	hasSideEffects bool
}

// gap is blocks that the trial plan lacks, with all that depends on them.
type gap struct {
	nodes  []graph.Node
	reason string
}

func (r reading) result(tried *runner.Tried, failures []failure) Result {
	// An error without a place can have stopped the plan anywhere.
	if i := slices.IndexFunc(failures, func(f failure) bool { return len(f.nodes) == 0 || tried.JSON == nil }); i >= 0 {
		return None(r.View, FailureReason(failures[i].Diagnostic))
	}
	result, gaps, err := r.read(tried)
	if err != nil {
		return None(r.View, err.Error())
	}
	if len(failures)+len(r.copy.UnsetProviders) == 0 {
		result.copy = r.copy
	}
	for _, n := range r.copy.UnsetProviders {
		gaps = append(gaps, gap{[]graph.Node{n}, "the provider would start with settings that are not known"})
	}
	byAddress := func(a, b graph.Node) int { return a.Addr().Compare(b.Addr()) }
	for _, n := range slices.SortedFunc(maps.Keys(r.copy.UnsafeCalls), byAddress) {
		const reason = "it would open an ephemeral resource or run a check for an instance that may never exist"
		gaps = append(gaps, gap{[]graph.Node{n}, reason})
	}
	incurable := r.incurable(failures)
	for _, f := range failures {
		switch {
		case incurable[f.Diagnostic] && r.isSure(f, result.Changes):
			result.Errors = append(result.Errors, f.Diagnostic)
		case incurable[f.Diagnostic]:
			result.PossibleErrors = append(result.PossibleErrors, f.Diagnostic)
		}
		gaps = append(gaps, gap{f.nodes, FailureReason(f.Diagnostic)})
	}
	result.Changes, result.Untried = r.withPredictions(result.Changes, gaps)
	return result
}

// withPredictions adds to the trial's changes what is predicted for the parts that it lacks, and names those parts.
func (r reading) withPredictions(tried []*plan.Change, gaps []gap) (changes []*plan.Change, untried []record.Untried) {
	planned := map[addr.Addr]bool{}
	for _, c := range tried {
		planned[c.Addr] = planned[c.Addr] || !c.Deposed
		if c.Acts() || c.MayBeDeleted && c.Addr.Managed() {
			changes = append(changes, c)
		}
	}
	dependents, named := make([]func(graph.Node) bool, len(gaps)), map[int]bool{}
	for i, g := range gaps {
		dependents[i] = r.View.DependingOn(g.nodes)
	}
	for _, c := range r.View.Predicted() {
		if planned[c.Addr] {
			continue
		}
		i := slices.IndexFunc(dependents, func(has func(graph.Node) bool) bool { return has(graph.NodeOf(c.Addr)) })
		// A creation that the trial has no reason to lack was a wrong guess. An object that exists never is.
		if i >= 0 || !c.Actions.Create() {
			changes = append(changes, c)
		}
		if i >= 0 && !named[i] {
			block := gaps[i].nodes[0].Addr()
			named[i], untried = true, append(untried, record.Untried{Address: block.String(), Reason: gaps[i].reason})
		}
	}
	slices.SortStableFunc(changes, func(a, b *plan.Change) int {
		return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.DeposedKey, b.DeposedKey))
	})
	return changes, untried
}
