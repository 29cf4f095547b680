package route

import (
	"tfstage/graph"
	"tfstage/internal/addr"
)

// Strategy says what rides along in an early stage, beside what has to be there.
type Strategy interface {
	riders(*graph.View) []addr.Addr
}

// Minimal applies as little as possible early.
type Minimal struct{}

func (Minimal) riders(*graph.View) []addr.Addr { return nil }

// Eager also creates whatever can be planned.
type Eager struct{}

// maxRiders keeps the command line, and the engine's matching of targets, within reason.
const maxRiders = 1000

func (Eager) riders(view *graph.View) []addr.Addr {
	var riders []addr.Addr
	blocks := map[addr.Addr]bool{}
	for _, a := range candidates(view) {
		if len(blocks) < maxRiders || blocks[a.Block()] {
			blocks[a.Block()] = true
			riders = append(riders, a)
		}
	}
	return riders
}

// candidates returns the instances of every block that only creates, with only such blocks above it.
func candidates(view *graph.View) []addr.Addr {
	var unfit []graph.Node
	for _, c := range view.Values().Changes {
		plainCreation := c.Actions.Create() && runsOnce(view, c.Addr)
		if c.Importing || c.Pending() && !plainCreation {
			unfit = append(unfit, graph.NodeOf(c.Addr))
		}
	}
	belowUnfit := view.Below(unfit)
	var fit []addr.Addr
	for _, c := range view.Values().Pending() {
		if !belowUnfit(graph.NodeOf(c.Addr)) && !view.Behind(c.Addr) {
			fit = append(fit, c.Addr)
		}
	}
	return fit
}
