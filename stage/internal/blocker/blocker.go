// Package blocker tells which engine errors another stage can cure, and how.
// Each kind of failure is one file that implements kind.
package blocker

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Remedy is what to do about a set of errors.
type Remedy uint8

// The remedies.
const (
	Refuse      Remedy = iota // no stage can help
	StageFirst                // apply what the blockers wait for first
	SkipRefresh               // plan the destroy without its refresh pass
	PlanAgain                 // the apply got part of the way; a new plan gets further
	CarryOn                   // the apply did its work; the next stage repairs the rest
)

// Phase is the engine command that failed.
type Phase uint8

// The phases.
const (
	Plan Phase = iota
	DestroyPlan
	Apply
	EarlyApply
	DestroyApply
)

// failure is an error with the blocks that it can be about.
type failure struct {
	diag.Diagnostic
	resource addr.Addr // zero unless the error names one
	nodes    []graph.Node
}

func (f failure) place() record.Place { return record.Place{File: f.File, Line: f.Line} }

func (f failure) mentions(argument string) bool { return f.Says(`"`+argument+`"`, " "+argument+" ") }

// kind is one way for a plan or an apply to fail.
type kind interface {
	// remedy says, from the words alone, what would cure the error in that phase.
	remedy(diag.Diagnostic, Phase) Remedy
	// trace returns the blockers behind an error whose remedy is StageFirst.
	// With none, the error is not of this kind after all.
	trace(failure, *graph.View) []record.Blocker
}

// kinds is tried in order: those that go by exact words come first.
var kinds = []kind{
	unknownImport{}, unknownKeys{}, unknownProviderKey{}, unknownLifecycle{}, missingFile{},
	invalidPlan{}, unknownProvider{}, missingDefinition{}, rejectedDynamic{}, providerFile{}, earlyRead{}, staleValue{},
	deletionCycle{}, failedRefresh{}, inconsistentPlan{}, deferredRead{}, earlyOutput{},
}

// wordsOnly is embedded by the kinds that need no trace.
type wordsOnly struct{}

func (wordsOnly) trace(failure, *graph.View) []record.Blocker { return nil }

// whenPlanning returns the remedy of a kind that blocks plans, if it matches.
func whenPlanning(matches bool, phase Phase) Remedy {
	switch {
	case matches && phase == Plan:
		return StageFirst
	case matches && phase == DestroyPlan:
		return SkipRefresh
	}
	return Refuse
}

// Classify returns the remedy that the words of all errors allow, or Refuse.
// For a plan it is a first sieve, which Diagnose confirms.
func Classify(errors []diag.Diagnostic, phase Phase) Remedy {
	common := Refuse
	for _, d := range errors {
		i := slices.IndexFunc(kinds, func(k kind) bool { return k.remedy(d, phase) != Refuse })
		if i < 0 {
			return Refuse
		}
		// Planning again also cures what carrying on would.
		if remedy := kinds[i].remedy(d, phase); common != PlanAgain {
			common = remedy
		}
	}
	return common
}

// Diagnosis is the errors of a failed plan, understood.
type Diagnosis struct {
	View      *graph.View
	Blockers  []record.Blocker
	Unrelated []diag.Diagnostic // errors that no stage can cure
	OnlyKeys  bool              // every error is an unknown count, for_each or enabled
}

// Diagnose finds the blockers behind a failed plan's errors.
func Diagnose(g *graph.Graph, errors []diag.Diagnostic, facts graph.Facts) Diagnosis {
	if facts.Values == nil {
		facts.Values = plan.New(nil, nil)
	}
	var failures []failure
	seen := map[diag.Diagnostic]bool{}
	for _, d := range errors {
		// Each module instance repeats the same error.
		key := d
		key.Raw = ""
		if seen[key] {
			continue
		}
		seen[key] = true
		f := failure{Diagnostic: d}
		if subject, _, ok := invalidPlanSubject(d); ok {
			d.Address = subject.String()
		}
		if a, err := addr.Parse(d.Address); err == nil {
			f.resource, f.nodes = a, []graph.Node{graph.NodeOf(a)}
			facts.Failed = append(facts.Failed, f.nodes...)
		} else if (unknownLifecycle{}).remedy(d, Plan) != Refuse {
			// The engine plans such a resource all the same, so its plan does not clear it.
			f.nodes = g.Locate(f.place(), d.Context)
			facts.Failed = append(facts.Failed, f.nodes...)
		} else if rejectedEphemeral(d) {
			f.nodes = g.EphemeralsSetting(f.mentions)
			facts.Suspects = append(facts.Suspects, f.nodes...)
		} else {
			f.nodes = g.Locate(f.place(), d.Context)
			facts.Suspects = append(facts.Suspects, f.nodes...)
		}
		failures = append(failures, f)
	}
	result := Diagnosis{View: g.View(facts), OnlyKeys: true}
	for _, f := range failures {
		result.add(f)
	}
	result.Blockers = withoutEchoes(result.Blockers)
	return result
}

// withoutEchoes drops a blocker that could not be traced, if another kind of blocker on its line was.
// After a function has failed, OpenTofu also reports the keys that come from it as unknown.
func withoutEchoes(blockers []record.Blocker) []record.Blocker {
	untraced := func(b record.Blocker) bool {
		return b.Flaw == nil && (len(b.Prerequisites) == 0 || b.Prerequisites[0].ByReference)
	}
	caused := map[record.Place]bool{}
	for _, b := range blockers {
		caused[b.Place] = caused[b.Place] || len(b.Prerequisites) > 0 && !untraced(b) && b.Prerequisites[0].Cause != ""
	}
	return slices.DeleteFunc(blockers, func(b record.Blocker) bool { return untraced(b) && caused[b.Place] })
}

func (d *Diagnosis) add(f failure) {
	for _, k := range kinds {
		if k.remedy(f.Diagnostic, Plan) != StageFirst {
			continue
		}
		if found := k.trace(f, d.View); len(found) > 0 {
			known := map[string]bool{}
			for _, b := range d.Blockers {
				known[b.Addr.String()+" "+b.Argument] = true
			}
			d.Blockers = append(d.Blockers, slices.DeleteFunc(found, func(b record.Blocker) bool { return known[b.Addr.String()+" "+b.Argument] })...)
			d.OnlyKeys = d.OnlyKeys && k == unknownKeys{}
			return
		}
	}
	d.Unrelated = append(d.Unrelated, f.Diagnostic)
}
