package graph

import (
	"iter"
	"maps"
	"slices"

	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/rewrite"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Edit is a change to the user's own files that may end a blocker's wait. Only the engine can prove that it does.
type Edit struct {
	Files  map[string][]byte // the new content, by the name that a place has
	Moves  []Move            // that keep the objects of the state
	Rekeys bool              // it changes keys, so the objects of any state need moves
}

// Edits yields those that may end the wait of b for one prerequisite, best first.
// v is of a plan from scratch, and state has the objects that are to be kept.
func (v *View) Edits(b record.Blocker, s record.Prerequisite, state *plan.Plan) iter.Seq[Edit] {
	v = new(*v) // so that these do not count against the limit of advice
	v.state = state
	return func(yield func(Edit) bool) {
		for e := range v.edits(b, s, v.isOwn) {
			if !e.isRuledOut() && e.holdsForAnyInput(b) && !yield(e.Edit) {
				return
			}
		}
	}
}

// triedEdit is a candidate with what the evaluator has found of it.
type triedEdit struct {
	Edit
	rewrite.Candidate
	step     int    // of the blocker's path
	edited   []Node // the blocks that stand there
	unmoved  []addr.Addr
	reorders bool
	changes  record.Place // a line whose meaning it changes
	repeats  bool         // two new keys may stand for one old one
}

func (e triedEdit) isRuledOut() bool { return e.repeats || e.changes != (record.Place{}) }

// holdsForAnyInput reports whether an edit is right in other workspaces too.
// A function may do nothing here, and be needed there. Only ids are sure to be distinct and not empty.
func (e triedEdit) holdsForAnyInput(b record.Blocker) bool {
	isNoID := func(s record.Prerequisite) bool { return s.Attribute != "id" && s.Attribute != "arn" }
	onlyIDs := e.OfResources && !slices.ContainsFunc(b.Prerequisites, isNoID)
	return e.Dropped == nil || onlyIDs && !slices.Contains(e.Dropped, "sort")
}

// edits yields those that the evaluator finds to end a wait. Keys by position are the last choice.
func (v *View) edits(b record.Blocker, s record.Prerequisite, editable func(record.Hop) bool) iter.Seq[triedEdit] {
	return func(yield func(triedEdit) bool) {
		block := v.deps.Block(NodeOf(b.Block))
		if block == nil || block.Repetition() == nil || block.Repetition().Name != b.Argument {
			return
		}
		var byPosition []triedEdit
		steps := stepsOf(b, s)
		for _, e := range v.candidates(b, s, editable) {
			switch {
			case !editable(steps[e.step]) || !v.try(&e, b, s):
			case e.Kind != record.KeyByPosition:
				if !yield(e) {
					return
				}
			case !hasName(s.Addr): // where there are names, a new one would shift the positions of the others
				byPosition = append(byPosition, e)
			}
		}
		for _, e := range byPosition {
			if !yield(e) {
				return
			}
		}
	}
}

// candidates returns the edits along a path, with those first that keep the keys.
func (v *View) candidates(b record.Blocker, s record.Prerequisite, editable func(record.Hop) bool) (all []triedEdit) {
	needed := v.deps.Needs(NodeOf(b.Block))
	isOnPath := func(n Node) bool { return n == NodeOf(b.Block) || slices.Contains(needed, n) }
	mustWait := func(read addr.Addr) bool { return !rewrite.MayComeEarly(v.deps, NodeOf(read)) }
	lookups, seen := addr.Strings(list.Filter(s.Reads(), mustWait)), map[record.Place]bool{}
	for i, step := range stepsOf(b, s) {
		if slices.Contains(lookups, step.Name) {
			break // with known arguments it would come too early
		}
		if seen[step.Place] || !editable(step) {
			continue
		}
		seen[step.Place] = true
		edited := v.Locate(step.Place, "")
		var found []rewrite.Candidate
		// Of a module with several calls, it is the one on the path whose arguments count.
		for _, n := range list.UniqueBy(append(list.Filter(edited, isOnPath), edited...), v.deps.Block) {
			for _, argument := range exprsOn(v.deps.Block(n), step.Line) {
				found = append(found, rewrite.Of(v.deps, n, argument)...)
			}
		}
		for _, read := range s.Reads() {
			for _, n := range edited {
				found = append(found, rewrite.ForRead(v.deps, NodeOf(read), n)...)
			}
		}
		for _, c := range found {
			edit := Edit{Rekeys: c.Kind == record.KeyByName}
			all = append(all, triedEdit{Candidate: c, Edit: edit, step: i, edited: slices.Concat(edited, c.Inputs)})
		}
	}
	keepsKeys := func(e triedEdit) bool { return !e.Rekeys }
	return append(list.Filter(all, keepsKeys), slices.DeleteFunc(all, keepsKeys)...)
}

// try completes an edit, and reports whether it ends the wait.
func (v *View) try(e *triedEdit, b record.Blocker, s record.Prerequisite) bool {
	n := NodeOf(b.Block)
	var probe *Graph
	if e.Rekeys {
		if probe = v.edited(e.Probe()); probe.deps.Block(n) == nil || probe.Err() != nil {
			return false
		}
		defer func() { v.bugs = append(v.bugs, probe.bugs...) }()
		e.Candidate = e.Following(probe.deps, n)
	}
	e.Files = e.Sources()
	// What the plan has as unknown may be known with the edit.
	after := v.edited(e.Files).View(Facts{Values: v.Values().As(plan.ExpectedPlan), Failed: v.failed})
	defer func() { v.bugs = append(v.bugs, after.bugs...) }()
	switch keys := after.keysWithoutWait(b, s); {
	case keys == nil:
		return false
	case e.Dropped != nil:
		_, changes := v.changedBy(b, e.edited, after.Graph)
		return !changes && !v.changesList(e.edited, e.Before, e.After)
	case !e.Rekeys:
		return true
	case keys.Undecided && keys.Waits == nil:
		return false // the edit asks for something that the elements do not have
	case keys.Undecided || arePositions(keys.Keys):
		e.Kind = record.KeyByPosition
	}
	if e.repeats = after.mayRepeat(v, *e, b, s); e.repeats {
		return true
	}
	k := v.rekey(after, e.edited, v.renamingIn(probe, n))
	e.Moves, e.unmoved, e.reorders = k.listed(), addr.Sorted(slices.Collect(maps.Keys(k.unmoved))), k.reorders()
	if e.changes, _ = v.changedBy(b, e.edited, after.Graph); e.changes == (record.Place{}) {
		e.changes, _ = after.keysReadAt(v.Graph, n, e.edited)
	}
	return true
}

func (v *View) edited(sources map[string][]byte) *Graph {
	for _, source := range sources {
		v.reparsed += len(source)
	}
	return v.WithSources(sources)
}

// keysWithoutWait returns the keys of b, if they are valid and do not wait for the block of s.
func (v *View) keysWithoutWait(b record.Blocker, s record.Prerequisite) (keys *eval.Expansion) {
	v.ask(func() {
		scope, block := v.ev.Find(b.Addr)
		if block == nil || v.Err() != nil {
			return
		}
		x := scope.Expand(block)
		valid := !x.Secret && !x.Null && scope.Eval(nil, addr.NoKey, block.Repetition()).Kind() != value.Invalid
		sameBlock := func(wait value.Wait) bool { return NodeOf(wait.Addr) == NodeOf(s.Addr) }
		if valid && !slices.ContainsFunc(x.Waits.List(), sameBlock) && v.Err() == nil {
			keys = x
		}
	})
	return keys
}

// EarlyLookups returns the data sources that the plan has read, and that may be looking for something that it is to make.
func (v *View) EarlyLookups() []Node {
	var reads []Node
	for _, o := range v.Values().Objects {
		if !o.Addr.Managed() && v.Values().Change(o.Addr) == nil {
			reads = append(reads, NodeOf(o.Addr))
		}
	}
	return list.Filter(list.Unique(reads), func(n Node) bool {
		return len(v.PendingInputs(n, 0)) > 0 && !rewrite.MayComeEarly(v.deps, n)
	})
}
