package route

import (
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
)

// A helper is a resource that tfstage adds to one stage's plan. It has create_before_destroy, and depends on
// some blocks, which so inherit the setting. An apply deletes no old object of a block that is only a
// dependency, so the helper is targeted in place of those blocks. The last stage deletes it with the old objects.

// Help is what a helper does for a block.
type Help uint8

// The kinds of help.
const (
	CreateFirst Help = iota + 1 // the old objects go at the end of the stage
	KeepOld                     // they stay until the last stage
)

// Helping returns the selection with the help that some blocks get, if they are in the stage.
func (s Selection) Helping(help map[graph.Node]Help) Selection {
	s.help = help
	return s
}

// Helps reports whether a block is sure to create first in this stage.
func (s Selection) Helps(n graph.Node) bool { return s.help[n] != 0 }

// Keeps reports whether the old objects of an instance's block outlive the stage.
func (s Selection) Keeps(a addr.Addr) bool { return s.help[graph.NodeOf(a)] == KeepOld }

// Skips reports whether the stage's plan lists a change of which its apply makes nothing.
func (s Selection) Skips(c *plan.Change) bool { return c.Actions.Delete() && s.Keeps(c.Addr) }

// MayUseCopy reports whether the stage can be planned from a copy of the configuration.
func (s Selection) MayUseCopy() bool { return !s.NoCopy && !s.UserTargets && s.View.HasFullPlan() }

// DeletesBlocked reports whether the stage can delete an object whose block is gone from a module that is blocked.
func (s Selection) DeletesBlocked(a addr.Addr) bool {
	return s.MayUseCopy() && !s.RefreshOnly && s.Blocked(graph.NodeOf(a)) && s.View.RemovableInCopy(a)
}

// Call is how the engine is asked for a stage.
type Call struct {
	Targets, Helpers []addr.Addr
	Copy             inputs.Copy // has no files if the configuration serves as it is
}

// Call returns the targets as the engine is given them, which only the stage that can be planned now is.
func (s Selection) Call() (call Call) {
	for _, t := range s.Targets() {
		call.Targets = append(call.Targets, s.withoutKept(t.Addr)...)
	}
	helped := slices.DeleteFunc(slices.Collect(maps.Keys(s.help)), func(n graph.Node) bool {
		return !slices.ContainsFunc(s.View.Values().ChangesOf(n.Path, n.Name), func(c *plan.Change) bool {
			return c.Pending() && !c.Removes() && s.Brings(c.Addr)
		})
	})
	if removed := slices.DeleteFunc(s.Addrs(), func(a addr.Addr) bool { return !s.DeletesBlocked(a) }); len(helped)+len(removed) > 0 {
		slices.SortFunc(helped, func(a, b graph.Node) int { return s.View.Address(a).Compare(s.View.Address(b)) })
		call.Helpers, call.Copy = s.View.StageCopy(helped, removed)
	}
	if call.Targets = append(call.Targets, call.Helpers...); len(call.Targets) == 0 {
		call.Targets = s.Addrs() // with none, the engine would plan everything
	}
	return call
}

// withoutKept returns what is left of a target without the blocks that keep their old objects.
func (s Selection) withoutKept(target addr.Addr) []addr.Addr {
	if s.Keeps(target) {
		return nil
	}
	var others []addr.Addr
	holdsKept := false
	if target.Name == "" {
		for _, c := range s.View.Values().Changes {
			if target.Contains(c.Addr) && s.Keeps(c.Addr) {
				holdsKept = true
			} else if target.Contains(c.Addr) && c.Acts() {
				others = append(others, c.Addr.Block())
			}
		}
	}
	if holdsKept {
		return addr.Sorted(others)
	}
	return []addr.Addr{target}
}
