package safety

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/wording"
)

// With create_before_destroy, one apply deletes an old object only when its users have moved on.
// If one of them is blocked, the object has to outlive the stage that replaces it.

// Unkeepable is the blocks whose old objects have to go in their own stage all the same.
type Unkeepable map[graph.Node]bool

// Helped returns the selection with a helper for each block that needs one. known is the changes still to come.
func Helped(s route.Selection, known []*plan.Change, unkeepable Unkeepable) route.Selection {
	if !s.MayUseCopy() {
		return s
	}
	help, dependents := map[graph.Node]route.Help{}, storedDependents(s.View, known)
	for _, c := range losingCreateFirst(s.View, known, s.Blocked) {
		help[graph.NodeOf(c.Addr)] = route.CreateFirst
	}
	type kind struct {
		block    graph.Node
		replaces bool
	}
	asked := map[kind]bool{}
	for _, c := range known {
		n := graph.NodeOf(c.Addr)
		if !c.Destroys() || asked[kind{n, c.Replaces()}] || s.Blocked(n) || unkeepable[n] {
			continue
		}
		asked[kind{n, c.Replaces()}] = true
		isBlocked := func(d *plan.Change) bool { return s.Blocked(graph.NodeOf(d.Addr)) }
		if goesLast(s.View, c) && !hasToBeTarget(s, n) && (slices.ContainsFunc(s.View.Dependents(n), s.Blocked) || slices.ContainsFunc(dependents(c), isBlocked)) {
			help[n] = route.KeepOld
		}
	}
	maps.DeleteFunc(help, func(n graph.Node, _ route.Help) bool { return !s.View.TakesHelper(n) })
	return s.Helping(help)
}

// MovesInTheWay returns the pending moves of the blocks that could keep their old objects if those were made first.
func MovesInTheWay(s route.Selection, known []*plan.Change) []*plan.Change {
	moving := slices.DeleteFunc(slices.Clone(known), func(c *plan.Change) bool { return !c.Moves() || !c.Replaces() })
	if len(moving) == 0 {
		return nil
	}
	s.AfterMoves = true
	s = Helped(s, known, nil)
	return slices.DeleteFunc(moving, func(c *plan.Change) bool { return !s.Keeps(c.Addr) })
}

// goesLast reports whether one apply would delete the old object of c after it has changed all that uses it.
func goesLast(view *graph.View, c *plan.Change) bool {
	if c.Replaces() {
		return createsFirst(view, c)
	}
	return c.Deposed || hasCreateFirst(view, graph.NodeOf(c.Addr))
}

// hasToBeTarget reports whether a block cannot be left to a helper. The engine would drop its
// actions or refuse its move, or the helper would give it a create_before_destroy that it does not have.
func hasToBeTarget(s route.Selection, n graph.Node) bool {
	return s.View.Lifecycle(n).HasActions || slices.ContainsFunc(s.View.Values().ChangesOf(n.Path, n.Name), func(c *plan.Change) bool {
		return c.Moves() && !s.AfterMoves || c.Actions.DestroyBeforeCreate()
	})
}

// With returns u and the blocks whose old objects would keep some stages from getting anywhere, and whether that is more.
func (u Unkeepable) With(a blocker.Analysis, stages []route.Selection, known []*plan.Change) (Unkeepable, bool) {
	kept := slices.DeleteFunc(slices.Clone(known), func(c *plan.Change) bool {
		return !slices.ContainsFunc(stages, func(s route.Selection) bool { return s.Keeps(c.Addr) && s.Brings(c.Addr) })
	})
	if len(kept) == 0 {
		return u, false
	}
	inTheWay := inTheWayOf(a, stages, kept)
	dependents := storedDependents(a.View, known)
	listed := map[*plan.Change]bool{}
	for _, s := range stages {
		for _, c := range s.Expected(known) {
			earlier := listed[c]
			if listed[c] = true; earlier || !c.Destroys() || s.Keeps(c.Addr) {
				continue
			}
			// An object goes only after those that depend on it.
			for _, d := range dependents(c) {
				inTheWay[graph.NodeOf(d.Addr)] = inTheWay[graph.NodeOf(d.Addr)] || d.Destroys()
			}
		}
	}
	for _, n := range losingTheirPlace(a.View, kept, known) {
		inTheWay[n] = true
	}
	more := Unkeepable{}
	maps.Copy(more, u)
	for _, c := range kept {
		if n := graph.NodeOf(c.Addr); inTheWay[n] {
			more[n] = true
		}
	}
	return more, len(more) > len(u)
}

