package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/internal/preview"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// attempt is one plan to make, and what to make of it. An error from judge ends the run.
type attempt interface {
	request() runner.PlanRequest
	judge(context.Context, scene, *runner.Plan) (result, error)
}

type resultKind uint8

const (
	stageFound  resultKind = iota
	nothingToDo            // no stage is left
	anotherPlan            // next has to be tried
	mismatch               // a stage's plan disagrees with the full one
	outdated               // the files or the state have changed
)

type result struct {
	kind     resultKind
	progress progress.Progress

	step    step.Step
	planned *runner.Plan
	preview *preview.Preview // if the full plan is not the last stage
	full    *runner.Plan     // set when the preview has just been built from it
	view    *graph.View      // of a full plan that works, if one was needed
	next    attempt
	refusal error // of a mismatch
}

func (r result) afterEdits(files []string) result {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		r.step = r.step.WithWarnings(record.Warning{Kind: record.ChangedFile, File: file})
	}
	return r
}

// scene is what an attempt is judged by. It is a value, and makes no plan.
type scene struct {
	Settings
	engine   Reader
	listener Listener
	graph    *graph.Graph
	noJSON   *plan.NoJSON
	progress progress.Progress
}

func (s scene) try(next attempt) (result, error) {
	return result{kind: anotherPlan, progress: s.progress, next: next}, nil
}

func (s scene) facts(values *plan.Plan) graph.Facts {
	return graph.Facts{Values: values.Replacing(s.progress.Replacements().Due()), Targets: s.Mode.Targets, Excludes: s.Mode.Excludes}
}

// completed returns a stage with its values, if something needs them.
func (s scene) completed(ctx context.Context, found step.Step) (step.Step, error) {
	values := found.Values
	if values == nil && (!found.Plan.HasChanges || !s.NeedsValues(found, s.progress) && !s.progress.MayOverreach(found)) {
		return found, nil
	}
	if values == nil {
		var err error
		if values, err = s.engine.Values(ctx, found.Plan); err != nil {
			return found, err
		}
	}
	schemas := sync.OnceValues(func() (*plan.Schemas, error) { return s.engine.Schemas(ctx) })
	found.StoresAsPlanned = func(a addr.Addr) bool {
		resourceType, _, _ := strings.Cut(a.Name, ".")
		known, err := schemas()
		var legacy bool
		if err == nil {
			legacy, err = known.IsLegacy(resourceType)
		}
		if err != nil {
			s.listener.Warning(fmt.Sprintf("%s is not as it was applied, which counts as someone else's change: %s", a, err))
		}
		return !legacy
	}
	return found.WithValues(values, s.setsIn(schemas, values)), nil
}

// setsIn tells the sets of a plan from its lists. It asks for the providers' schemas only once that matters.
func (s scene) setsIn(schemas func() (*plan.Schemas, error), values *plan.Plan) func(addr.Addr, []string) bool {
	view := sync.OnceValue(func() *graph.View { return s.graph.View(s.facts(values)) })
	return func(a addr.Addr, path []string) bool {
		resourceType, _, _ := strings.Cut(a.Name, ".")
		var ty cty.Type
		known, err := schemas()
		if err == nil {
			ty, err = known.TypeAt(resourceType, path)
		}
		if err != nil {
			s.listener.Warning(wording.OrderUntold(a, err))
			return false
		}
		return ty.IsSetType() || ty == cty.DynamicPseudoType && view().GivesSet(a, path)
	}
}

// barePlan is a full plan that is not looked into.
type barePlan struct{ speculative bool }

func (a barePlan) request() runner.PlanRequest { return runner.PlanRequest{Speculative: a.speculative} }

func (barePlan) judge(_ context.Context, s scene, planned *runner.Plan) (result, error) {
	return result{progress: s.progress, planned: planned}, nil
}
