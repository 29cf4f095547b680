package progress

import (
	"cmp"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
)

// history is what the run has done to each instance. It is copied before it is written.
type history map[addr.Addr]instance

type instance struct {
	applied      bool       // another change to it would only repeat the run's own
	planned      *plan.Plan // of its latest change; empty if that was not read
	times        int
	made         bool     // its present object is the run's own
	foreign      evidence // someone else has changed it since the run began
	lost         bool     // the run has removed it after changing it
	deposedTried bool     // a stage was to delete its deposed objects
}

func (h history) edited(addrs []addr.Addr, edit func(addr.Addr, *instance)) history {
	instances := make(history, len(h))
	maps.Copy(instances, h)
	for _, a := range addrs {
		one := instances[a]
		edit(a, &one)
		instances[a] = one
	}
	return instances
}

func (h history) after(s step.Step, foreign map[addr.Addr]evidence) history {
	values := cmp.Or(s.Values, &plan.Plan{})
	maps.DeleteFunc(foreign, func(_ addr.Addr, e evidence) bool { return e == untouched })
	h = h.edited(slices.Collect(maps.Keys(foreign)), func(a addr.Addr, one *instance) { one.foreign = foreign[a] })
	h = h.edited(slices.Collect(maps.Keys(s.Applied.Done)), func(a addr.Addr, one *instance) {
		c := values.Change(a)
		one.made = s.Did(a) == plan.Create || s.Did(a) == plan.Replace || one.made && (c == nil || !c.Destroys())
		one.foreign = untouched // a person has approved the change
		one.lost = one.lost || c != nil && c.Removes() && one.times > 0
		// A deletion can be the first half of a replacement, and after a move or an import any change is still new.
		if did := s.Did(a); did == plan.Create || did == plan.Update || did == plan.Replace {
			one.applied, one.planned, one.times = true, values, one.times+1
		}
	})
	return h.edited(deposedIn(values), func(a addr.Addr, one *instance) {
		kept := slices.ContainsFunc(s.Changes, func(c record.Change) bool { return c.Addr == a && c.KeepsOld })
		one.deposedTried = one.deposedTried || !kept
	})
}

func deposedIn(values *plan.Plan) []addr.Addr {
	return plan.AddrsOf(values.Changes, func(c *plan.Change) bool { return c.Deposed })
}

// Changed returns the instances that the run has changed.
func (p Progress) Changed() map[addr.Addr]bool {
	changed := map[addr.Addr]bool{}
	for a, one := range p.history {
		if one.applied {
			changed[a] = true
		}
	}
	return changed
}

// Done reports whether a change to an instance would only repeat one that the run has made.
func (p Progress) Done(a addr.Addr) bool {
	return p.history[a].applied && !slices.Contains(p.kept.Addrs(), a)
}

// DoneIn is Done for a new plan. An old object that an earlier stage left behind is new work, once.
func (p Progress) DoneIn(values *plan.Plan) func(addr.Addr) bool {
	deposedLeft := map[addr.Addr]bool{}
	for _, a := range deposedIn(values) {
		deposedLeft[a] = !p.history[a].deposedTried
	}
	return func(a addr.Addr) bool {
		current := values.Change(a)
		return p.Done(a) && (!deposedLeft[a] || current != nil && current.Pending())
	}
}

// Reopening returns the progress in which a change to these instances is new work, whatever was done to them before.
func (p Progress) Reopening(addrs []addr.Addr) Progress {
	p.history = p.history.edited(addrs, func(_ addr.Addr, one *instance) { one.applied = false })
	return p
}

// ReopeningAll is Reopening for all that the run has changed.
func (p Progress) ReopeningAll() Progress {
	return p.Reopening(slices.Collect(maps.Keys(p.history)))
}

// Noticing takes a second change to an instance for new work: an update that a provider needs after the first
// change, or the creation of what is gone again. A third is no progress.
func (p Progress) Noticing(view *graph.View) Progress {
	var again []addr.Addr
	for _, c := range view.Values().Pending() {
		if p.history[c.Addr].times != 1 || c.Deposed {
			continue
		}
		old := view.Values().Object(c.Addr)
		lost := (old == nil || old.Tainted) && !slices.Contains(view.Values().Drifted, c.Addr)
		if lost || c.Actions.Update() && !view.AlwaysChanges(c.Addr) {
			again = append(again, c.Addr)
		}
	}
	return p.Reopening(again)
}

