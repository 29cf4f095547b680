package blocker

import (
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/declared"
	"tfstage/stage/internal/wording"
)

// Analysis is what blocks a full plan. Its methods return new values.
type Analysis struct {
	View     *graph.View
	Blockers []record.Blocker // the reported ones first, then those that are expected
	Errors   []diag.Diagnostic
	Order    declared.Order
	OnlyKeys bool // every error is an unknown count, for_each or enabled
	// Deferred is set if some of the errors are no blockers, and wait for what is declared.
	Deferred bool
	// Moves is the pending moves that take a stage of their own.
	Moves []*plan.Change
	// WrongServer is set when the plan may have been made against the wrong server.
	WrongServer bool
}

// Stageable reports whether, by its words, an error may be one that a stage cures.
func Stageable(d diag.Diagnostic) bool {
	return Classify([]diag.Diagnostic{d}, Plan) == StageFirst
}

// Analyse finds the blockers behind a failed plan's errors. It fails if any error is beyond
// staging, unless the pending changes that the user has declared to come first may cure it.
func Analyse(g *graph.Graph, errors []diag.Diagnostic, facts graph.Facts, order declared.Order, done func(addr.Addr) bool) (Analysis, error) {
	d := Diagnose(g, errors, facts)
	if g.Err() != nil {
		return Analysis{}, stop.Refusef("%s", g.Err()).With(errors)
	}
	if facts.Values.Basis == plan.StateToDestroy && Classify(errors, DestroyPlan) == SkipRefresh {
		return Analysis{View: d.View, Blockers: append(d.Blockers, refreshBlockers(g, d.Unrelated)...), Errors: errors}, nil
	}
	var first []record.Blocker
	if len(order.Stages) == 0 || d.View.HasFullPlan() {
		first = Declared(d.View, order, done)
	}
	switch {
	case len(first) > 0:
	case len(d.Blockers) == 0:
		return Analysis{}, wording.PlanFailedWith(errors, hintFor(d.View, errors))
	case len(d.Unrelated) > 0:
		return Analysis{}, wording.UnrelatedError(d.Unrelated, hintFor(d.View, d.Unrelated))
	case len(order.Stages) > 0 && !d.View.HasFullPlan():
		return Analysis{}, wording.StagesNeedValues(errors)
	}
	return Analysis{
		View: d.View, Blockers: d.View.Forecast(append(d.Blockers, first...)), Errors: errors, Order: order,
		Deferred: len(d.Unrelated) > 0, OnlyKeys: d.OnlyKeys && len(d.Unrelated)+len(order.First)+len(first) == 0,
	}, nil
}

// Basis says how much of the configuration the analysis has values for.
func (a Analysis) Basis() plan.Basis { return a.View.Values().Basis }

// Reported returns the blockers that the engine has reported.
func (a Analysis) Reported() []record.Blocker {
	return slices.DeleteFunc(slices.Clone(a.Blockers), func(b record.Blocker) bool { return b.Expected })
}

// WithMoves returns the analysis with the pending moves that take a stage of their own.
func (a Analysis) WithMoves(moves []*plan.Change) Analysis {
	a.Moves = moves
	return a
}

// WithBlockers returns the analysis with other blockers.
func (a Analysis) WithBlockers(blockers []record.Blocker) Analysis {
	a.Blockers = blockers
	return a
}

// After returns the analysis with one more round before all others, for the prerequisites of some blockers.
func (a Analysis) After(first []record.Blocker) Analysis {
	later := slices.Clone(a.Blockers)
	for i := range later {
		later[i].Prerequisites = slices.Clone(later[i].Prerequisites)
		for j := range later[i].Prerequisites {
			later[i].Prerequisites[j].Stage++
		}
	}
	a.Blockers, a.OnlyKeys = slices.Concat(first, later), false
	return a
}

