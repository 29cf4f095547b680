// Package prover finds edits that remove the blockers of a first apply, and has the engine prove each:
// a plan from scratch lacks the blocker, and a plan of the real state has nothing new but moves.
package prover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/trial"
)

// Plans has the engine plan a copy. The values are nil if it saved no plan.
type Plans func(context.Context, inputs.Copy) (*plan.Plan, []diag.Diagnostic, error)

// draft is the configuration with some edits, and what the engine has made of it.
type draft struct {
	graph   *graph.Graph
	files   map[string][]byte
	moves   []graph.Move
	rekeyed []string // the files in which keys have changed

	scratch, real blocker.Diagnosis
}

// Proof is all that has been proved.
type Proof struct {
	Removed []record.Blocker
	// Unproved says for a blocker that is left why its best edit did not hold.
	Unproved map[graph.Node]string
	// Left is the plan from scratch with the edits.
	Left blocker.Diagnosis

	draft draft
}

// prover works on one configuration.
type prover struct {
	plans  Plans
	before blocker.Diagnosis // the plan of the real state with no edit but the moves that it lacked
	budget int               // of plans from scratch, for the blocker at hand
}

const plansPerBlocker = 12

// disproof is why an edit does not hold. Any other error ends the work.
type disproof string

func (d disproof) Error() string { return string(d) }

// Prove returns the edits that hold. scratch is the plan from scratch with none.
func Prove(ctx context.Context, plans Plans, scratch blocker.Diagnosis) (Proof, error) {
	p, d := &prover{plans: plans}, draft{graph: scratch.View.Graph, scratch: scratch}
	proof := Proof{Unproved: map[graph.Node]string{}}
	var err error
	if d.real, err = p.plan(ctx, d, inputs.FromState); errors.As(err, new(disproof)) || len(d.real.Unrelated) > 0 {
		return proof, stop.Failf("the plan of the real state fails, so no edit can be proved; " +
			"fix the cause above and run again").With(d.real.Errors)
	} else if err != nil {
		return proof, err
	}
	if moves := d.real.View.MisledMoves(); len(moves) > 0 {
		return proof, misled(moves)
	}
	if d, err = p.withTwinsMoved(ctx, d); err != nil {
		return proof, err
	}
	p.before = d.real
	untried := func(b record.Blocker) bool {
		_, tried := proof.Unproved[graph.NodeOf(b.Block)]
		return !tried
	}
	for todo := Blockers(d.scratch); len(todo) > 0; todo = list.Filter(Blockers(d.scratch), untried) {
		p.budget = plansPerBlocker
		next, err := p.clearing(ctx, d, graph.NodeOf(todo[0].Block))
		if why, disproved := errors.AsType[disproof](err); disproved {
			proof.Unproved[graph.NodeOf(todo[0].Block)] = string(why)
		} else if err != nil {
			return proof, err
		} else {
			d = next
		}
	}
	left := list.Set(list.Map(Blockers(d.scratch), nodeOf))
	proof.Removed = list.Filter(Blockers(scratch), func(b record.Blocker) bool { return !left[nodeOf(b)] })
	proof.Left, proof.draft = d.scratch, d
	return proof, d.graph.Err()
}

// misled asks for moves by hand, since the engine takes only one moved block from each address.
func misled(moves []graph.Move) error {
	lines := list.Map(moves, func(m graph.Move) string { return fmt.Sprintf("\n  %s to %s", m.From, m.To) })
	return stop.Failf("moved blocks that were written for another state would give objects here the wrong keys. "+
		"Before any apply, move these with \"tfstage state mv\", and run again:%s", strings.Join(lines, ""))
}

// Blockers returns those that the engine has reported, and then those behind them.
func Blockers(scratch blocker.Diagnosis) []record.Blocker {
	hidden := list.Filter(scratch.View.Hidden(scratch.Blockers), func(b record.Blocker) bool {
		return b.Flaw != nil || len(b.Prerequisites) > 0
	})
	return slices.Concat(scratch.Blockers, hidden)
}

func nodeOf(b record.Blocker) graph.Node { return graph.NodeOf(b.Block) }

// clearing makes one edit after another until a block waits for nothing, and then proves them together.
// If none holds, the error is a disproof of the first that was tried, and empty if there was none.
func (p *prover) clearing(ctx context.Context, d draft, n graph.Node) (draft, error) {
	blockers := list.Filter(Blockers(d.scratch), func(b record.Blocker) bool { return nodeOf(b) == n })
	if len(blockers) == 0 {
		return p.proved(ctx, d, n)
	} else if len(blockers[0].Prerequisites) == 0 {
		return d, disproof("")
	}
	var first disproof
	for edit := range d.scratch.View.Edits(blockers[0], blockers[0].Prerequisites[0], d.real.View.Values()) {
		if p.budget--; p.budget < 0 {
			break
		}
		next, err := p.edited(ctx, d, edit)
		if err == nil {
			next, err = p.clearing(ctx, next, n)
		}
		why, disproved := errors.AsType[disproof](err)
		if !disproved {
			return next, err
		} else if first == "" {
			first = why
		}
	}
	return d, first
}

