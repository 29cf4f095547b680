// Package blocker knows which engine errors another stage can cure, and how.
// Each kind of failure is one row of the table in kinds.go.
package blocker

import (
	"cmp"
	"regexp"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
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
	sure     bool // those blocks have failed; otherwise only one of them may have
}

func failureOf(d diag.Diagnostic, a addr.Addr) failure {
	return failure{Diagnostic: d, resource: a, nodes: []graph.Node{graph.NodeOf(a)}, sure: true}
}

func locate(g *graph.Graph, d diag.Diagnostic) failure {
	f := failure{Diagnostic: d}
	if a, err := addr.Parse(d.Address); err == nil {
		f = failureOf(d, a)
	} else {
		f.nodes = g.Locate(f.place(), d.Context)
	}
	for _, k := range kinds {
		if k.locate != nil && k.matches(d) {
			return k.locate(f, g)
		}
	}
	return f
}

func (f failure) place() record.Place { return record.Place{File: f.File, Line: f.Line} }

func (f failure) mentions(argument string) bool { return f.Says(`"`+argument+`"`, " "+argument+" ") }

// Classify returns the remedy that the words of all errors allow, or Refuse.
// For a plan it is a first sieve, which Diagnose confirms.
func Classify(errors []diag.Diagnostic, phase Phase) Remedy {
	common := Refuse
	for _, d := range errors {
		i := slices.IndexFunc(kinds, func(k kind) bool { return k.remedies[phase] != Refuse && k.matches(d) })
		if i < 0 {
			return Refuse
		}
		// Planning again also cures what carrying on would.
		if common != PlanAgain {
			common = kinds[i].remedies[phase]
		}
	}
	return common
}

// Stageable reports whether, by its words, an error may be one that a stage cures.
func Stageable(d diag.Diagnostic) bool { return Classify([]diag.Diagnostic{d}, Plan) == StageFirst }

// Diagnosis is the errors of a failed plan, understood.
type Diagnosis struct {
	View      *graph.View
	Errors    []diag.Diagnostic
	Blockers  []record.Blocker
	Unrelated []diag.Diagnostic // errors that no stage can cure
}

// Diagnose finds the blockers behind a failed plan's errors.
func Diagnose(g *graph.Graph, errors []diag.Diagnostic, facts graph.Facts) Diagnosis {

	var failures []failure
	// Each module instance repeats the same error.
	withoutText := func(d diag.Diagnostic) diag.Diagnostic {
		d.Raw = ""
		return d
	}
	for _, d := range list.UniqueBy(errors, withoutText) {
		f := locate(g, d)
		if f.sure {
			facts.Failed = append(facts.Failed, f.nodes...)
		} else {
			facts.Suspects = append(facts.Suspects, f.nodes...)
		}
		failures = append(failures, f)
	}
	result := Diagnosis{View: g.View(facts), Errors: errors}
	for _, f := range failures {
		result.add(f)
	}
	result.Blockers = withoutEchoes(result.Blockers)
	if facts.Values.Basis == plan.StateToDestroy {
		result.Blockers, result.Unrelated = append(result.Blockers, refreshBlockers(g, result.Unrelated)...), nil
	}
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
		if len(b.Prerequisites) > 0 && !untraced(b) && b.Prerequisites[0].Cause != "" {
			caused[b.Place] = true
		}
	}
	return slices.DeleteFunc(blockers, func(b record.Blocker) bool { return untraced(b) && caused[b.Place] })
}

func (d *Diagnosis) add(f failure) {
	for _, k := range kinds {
		if k.remedies[Plan] != StageFirst || !k.matches(f.Diagnostic) {
			continue
		}
		if found := k.trace(f, d.View); len(found) > 0 {
			name := func(b record.Blocker) string { return b.Addr.String() + " " + b.Argument }
			known := list.Set(list.Map(d.Blockers, name))
			found = slices.DeleteFunc(found, func(b record.Blocker) bool { return known[name(b)] })
			d.Blockers = append(d.Blockers, found...)
			return
		}
	}
	d.Unrelated = append(d.Unrelated, f.Diagnostic)
}

var expandedResource = regexp.MustCompile(`When expanding the plan for (.+?) to include new values`)

// Subject names what an error is about, in a way that stays the same if it comes again.
func Subject(d diag.Diagnostic) string {
	if match := expandedResource.FindStringSubmatch(d.Detail); match != nil {
		return match[1]
	}
	return cmp.Or(d.Address, d.Place(), d.Summary)
}
