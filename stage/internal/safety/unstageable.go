// Package safety checks that staging gives each instance what one full apply
// would. It widens a stage's targets, names what a person has to know, or
// refuses. It starts no process and reads no file.
package safety

import (
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/wording"
)

// Unstageable returns why no series of stages can succeed, if that is so.
// done reports whether a change to an instance would only repeat what the run has applied.
func Unstageable(a blocker.Analysis, done func(addr.Addr) bool) error {
	// One apply would refuse these before it changed anything.
	for _, c := range a.View.Predicted() {
		if c.FailsAt != "" {
			return wording.WillFail(c.Addr, c.FailsAt)
		}
		if c.Destroys() && a.View.Lifecycle(graph.NodeOf(c.Addr)).Protected {
			return wording.Protected(c.Addr, c.Action())
		}
	}
	for _, b := range a.Blockers {
		if b.Flaw != nil {
			return wording.InvalidKeys(b)
		}
		for _, s := range b.Prerequisites {
			if !blocksWhilePending(s) {
				continue
			}
			if call := a.View.AlwaysReplaced(s.Addr); call != nil {
				return wording.AlwaysReplaced(b, s.Addr, *call)
			}
			if done(s.Addr) && (s.Confidence == record.Sure || !b.Expected) {
				return wording.ChangesAgain(b, s.Addr)
			}
		}
	}
	return nil
}

// Unsound returns why an expected stage would not give the outcome of one apply, if it would not.
func Unsound(s route.Selection, stage *plan.Plan, triggered []addr.Addr) error {
	for _, c := range losingCreateFirst(s.View, stage.Changes, s.Blocked) {
		if !s.Helps(graph.NodeOf(c.Addr)) {
			return wording.CreateFirstLost(c.Addr)
		}
	}
	for _, c := range stage.Changes {
		if !s.Keeps(c.Addr) && s.Needs(c.Addr) && deletesItself(c) {
			return wording.DeletesItself(c.Addr)
		}
	}
	for _, a := range triggered {
		if s.View.Lifecycle(graph.NodeOf(a)).Protected {
			return wording.Protected(a, plan.Replace)
		}
	}
	return nil
}

// deletesItself reports whether a replacement writes a file and then deletes the old one, which has the same name.
func deletesItself(c *plan.Change) bool {
	return c.Actions.CreateBeforeDestroy() && strings.HasPrefix(c.Addr.Name, "local_") && c.Before != nil && !c.Alters([]string{"filename"})
}

// blocksWhilePending reports whether a blocker stays for as long as this prerequisite has a change pending.
func blocksWhilePending(s record.Prerequisite) bool {
	switch {
	case s.ByReference || s.Confidence == record.Possible:
		return false // it may not be needed at all
	case s.Cause == record.Suspected || s.Cause == record.Declared:
		return false // it is applied once, and the next plan tells
	case s.Cause == record.File || s.Cause == record.Definition:
		return false // what it wrote is there, even if it will be written again
	}
	return true
}

// UnsafeDestroy returns why a blocked destroy may not be planned without refresh, if it may not.
func UnsafeDestroy(a blocker.Analysis, alreadyUnrefreshed bool) error {
	if alreadyUnrefreshed || blocker.Classify(a.Errors, blocker.DestroyPlan) != blocker.SkipRefresh {
		return wording.PlanFailed(a.Errors)
	}
	if providers := a.View.UnknownProvidersInUse(); len(providers) > 0 {
		return wording.SettingsGone(providers[0], a.Errors)
	}
	return nil
}