// Probed returns the analysis with the values of a plan that has shown the keys of modules.
func (a Analysis) Probed(values *plan.Plan) Analysis {
	a.View = a.View.WithValues(values)
	return a.Widened(graph.ByReference)
}

// Widened returns the analysis with the prerequisites of a level wider than graph.ByValue.
func (a Analysis) Widened(level graph.Level) Analysis {
	reported := a.Reported()
	for i, b := range reported {
		// A suspected blocker is tried as it is, and what is declared has no references to follow.
		if !b.IsSuspected() && b.Addr.Name != record.RestOfRun {
			reported[i] = a.View.Widen(b, level)
		}
	}
	a.Blockers = a.View.Forecast(reported)
	return a
}

// Advanced returns the analysis as it is expected to stand once the state has the given values.
func (a Analysis) Advanced(values *plan.Plan) Analysis {
	view := a.View.Advanced(values)
	return Analysis{View: view, Blockers: view.Forecast(nil), OnlyKeys: true}
}

// Prerequisites returns the prerequisites that can be planned in a round, or with 0 those of all rounds.
func (a Analysis) Prerequisites(round int) []record.Prerequisite {
	var prerequisites []record.Prerequisite
	for _, b := range a.Blockers {
		for _, s := range b.Prerequisites {
			if round == 0 || s.Stage == round {
				prerequisites = append(prerequisites, s)
			}
		}
	}
	return prerequisites
}

// Known returns every change that is known to be pending: the engine's own, then those predicted for what is blocked.
func (a Analysis) Known() []*plan.Change {
	return slices.DeleteFunc(slices.Concat(a.View.Values().Changes, a.View.Predicted()), func(c *plan.Change) bool { return !c.Pending() })
}

// Rounds returns how many early stages are expected.
func (a Analysis) Rounds() (most int) {
	for _, b := range a.Blockers {
		for i := range b.Prerequisites {
			most = max(most, b.Prerequisites[i].Stage)
		}
	}
	return most
}

// Unexpanded returns the blocks of the prerequisites that are due and whose module keys cannot be told.
func (a Analysis) Unexpanded() []addr.Addr {
	var blocks []addr.Addr
	for _, s := range a.Prerequisites(1) {
		if !s.Addr.Module.Exact() {
			blocks = append(blocks, a.View.Address(graph.NodeOf(s.Addr)))
		}
	}
	return addr.Sorted(blocks)
}

// Wait is a blocker with one of its prerequisites.
type Wait struct{ Blocker, Prerequisite addr.Addr }

// ProvidersFirst returns the providers that have objects in the state and settings
// that are not known. Such a provider may have read its objects from another server,
// so no plan for them can be trusted. endless is the waits that no stage would end.
func ProvidersFirst(view *graph.View, applied func(addr.Addr) bool) (providers []record.Blocker, endless []Wait) {
	for _, b := range view.UnknownProvidersInUse() {
		var due []record.Prerequisite
		for _, s := range b.Prerequisites {
			switch {
			case view.Values().Change(s.Addr) == nil: // another blocker holds it back
			case applied(s.Addr) || view.AlwaysReplaced(s.Addr) != nil:
				endless = append(endless, Wait{b.Addr, s.Addr})
			default:
				s.Stage = 1
				due = append(due, s)
			}
		}
		if len(due) > 0 {
			b.Prerequisites = due
			providers = append(providers, b)
		}
	}
	return providers, endless
}

// SaysTargeted reports whether an apply's diagnostics show that its plan was limited to targets.
func SaysTargeted(diagnostics []diag.Diagnostic) bool {
	return slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool {
		return strings.HasPrefix(d.Summary, "Applied changes may be incomplete")
	})
}

// SaysDrivenByVCS reports whether the engine refused because only a repository may change the workspace.
func SaysDrivenByVCS(diagnostics []diag.Diagnostic) bool {
	return slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool {
		return strings.HasSuffix(d.Summary, "not allowed for workspaces with a VCS connection")
	})
}
