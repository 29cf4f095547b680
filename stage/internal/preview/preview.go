// Package preview works out all that is known of a run before its next apply:
// the stages expected, their changes and warnings, and any refusal. explain, plan
// and apply all go by it, so they cannot disagree. It starts no process.
package preview

import (
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/progress"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/safety"
	"tfstage/stage/internal/timing"
	"tfstage/stage/internal/trial"
	"tfstage/stage/internal/wording"
	"tfstage/stage/step"
)

// Settings is what the user asked for.
type Settings struct {
	Mode     plan.Mode
	Limits   route.Limits
	Strategy route.Strategy
	Clock    timing.Clock
}

// Preview is the way from a blocked plan to one that works. It is a value: its methods return new ones.
type Preview struct {
	blocker.Analysis
	// Early is the early stages expected. A destroy has none: it is planned without refresh.
	Early []step.Step
	// Refusal is why the run cannot go on, if that is so.
	Refusal error

	settings       Settings
	progress       progress.Progress
	done           func(addr.Addr) bool
	unscheduled    blocker.Analysis
	level          graph.Level
	selections     []route.Selection // of Early
	hasOptional    bool
	onlyRequired   bool          // optional targets have made the first stage fail
	movesRideAlong bool          // a stage that was only to keep old objects could not make them
	trial          *trial.Result // nil if none was wanted
}

// Build returns the preview for what blocks a full plan.
func Build(a blocker.Analysis, settings Settings, soFar progress.Progress) Preview {
	p := Preview{Analysis: a, unscheduled: a, settings: settings, progress: soFar, done: soFar.DoneIn(a.View.Values())}
	if settings.Mode.Destroy {
		p.Analysis, p.Refusal = a.WithBlockers(a.Reported()), safety.UnsafeDestroy(a, settings.Mode.NoRefresh)
		return p
	}
	if p.Refusal = safety.Unstageable(a, p.done); p.Refusal != nil {
		return p
	}
	return p.atLeast(graph.ByValue)
}

// First returns the targets of the stage that can be planned now.
func (p Preview) First() route.Selection { return p.selections[0] }

// ComesEarly reports whether an early stage has an instance.
func (p Preview) ComesEarly(a addr.Addr) bool {
	return slices.ContainsFunc(p.selections, func(s route.Selection) bool { return s.Brings(a) })
}

// WithFirst returns the preview with other targets for that stage.
func (p Preview) WithFirst(s route.Selection) Preview {
	p.selections = slices.Concat([]route.Selection{s.Normalized()}, p.selections[1:])
	return p
}

// Wider returns the preview for when the first stage's own plan turns out to hold nothing new.
func (p Preview) Wider() Preview { return p.atLeast(p.level + 1) }

// WithoutOptional returns the preview with only what has to be in the early stages, and whether that is less.
func (p Preview) WithoutOptional() (Preview, bool) {
	if !p.hasOptional {
		return p, false
	}
	p.onlyRequired, p.Refusal = true, nil
	return p.atLeast(p.level), true
}

// WithoutCopy returns the preview for when the first stage cannot be planned from a copy, and whether it was to be.
func (p Preview) WithoutCopy() (Preview, bool) {
	if len(p.First().Call().Copy.Files) == 0 {
		return p, false
	}
	p.settings.Limits.NoCopy, p.Refusal = true, nil
	return p.atLeast(p.level), true
}

// Confirmed returns the preview with the first stage as the engine has planned it.
func (p Preview) Confirmed(first *plan.Plan) Preview { return p.described(first) }

// Tried returns the preview with what a trial plan has found in place of predictions. The stages
// keep their targets, and are described anew when the first is Confirmed. result may be nil.
func (p Preview) Tried(result *trial.Result) Preview {
	p.trial = result
	return p
}

// blocked returns what is known to happen behind the blockers.
func (p Preview) blocked() []*plan.Change {
	if p.trial != nil {
		return p.trial.Changes
	}
	return p.View.Predicted()
}