// losingTheirPlace returns the blocks of kept changes whose old objects use something that goes, and that the new
// ones do not use. The engine orders a deposed object by the dependencies of the new one, so that might go first.
func losingTheirPlace(view *graph.View, kept, known []*plan.Change) (blocks []graph.Node) {
	going := map[string]graph.Node{}
	for _, c := range known {
		if c.Destroys() {
			going[c.Addr.Block().Unkeyed().String()] = graph.NodeOf(c.Addr)
		}
	}
	for _, c := range kept {
		n, old := graph.NodeOf(c.Addr), view.Values().Object(c.Addr)
		if c.Replaces() && old != nil && slices.ContainsFunc(old.DependsOn, func(block string) bool {
			used, goes := going[block]
			return goes && !view.DependingOn([]graph.Node{used})(n)
		}) {
			blocks = append(blocks, n)
		}
	}
	return blocks
}

// inTheWayOf returns the blocks of kept changes that would leave the next plan blocked again. A deposed object puts off
// no data source. An instance that is yet to be deleted does, and so does a helper in a module that the data source depends on.
func inTheWayOf(a blocker.Analysis, stages []route.Selection, kept []*plan.Change) map[graph.Node]bool {
	var readers, deletions []graph.Node
	for _, s := range stages {
		readers = slices.AppendSeq(readers, maps.Keys(s.Targeted()))
	}
	for _, b := range a.View.Unabridged(a.Blockers) {
		for _, prerequisite := range b.Prerequisites {
			if c := a.View.Values().Change(prerequisite.Addr); c != nil && (!c.Pending() || c.Removes()) {
				deletions = append(deletions, graph.NodeOf(c.Addr))
			}
			for _, hop := range prerequisite.Path {
				var data addr.Addr
				if hop.Kind == record.DataSource && data.UnmarshalText([]byte(hop.Name)) == nil {
					readers = append(readers, graph.NodeOf(data))
				}
			}
		}
	}
	deferring, blocks := a.View.DeferringReads(readers), map[graph.Node]bool{}
	for _, c := range kept {
		n, module := graph.NodeOf(c.Addr), graph.NodeOf(addr.Addr{Module: c.Addr.Module})
		blocks[n] = blocks[n] || c.Removes() && !c.Deposed && deferring[n] || !c.Removes() && deferring[module]
	}
	for _, n := range deletions {
		blocks[n] = true
	}
	return blocks
}

// Targets returns the changes of those blocks that a stage brings along. Only as targets do they lose their old objects.
func (u Unkeepable) Targets(s route.Selection, known []*plan.Change) (targets []record.Target) {
	for _, c := range known {
		if u[graph.NodeOf(c.Addr)] && c.Destroys() && s.Brings(c.Addr) && !s.Names(c.Addr) {
			targets = append(targets, route.ForSafety(c.Addr, "its old object has to go before the rest can be planned"))
		}
	}
	return targets
}

// SameAsFull refuses the plan of a copy if it has more than the full plan, other than helpers and the deletions
// that it is for, or another value. That may have come from the copy's own folder.
func SameAsFull(s route.Selection, stage *plan.Plan) error {
	for _, c := range stage.Pending() {
		full := s.View.Values().Change(c.Addr)
		switch {
		case c.IsLeftOver() || c.Removes() && (full != nil || s.DeletesBlocked(c.Addr)):
		case full == nil || !c.SameValues(full):
			return wording.DiffersInCopy(c.Addr)
		}
	}
	return nil
}