// Made reports whether an instance's object is the run's own, and nothing has asked for another since.
// A command may have: it is there to renew lookups. After one, only what every plan replaces counts.
func (p Progress) Made(a addr.Addr) bool {
	repeats, commandRan := slices.Contains(p.kept.Made, a), p.rules.HasCommand
	repeats = repeats || p.Retries() && slices.Contains(p.retried.Made, a)
	for _, s := range p.steps {
		repeats, commandRan = repeats || slices.Contains(s.Repeating, a), commandRan || len(s.Commands) > 0
	}
	one := p.history[a]
	own := one.made && one.applied && (repeats || !commandRan) || one.times == 0 && repeats
	return own && !p.FollowsUp() && !slices.Contains(p.ToReplace(), a)
}

// Settled reports whether the run has changed an instance, and no command or follow-up can have asked for more.
func (p Progress) Settled(a addr.Addr) bool {
	commandRan := p.rules.HasCommand || slices.ContainsFunc(p.steps, func(s step.Step) bool { return len(s.Commands) > 0 })
	return p.Done(a) && !commandRan && !p.FollowsUp() && !slices.Contains(p.ToReplace(), a)
}

// Disowning returns the progress in which the objects of some blocks may be replaced, although the run has made them.
func (p Progress) Disowning(blocks []graph.Node) Progress {
	p.history = p.history.edited(slices.Collect(maps.Keys(p.history)), func(a addr.Addr, one *instance) {
		one.made = one.made && !slices.Contains(blocks, graph.NodeOf(a))
	})
	return p
}

// Remainder is the changes of a follow-up plan.
type Remainder struct {
	Fresh     []addr.Addr // to be applied
	Perpetual []addr.Addr // every plan has them, so applying them again would change nothing
	// Unsettled may well settle, but has changed twice already, or cannot be applied without a perpetual change.
	Unsettled []addr.Addr
}

// Remaining sorts the changes of a follow-up plan.
func (p Progress) Remaining(view *graph.View) (left Remainder) {
	lostKeys := map[graph.Node]bool{}
	for a, one := range p.history {
		lostKeys[graph.NodeOf(a)] = lostKeys[graph.NodeOf(a)] || one.lost
	}
	var heldBack []graph.Node
	changes := view.Values().Pending()
	for _, c := range changes {
		if p.history.isPerpetual(view, c) || p.history.isWornOut(view, c, lostKeys) {
			heldBack = append(heldBack, graph.NodeOf(c.Addr))
		}
	}
	needsOne := view.DependingOn(heldBack)
	for _, c := range changes {
		switch {
		case !needsOne(graph.NodeOf(c.Addr)):
			left.Fresh = append(left.Fresh, c.Addr)
		case p.history.isPerpetual(view, c):
			left.Perpetual = append(left.Perpetual, c.Addr)
		default:
			left.Unsettled = append(left.Unsettled, c.Addr)
		}
	}
	return Remainder{addr.Sorted(left.Fresh), addr.Sorted(left.Perpetual), addr.Sorted(left.Unsettled)}
}

// isPerpetual reports whether a change is the one that the run has just applied.
func (h history) isPerpetual(view *graph.View, c *plan.Change) bool {
	before := h[c.Addr]
	switch {
	case !before.applied || c.Deposed || c.Removes():
		return false
	case view.AlwaysReplaced(c.Addr) != nil:
		// Its values may be unknown in every plan, so only what they come from shows that they are new.
		return !readsAnew(view, c.Addr, before.planned)
	case c.Actions.Create() || before.planned.Change(c.Addr) == nil:
		return false // something has deleted it since, perhaps the same apply
	}
	// It is the same change if it sets nothing that the applied one did not.
	return !slices.ContainsFunc(c.Attributes(), func(name string) bool {
		now := plan.Open(c.After).At(name)
		return now != nil && string(now) != string(plan.Open(before.planned.Change(c.Addr).After).At(name))
	})
}

// isWornOut reports whether an instance has been changed as often as one run may change it.
func (h history) isWornOut(view *graph.View, c *plan.Change, lostKeys map[graph.Node]bool) bool {
	before := h[c.Addr]
	switch {
	case !before.applied || c.Deposed:
		return false
	case c.Removes():
		return lostKeys[graph.NodeOf(c.Addr)] // a key may change once
	}
	return before.times > 1 || view.Unanswered(c.Addr)
}
