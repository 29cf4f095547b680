package graph

import (
	"cmp"

	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/fill"
)

// TrialCopy is a configuration with its blocked keys filled in.
type TrialCopy = fill.Copy

// Copy returns the configuration with its blocked keys filled in, for a trial plan.
// blocked is the blocks whose keys the engine did not know in an earlier copy.
func (v *View) Copy(blocked map[Node]bool) (filled *TrialCopy, err error) {
	inputs := v.ev.Inputs
	inputs.Trial = &eval.Trial{Blocked: blocked}
	trial := &View{Graph: v.Graph, ev: eval.New(v.deps, inputs)}
	trial.ask(func() { filled, err = fill.New(v.deps, trial.ev, v.blocked) })
	return filled, cmp.Or(trial.degraded, err, v.Err())
}
