package graph

import (
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// These name the shared types in the signatures of graph, runner, stage and state.
type (
	// Addr is a module instance, a block in it, or one instance of that block. UnmarshalText reads one.
	Addr = addr.Addr
	// Module is a module instance.
	Module = addr.Module
	// Step is one call on the way to a module instance.
	Step = addr.Step
	// Key tells the instances of one block apart.
	Key = addr.Key
	// Values is a plan's changes with the state that it starts from.
	Values = plan.Plan
	// Change is what a plan does to one instance.
	Change = plan.Change
	// Object is an instance in a state.
	Object = plan.Object
)
