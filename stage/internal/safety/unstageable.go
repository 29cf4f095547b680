// Package safety checks that staging gives each instance what one whole apply
// would. It widens a stage's targets, names what a person has to know, or
// refuses. It starts no process and reads no file.
package safety

import (
	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/stop"
	"tfstage/stage/internal/blocker"
)

// Unstageable returns why no series of stages can succeed, if that is so.
// done reports whether a change to an instance would only repeat what the run has applied.
func Unstageable(a blocker.Analysis, done func(addr.Addr) bool) error {
	for _, b := range a.Blockers {
		if b.Flaw != nil {
			return stop.Refuse(stop.InvalidKeys{Blocker: b})
		}
		for _, s := range b.Sources {
			if !mustSettle(s) {
				continue
			}
			if call := a.View.AlwaysReplaced(s.Addr); call != nil {
				return stop.Refuse(stop.SourceAlwaysReplaced{Blocker: b, Source: s.Addr, Call: *call})
			}
			if done(s.Addr) && (s.Doubt == graph.Sure || !b.Hidden) {
				return stop.Fail(stop.SourceChangesAgain{Blocker: b, Source: s.Addr})
			}
		}
	}
	return nil
}

// mustSettle reports whether a blocker stays for as long as this source has a change pending.
func mustSettle(s graph.Source) bool {
	switch {
	case s.Fallback || s.Doubt == graph.Possible:
		return false // it may not be needed at all
	case s.Cause == graph.File || s.Cause == graph.Definition:
		return false // what it wrote is there, even if it will be written again
	}
	return true
}

// UnsafeDestroy returns why a blocked destroy may not be planned without refresh, if it may not.
func UnsafeDestroy(a blocker.Analysis, alreadyUnrefreshed bool) error {
	if alreadyUnrefreshed || blocker.Classify(a.Errors, blocker.DestroyPlan) != blocker.SkipRefresh {
		return stop.Fail(stop.PlanFailed{}, a.Errors...)
	}
	if providers := a.View.UnknownProvidersInUse(); len(providers) > 0 {
		return stop.Refuse(stop.ProviderSourceGone{Provider: providers[0]}, a.Errors...)
	}
	return nil
}
