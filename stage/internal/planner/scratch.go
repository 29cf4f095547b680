package planner

import (
	"context"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/prover"
	"tfstage/stage/internal/schedule"
)

// Depth is how far a look at a first apply goes.
type Depth uint8

// The depths.
const (
	FindsBlockers Depth = iota
	ProvesEdits         // if there is a blocker
	FindsMoves          // also with none, for an edit that was made in another workspace
)

// ExplainFromScratch is Explain for a first apply, whatever the state holds. It plans only copies.
func (p *Planner) ExplainFromScratch(ctx context.Context, soFar progress.Progress, depth Depth) (record.Explanation, error) {
	var explanation record.Explanation
	p.listener.Working(1, false)
	scratch, err := p.planFromScratch(ctx)
	if err != nil {
		return explanation, err
	}
	f := findings{known: schedule.Know(scratch, soFar), settings: p.Settings.Settings}
	if f.needs, err = schedule.Unblocking(f.known, p.Order); err != nil {
		return explanation, err
	}
	// An order that the user has declared is nothing to fix.
	if f = f.withFilesFirst(); len(f.needs) > 0 && (depth == FindsBlockers || len(scratch.Blockers) > 0) {
		expected, refusal := f.solve(schedule.Lessons{})
		explanation = explanationOf(expected, schedule.Evidence{}, refusal)
		explanation.Blockers = expected.AllBlockers()
		addAdvice(expected.View, explanation.Blockers)
	}
	if depth == FindsBlockers || depth == ProvesEdits && len(scratch.Blockers) == 0 {
		return explanation, scratch.View.Err()
	}
	proof, err := prover.Prove(ctx, p.planCopy, scratch)
	if err != nil {
		return explanation, err
	}
	fixes, err := proof.Fixes(p.engine.Folder().Root)
	if err == nil && fixes.Rekeys {
		fixes.Workspaces, err = p.engine.Workspaces(ctx)
	}
	fixes.Left = prover.Blockers(proof.Left)
	addAdvice(proof.Left.View, fixes.Left)
	addProof(proof, fixes.Left)
	addProof(proof, explanation.Blockers)
	explanation.Fixes = &fixes
	return explanation, err
}

func (p *Planner) planFromScratch(ctx context.Context) (blocker.Diagnosis, error) {
	if _, err := p.checkInputs(); err != nil {
		return blocker.Diagnosis{}, err
	} else if err := p.open(); err != nil {
		return blocker.Diagnosis{}, err
	}
	values, errs, err := p.planCopy(ctx, inputs.Copy{Start: inputs.FromScratch})
	switch {
	case err != nil:
		return blocker.Diagnosis{}, err
	case values == nil && blocker.Classify(errs, blocker.Plan) == blocker.StageFirst:
		return blocker.Diagnosis{}, stop.Refusef("this engine has saved no plan from scratch, whose values are needed; " +
			"Terraform does from 1.5 on").With(errs)
	case values == nil:
		return blocker.Diagnosis{}, blocker.PlanFailed(errs)
	}
	facts := graph.Facts{Values: values.As(plan.FullPlan), Targets: p.Mode.Targets, Excludes: p.Mode.Excludes}
	return blocker.Diagnose(p.graph, errs, facts), nil
}

// planCopy is prover.Plans. It asks for missing variables.
func (p *Planner) planCopy(ctx context.Context, changed inputs.Copy) (*plan.Plan, []diag.Diagnostic, error) {
	tried, err := p.engine.Try(ctx, changed, nil, nil)
	if interrupt := context.Cause(ctx); interrupt != nil {
		return nil, nil, interrupt
	} else if err != nil {
		return nil, nil, err
	}
	switch answered, err := p.askFor(ctx, runner.MissingVariables(tried.Errors)); {
	case err != nil:
		return nil, nil, err
	case answered:
		return p.planCopy(ctx, changed)
	case tried.JSON == nil:
		return nil, tried.Errors, nil
	}
	values, err := plan.Decode(tried.JSON)
	return values, tried.Errors, err
}

// addProof leaves blockers with no edit but those that the engine has proved.
func addProof(proof prover.Proof, blockers []record.Blocker) {
	removed := map[graph.Node]bool{}
	for _, b := range proof.Removed {
		removed[graph.NodeOf(b.Block)] = true
	}
	for i, b := range blockers {
		blockers[i].Proved, blockers[i].Unproved = removed[graph.NodeOf(b.Block)], proof.Unproved[graph.NodeOf(b.Block)]
		for j := range b.Prerequisites {
			b.Prerequisites[j].Advice = b.Prerequisites[j].Advice.WithoutRewrite()
		}
	}
}

// Write makes the edits, unless a file is no longer the one that they were proved with.
func (p *Planner) Write(edits []record.FileEdit) error {
	p.Interactive = true // so that the files are returned
	if changed, err := p.checkInputs(); err != nil {
		return err
	} else if len(changed) > 0 {
		return stop.Refusef("nothing was written, since %s has changed meanwhile; run again", strings.Join(changed, ", "))
	}
	return prover.Write(p.engine.Folder().Root, edits, p.graph.Own)
}