// Known returns every change that is known to be pending.
func (p Preview) Known() []*plan.Change {
	return slices.DeleteFunc(slices.Concat(p.View.Values().Changes, p.blocked()), func(c *plan.Change) bool { return !c.Pending() })
}

// Advances reports whether a plan of the first stage changes anything that the run has not changed before.
func (p Preview) Advances(first *plan.Plan) bool {
	return slices.ContainsFunc(first.Pending(), func(c *plan.Change) bool {
		return !p.done(c.Addr) && !p.First().Skips(c) && (!c.IsHelper() || c.Removes())
	})
}

// atLeast returns the preview at the narrowest level, from the given one on, that gives the first stage a target.
func (p Preview) atLeast(level graph.Level) Preview {
	p.Early, p.selections, p.hasOptional = nil, nil, false
	for p.level = level; p.level <= graph.ByGraph; p.level++ {
		if p.level > graph.ByValue {
			p.unscheduled = p.unscheduled.Widened(p.level)
		}
		p.Analysis = route.Schedule(p.unscheduled, safety.ShouldWait(p.unscheduled, p.Known()))
		if first := route.Choose(p.Analysis, 1, p.settings.Limits, p.done); !first.Empty() {
			if moves := safety.MovesInTheWay(first, p.Known()); len(p.Moves) == 0 && len(moves) > 0 && !p.movesRideAlong {
				p.Analysis, first.AfterMoves = p.WithMoves(moves), true
			}
			p.selections = p.required(first)
			return p.withOptional().withMoves().described(nil)
		}
	}
	if p.Refusal = wording.NoProgress(p.Blockers[0], p.Errors); p.Deferred {
		p.Refusal = wording.PlanFailed(p.Errors) // what is declared has to wait for the very error that it was to cure
	}
	return p
}

// required returns what has to be in each early stage, given the prerequisites of the first.
func (p Preview) required(first route.Selection) (stages []route.Selection) {
	var unkeepable safety.Unkeepable
	for more := true; more; unkeepable, more = unkeepable.With(p.Analysis, stages, p.Known()) {
		stages = p.requiredWith(first, unkeepable)
	}
	return stages
}

func (p Preview) requiredWith(s route.Selection, unkeepable safety.Unkeepable) (stages []route.Selection) {
	// A prerequisite that an earlier stage brings along needs no stage of its own.
	done := func(a addr.Addr) bool {
		return p.done(a) || slices.ContainsFunc(stages, func(s route.Selection) bool { return s.Brings(a) })
	}
	left := p.Known()
	for round, rounds := 1, p.Rounds(); round <= rounds; round++ {
		if round > 1 {
			s = route.Choose(p.Analysis, round, p.settings.Limits, done)
		}
		if !s.Empty() {
			s = safety.Complete(safety.Helped(s, left, unkeepable), p.Prerequisites(round), left)
			if going := unkeepable.Targets(s, left); len(going) > 0 {
				s = safety.Complete(s.With(going...), p.Prerequisites(round), left)
			}
			stages, left = append(stages, s), without(left, s.Expected(left))
		}
	}
	return stages
}

func (p Preview) withOptional() Preview {
	if p.settings.Strategy == nil || p.onlyRequired || !p.View.HasFullPlan() || p.WrongServer {
		return p
	}
	left := p.Known()
	stages := route.WithOptional(p.settings.Strategy, p.selections, left)
	for i, s := range stages {
		stages[i] = safety.Complete(s, p.Prerequisites(s.Round), left)
		left = without(left, stages[i].Expected(left))
	}
	if stages != nil {
		p.selections, p.hasOptional = stages, true
	}
	return p
}

// without returns the changes that are not among taken.
func without(changes, taken []*plan.Change) []*plan.Change {
	gone := map[plan.Subject]bool{}
	for _, c := range taken {
		gone[c.Subject()] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return gone[c.Subject()] })
}
