// Package schedule decides the stages of a run. Solve turns what is known and what is needed into stages, and Verify
// says what the first one's own plan has taught. explain, plan and apply all go by it, so they cannot disagree.
// It starts no process and reads no file.
package schedule

import (
	"cmp"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/timing"
)

// Settings is what the user asked for.
type Settings struct {
	Mode     plan.Mode
	Order    Order
	Strategy Strategy // nil for no optional targets
	Clock    timing.Clock
	// NoEarlyDestroy is set when a stage that destroys would be refused, with nobody to ask now or later.
	NoEarlyDestroy bool
	NoOverlay      string       // why no stage can be planned with more files than the user's, if that is so
	Held           []graph.Node // what the run has made, and the full plan has left alone
	// StoresMixedOutputs is set if the engine's apply stores an output as soon as one of its resources is a target.
	StoresMixedOutputs bool
	Unrefreshed        bool // a destroy can be planned only without refresh
	Sparing            *Sparing
}

// problem is what the stages are worked out from.
type problem struct {
	Known
	Settings
	needs []Need
}

// Schedule is the early stages that are expected. The last stage is the full plan, and has no targets to choose.
type Schedule struct {
	problem
	stages []stage
	parts  []part // of a destroy
	// markers is those that the first stage's plan leaves in the state. It is nil if that plan leaves them alone.
	markers plan.Markers

	lessons           Lessons
	level             graph.Level // at which the prerequisites were found
	hasOptional       bool
	movesMayRideAlong bool // the refresh-only stage is only there to let old objects be kept
}

// Solve returns the narrowest stages that meet the needs and keep the outcome of one apply.
// If it refuses, the schedule still has its Blockers.
func Solve(known Known, needs []Need, settings Settings, lessons Lessons) (Schedule, error) {
	settings.NoOverlay = cmp.Or(settings.NoOverlay, lessons.NoOverlay)
	p, err := problem{known, settings, needs}.taught(lessons)
	s := Schedule{problem: p, lessons: lessons}
	if err != nil {
		return s, err
	} else if p.Mode.Destroy {
		return s.destroying()
	}
	reported := p.needs
	s.needs = p.withHidden()
	if err := s.unstageable(); err != nil {
		return s, err
	}
	for s.level = lessons.First.Level; s.level <= graph.ByGraph; s.level++ {
		p.needs = Widened(p.View, reported, s.level)
		s.needs = p.inRounds()
		if first := s.choose(1, s.done); len(first.targets) > 0 {
			s = s.startingWith(first)
			steps, err := s.described(nil)
			if s.noOverlay() == "" && !s.stages[0].refreshOnly {
				_, steps[0].Helpers = s.stages[0].helpers()
				steps[0].Repeating = s.repeating(steps[0].Values)
				s.markers = s.Progress.MarkersAfter(steps[0], s.values())
			}
			return s, err
		}
	}
	return s, s.noProgress()
}

// startingWith works out all stages, given the first one's prerequisites.
func (s Schedule) startingWith(first stage) Schedule {
	if !first.afterMoves && !s.lessons.NoMoveStage {
		moving := Moving(first.movesInTheWay())
		s.needs, s.movesMayRideAlong, first.afterMoves = slices.Concat(s.needs, moving), moving != nil, moving != nil
	}
	if !first.afterMoves {
		first = first.add(s.lessons.First.Targets...)
	}
	// Letting one block's old objects go can change what the others have to do.
	mustGo := map[graph.Node]bool{}
	for count := -1; count < len(mustGo); {
		count = len(mustGo)
		s.stages = s.required(first, mustGo)
		for _, n := range s.keptInVain(s.stages) {
			mustGo[n] = true
		}
	}
	if s.Strategy != nil && !s.lessons.NoOptional && s.View.HasFullPlan() && !s.WrongServer() {
		s.stages, s.hasOptional = s.withOptional(s.stages)
	}
	if first.afterMoves {
		s.stages = slices.Insert(s.stages, 0, s.moveStage(append(moveTargets(endsOf(s.moves())), s.lessons.First.Targets...)))
	}
	return s
}

// required returns what has to be in each early stage.
func (p problem) required(s stage, mustGo map[graph.Node]bool) (stages []stage) {
	// A prerequisite that an earlier stage brings along needs no stage of its own.
	done := func(a addr.Addr) bool {
		return p.done(a) || slices.ContainsFunc(stages, func(earlier stage) bool { return earlier.brings(a) })
	}
	toCome := p.changes
	for round := range p.lastRound() {
		if round > 0 {
			s = p.choose(round+1, done)
		}
		if len(s.targets) == 0 {
			continue
		}
		s = s.helped(toCome, mustGo).completed(toCome)
		if going := s.lettingGo(mustGo, toCome); len(going) > 0 {
			s = s.add(going...).completed(toCome)
		}
		stages, toCome = append(stages, s), without(toCome, s.expectedChanges(toCome))
	}
	return stages
}

// Blockers returns the needs as reports list them: the reported ones first, then those that are expected.
func (p problem) Blockers() []record.Blocker { return recordsOf(p.needs) }

func recordsOf(needs []Need) []record.Blocker {
	return list.Map(list.Filter(needs, func(n Need) bool { return n.Kind != Move }), Need.record)
}

// WrongServer reports whether the full plan may have been made against the wrong server.
func (p problem) WrongServer() bool { return hasKind(p.needs, ProviderSettings) }

// Staged reports whether there is an early stage.
func (s Schedule) Staged() bool { return len(s.stages) > 0 }

// Stages returns how many there are, with the last.
func (s Schedule) Stages() int { return len(s.stages) + 1 }

// ComesEarly reports whether an early stage has an instance.
func (s Schedule) ComesEarly(a addr.Addr) bool {
	return slices.ContainsFunc(s.stages, func(early stage) bool { return early.brings(a) })
}

// ReadsOutside reports whether the first stage's plan reads a data source or a file, or opens an ephemeral resource.
func (s Schedule) ReadsOutside() bool {
	return s.View.ReadsOutside(list.Map(s.stages[0].addrs(), graph.NodeOf))
}

// KeepsOld reports whether an early stage leaves an old object to the last one.
func (s Schedule) KeepsOld() bool {
	return slices.ContainsFunc(s.changes, func(c *plan.Change) bool {
		return slices.ContainsFunc(s.stages, func(early stage) bool { return early.keeps(c.Addr) && early.brings(c.Addr) })
	})
}

// OnlyCreates reports whether no early stage is expected to touch an existing object.
func (s Schedule) OnlyCreates() bool {
	doesMore := func(c *plan.Change) bool { return c.Action() != plan.Create }
	return !slices.ContainsFunc(s.stages, func(early stage) bool {
		return early.refreshOnly || slices.ContainsFunc(early.expectedChanges(s.changes), doesMore)
	})
}
