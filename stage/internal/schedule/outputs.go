package schedule

import (
	"iter"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A targeted apply stores each output whose resources are all targets, even if a filter hides some of their
// instances. Whoever reads the state then takes a partial list for the whole.

// outputsWhole adds the instances that such an output reads, where no overlay can hold the output back.
var outputsWhole = rule{require: func(s stage, _, _ []*plan.Change) (targets []record.Target) {
	if s.noOverlay() == "" || s.round > 1 {
		return nil
	}
	for _, c := range s.unreadByOutputs() {
		if !s.isBlocked(nodeOf(c)) {
			targets = append(targets, forSafety(c.Addr, "an output reads it"))
		}
	}
	return targets
}}

// partialOutputs returns the outputs that the stage would store with a part missing.
func (s stage) partialOutputs(emptied []graph.Node) (outputs []graph.Node) {
	for output := range s.unreadByOutputs() {
		outputs = append(outputs, output)
	}
	if len(emptied) > 0 {
		needsEmptied := s.View.DependingOn(emptied)
		for _, read := range s.View.OutputReads(s.evaluated()) {
			if needsEmptied(read.Output) {
				outputs = append(outputs, read.Output)
			}
		}
	}
	return slices.Compact(outputs)
}

// unreadByOutputs yields each output that the stage works out, with each change that it reads and the stage leaves out.
func (s stage) unreadByOutputs() iter.Seq2[graph.Node, *plan.Change] {
	evaluated, applies := s.evaluated(), s.applying()
	leftOut := map[graph.Node][]*plan.Change{}
	for _, c := range s.changes {
		if evaluated[nodeOf(c)] && !c.IsLeftOver() && !applies(c.Addr) {
			leftOut[nodeOf(c)] = append(leftOut[nodeOf(c)], c)
		}
	}
	return func(yield func(graph.Node, *plan.Change) bool) {
		if len(leftOut) == 0 {
			return
		}
		for _, read := range s.View.OutputReads(evaluated) {
			for _, c := range leftOut[read.To] {
				anyKey := read.Key == addr.NoKey || read.Key == addr.AnyKey
				if (anyKey || read.Key == c.Addr.Key) && !yield(read.Output, c) {
					return
				}
			}
		}
	}
}
