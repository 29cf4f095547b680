package schedule

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// A targeted apply stores each output whose resources are all targets, even if a filter hides some of their
// instances. OpenTofu 1.11 and Terraform 1.5 do so if only one of them is, although their plan does not show it.
// Whoever reads the state then takes a partial list for the whole.

// outputsWhole adds the instances that a filter hides from an output, where no overlay can hold the output back.
var outputsWhole = rule{require: func(s stage, _, _ []*plan.Change) (targets []record.Target) {
	if s.noOverlay() == "" || s.round > 1 {
		return nil
	}
	leftOut := s.leftOut()
	for _, read := range s.outputReads(false) {
		for _, c := range leftOut(read) {
			if c.Pending() && !s.isBlocked(nodeOf(c)) {
				targets = append(targets, forSafety(c.Addr, "an output reads it"))
			}
		}
	}
	return targets
}}

// partialOutputs returns the outputs that the stage would store with a part missing.
func (s stage) partialOutputs() (outputs []graph.Node) {
	leftOut := s.leftOut()
	for _, read := range s.outputReads(s.StoresMixedOutputs) {
		// An instance that has been planned is whole, even if another of its block is blocked.
		isBlocked := s.isBlocked(read.To) && len(s.changesOf(read.To)) == 0
		if isBlocked || len(leftOut(read)) > 0 {
			outputs = append(outputs, read.Output)
		}
	}
	return slices.Compact(outputs)
}

// outputReads returns the references of the outputs whose resources are all in the stage, or with mixed any of them.
func (s stage) outputReads(mixed bool) []graph.OutputRead {
	evaluated := s.evaluated()
	return s.View.OutputReads(func(resources []graph.Node) bool {
		inStage := len(list.Filter(resources, func(n graph.Node) bool { return evaluated[n] }))
		return inStage == len(resources) || mixed && inStage > 0
	})
}

// leftOut returns a look-up for the changes and the put-off reads that a reference needs, and the stage does not make.
func (s stage) leftOut() func(graph.OutputRead) []*plan.Change {
	applies, lookups := s.applying(), s.View.LookupsOf(s.addrs())
	ofBlock := map[graph.Node][]*plan.Change{}
	for _, c := range slices.Concat(s.values().Changes, s.blocked) {
		isPutOff := c.Actions.Read() && !slices.Contains(lookups, nodeOf(c))
		if isPutOff || c.Pending() && !c.IsLeftOver() && !applies(c.Addr) {
			ofBlock[nodeOf(c)] = append(ofBlock[nodeOf(c)], c)
		}
	}
	return func(read graph.OutputRead) []*plan.Change {
		return list.Filter(ofBlock[read.To], func(c *plan.Change) bool {
			return read.Key == addr.NoKey || read.Key == addr.AnyKey || read.Key == c.Addr.Key
		})
	}
}