// edited returns a draft with one more edit, unless the plan from scratch is then worse in any way.
func (p *prover) edited(ctx context.Context, d draft, edit graph.Edit) (next draft, err error) {
	next = d.withMoves(edit.Moves)
	maps.Copy(next.files, edit.Files)
	if next.graph = d.graph.WithSources(next.files); edit.Rekeys {
		next.rekeyed = slices.AppendSeq(slices.Clip(d.rekeyed), maps.Keys(edit.Files))
	}
	if next.scratch, err = p.plan(ctx, next, inputs.FromScratch); err != nil {
		return next, err
	}
	for _, failure := range next.scratch.Unrelated {
		same := func(old diag.Diagnostic) bool {
			return old.Summary == failure.Summary && old.Context == failure.Context
		}
		if !slices.ContainsFunc(d.scratch.Unrelated, same) {
			return next, disproof("from scratch " + trial.FailureReason(failure))
		}
	}
	for _, b := range next.scratch.Blockers {
		if !d.scratch.View.Blocked(b.Block) {
			return next, disproof(fmt.Sprintf("it would block %s", b.Addr))
		}
	}
	// A plan from scratch still finds the objects of the real stack, so that such a read works there proves nothing.
	earlier := list.Set(d.scratch.View.EarlyLookups())
	for _, read := range next.scratch.View.EarlyLookups() {
		if !earlier[read] {
			return next, disproof(fmt.Sprintf("%s would be read before what it depends on exists", read.Addr()))
		}
	}
	return next, nil
}

// proved returns a draft in which a block waits for nothing, with its plan of the real state.
func (p *prover) proved(ctx context.Context, d draft, n graph.Node) (_ draft, err error) {
	if d.scratch.View.Blocked(n.Addr()) && len(d.scratch.View.Values().ChangesOf(n.Path, n.Name)) == 0 {
		if err := p.planBehindBlockers(ctx, d, n); err != nil {
			return d, err
		}
	}
	if d.real, err = p.plan(ctx, d, inputs.FromState); err != nil {
		return d, err
	}
	return d, nothingNew(p.before, d.real, d.graph.DependingOn([]graph.Node{n}))
}

// planBehindBlockers has the engine reach a block that other blockers hide, in a copy that has their keys filled in.
func (p *prover) planBehindBlockers(ctx context.Context, d draft, n graph.Node) error {
	unreached := disproof(fmt.Sprintf("the engine cannot reach %s until what it depends on can be planned", n.Addr()))
	filled, err := d.scratch.View.Copy(nil, nil)
	if err != nil || len(filled.Files) == 0 || filled.Fills(n) {
		return unreached
	}
	whole := inputs.Copy{Files: maps.Clone(d.files), Variables: filled.Variables, Start: inputs.FromScratch}
	maps.Copy(whole.Files, filled.Files)
	_, errs, err := p.plans(ctx, whole)
	if err == nil && len(slices.DeleteFunc(errs, filled.Guards)) > 0 {
		return unreached
	}
	return err
}

// withTwinsMoved adds the moves that this state lacks for an edit of keys which was made in another.
// One level of them can show the next.
func (p *prover) withTwinsMoved(ctx context.Context, d draft) (draft, error) {
	for moves := d.real.View.MovesToTwins(); len(moves) > 0; moves = d.real.View.MovesToTwins() {
		next := d.withMoves(moves)
		var err error
		if next.real, err = p.plan(ctx, next, inputs.FromState); errors.As(err, new(disproof)) {
			break
		} else if err != nil {
			return d, err
		}
		before, after := destroyedIn(d.real), destroyedIn(next.real)
		isNew := func(a addr.Addr) bool { return !slices.Contains(before, a) }
		if len(next.real.Unrelated) > 0 || len(after) == len(before) || slices.ContainsFunc(after, isNew) {
			break
		}
		d = next
	}
	return d, nil
}

// destroyedIn returns what a plan deletes or replaces, by the addresses that the state has.
func destroyedIn(planned blocker.Diagnosis) []addr.Addr {
	destroys := func(c *plan.Change) bool { return c.Destroys() && !c.IsLeftOver() }
	return list.Map(list.Filter(planned.View.Values().Pending(), destroys), func(c *plan.Change) addr.Addr {
		return origin(c).Addr
	})
}

// plan returns a disproof if the engine saves no plan, as when it finds the configuration invalid.
func (p *prover) plan(ctx context.Context, d draft, start inputs.Start) (blocker.Diagnosis, error) {
	values, errs, err := p.plans(ctx, inputs.Copy{Files: d.files, Start: start})
	if err != nil {
		return blocker.Diagnosis{}, err
	} else if values == nil {
		return blocker.Diagnosis{Errors: errs}, disproof(trial.FailureReason(append(errs, diag.Diagnostic{Unsure: true})[0]))
	}
	return blocker.Diagnose(d.graph, errs, graph.Facts{Values: values.As(plan.FullPlan)}), nil
}
