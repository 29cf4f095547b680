package preview

import (
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/owed"
)

// History is what a run has done so far, as far as the next stage depends on it.
type History struct {
	Stages  int
	Account owed.Account
	// Applied has each instance that the run has changed, with the change where that was read.
	Applied map[addr.Addr]*plan.Change
	// Times is how often the run has changed each.
	Times map[addr.Addr]int
	// Swept has the instances whose deposed objects a stage was to delete.
	Swept map[addr.Addr]bool
}

// Done reports whether a change to an instance would only repeat one that the run has made.
func (h History) Done(a addr.Addr) bool {
	_, applied := h.Applied[a]
	return applied && !slices.Contains(h.Account.Triggered(), a)
}

// DoneIn is Done for a new plan. An old object that an earlier stage left behind is new work, once.
func (h History) DoneIn(values *plan.Plan) func(addr.Addr) bool {
	deposed := map[addr.Addr]bool{}
	for _, c := range values.Changes {
		if c.Deposed && !h.Swept[c.Addr] {
			deposed[c.Addr] = true
		}
	}
	return func(a addr.Addr) bool {
		current := values.Change(a)
		return h.Done(a) && (!deposed[a] || current != nil && current.Pending())
	}
}

// UndoneIn returns the instances whose change someone else has undone, as a new whole plan shows.
func (h History) UndoneIn(whole *plan.Plan) []addr.Addr {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(h.Applied), addr.Addr.Compare), func(a addr.Addr) bool {
		return h.Applied[a] == nil || !whole.Undoes(h.Applied[a])
	})
}
