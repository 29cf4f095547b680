// Package preview works out all that is known of a run before its next apply:
// the stages expected, their changes and cautions, and any refusal. explain, plan
// and apply all go by it, so they cannot disagree. It starts no process.
package preview

import (
	"cmp"
	"maps"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/owed"
	"tfstage/stage/internal/route"
	"tfstage/stage/internal/safety"
)

// Policy is what the user asked for.
type Policy struct {
	route.Policy
	Consent            safety.Consent
	Destroy, NoRefresh bool
}

// Preview is the way from a blocked plan to one that works.
type Preview struct {
	blocker.Analysis
	// Early is the early stages expected. A destroy has none: it is planned without refresh.
	Early []Stage
	// Refusal is why the run cannot go on, if that is so.
	Refusal error

	policy      Policy
	history     History
	level       graph.Level
	hasRiders   bool
	noRiders    bool // they have made the first stage fail
	done        func(addr.Addr) bool
	unscheduled blocker.Analysis
}

// Stage is an early stage that is expected.
type Stage struct {
	record.Stage
	Selection *route.Selection
	Unblocks  []graph.Blocker
	Values    *plan.Plan // its changes
	Debts     owed.Debts
}

// Build returns the preview for what blocks a whole plan.
func Build(a blocker.Analysis, policy Policy, history History) *Preview {
	p := &Preview{Analysis: a, unscheduled: a, policy: policy, history: history, done: history.DoneIn(a.View.Values())}
	if policy.Destroy {
		p.Blockers, p.Refusal = a.Reported(), safety.UnsafeDestroy(a, policy.NoRefresh)
		return p
	}
	if p.Refusal = safety.Unstageable(a, p.done); p.Refusal != nil {
		return p
	}
	return p.atLeast(graph.ByValue)
}

// Wider returns the preview for when the first stage's own plan turns out to hold nothing new.
func (p *Preview) Wider() *Preview { return p.atLeast(p.level + 1) }

// atLeast returns the preview at the narrowest level, from the given one on, that gives the first stage a target.
func (p Preview) atLeast(level graph.Level) *Preview {
	p.Early = nil
	for p.level = level; p.level <= graph.ByGraph; p.level++ {
		if p.level > graph.ByValue {
			p.unscheduled = p.unscheduled.Widened(p.level)
		}
		p.Analysis = route.Schedule(p.unscheduled, safety.ShouldWait(p.View, p.Known()))
		if !route.Choose(p.Analysis, 1, p.policy.Policy, p.done).Empty() {
			p.expectStages()
			return &p
		}
	}
	p.Refusal = stop.Fail(stop.NoProgress{Blocker: p.Blockers[0]}, p.Errors...)
	return &p
}

func (p *Preview) expectStages() {
	left := p.Known()
	for round := 1; round <= p.Rounds(); round++ {
		// A source that an earlier stage brings along needs no stage of its own.
		done := func(a addr.Addr) bool {
			return p.done(a) || slices.ContainsFunc(p.Early, func(s Stage) bool { return s.Selection.Brings(a) })
		}
		if s := route.Choose(p.Analysis, round, p.policy.Policy, done); !s.Empty() {
			safety.Complete(s, p.Sources(round), left)
			left = without(left, s.Expected(left))
			p.Early = append(p.Early, Stage{Selection: s})
		}
	}
	if p.View.Whole() && !p.Distrusted && !p.noRiders {
		p.addRiders()
	}
	p.describe(nil)
}

func (p *Preview) addRiders() {
	var stages []*route.Selection
	for _, s := range p.Early {
		stages = append(stages, s.Selection)
	}
	left := p.Known()
	if p.hasRiders = route.AddRiders(p.policy.Strategy, stages, left); !p.hasRiders {
		return
	}
	for _, s := range stages {
		safety.Complete(s, p.Sources(s.Round), left)
		left = without(left, s.Expected(left))
	}
}

// WithoutRiders returns the preview with only what has to be in the early stages, or nil if they have no riders.
func (p Preview) WithoutRiders() *Preview {
	if !p.hasRiders {
		return nil
	}
	p.hasRiders, p.noRiders, p.Refusal = false, true, nil
	return p.atLeast(p.level)
}

// Confirmed returns the preview with the first stage as the engine has planned it.
func (p Preview) Confirmed(first *plan.Plan) *Preview {
	p.Early = slices.Clone(p.Early)
	p.describe(first)
	return &p
}

// Advances reports whether a plan of the first stage changes anything that the run has not changed before.
func (p *Preview) Advances(first *plan.Plan) bool {
	return slices.ContainsFunc(first.Pending(), func(c *plan.Change) bool { return !p.done(c.Addr) })
}

// Records returns the record of each early stage.
func (p *Preview) Records() []record.Stage {
	var records []record.Stage
	for _, s := range p.Early {
		records = append(records, s.Stage)
	}
	return records
}

// ConsentNeeded returns the refusal that the run would meet with nobody at a terminal, if any.
func (p *Preview) ConsentNeeded() error {
	unattended := p.policy.Consent
	unattended.Attended = false
	return unattended.GuardAll(p.Records())
}

// without returns the changes that are not among taken.
func without(changes, taken []*plan.Change) []*plan.Change {
	gone := map[plan.Subject]bool{}
	for _, c := range taken {
		gone[c.Subject()] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return gone[c.Subject()] })
}

// describe fills in what a person has to know of each early stage. first may be nil.
func (p *Preview) describe(first *plan.Plan) {
	left := p.Known()
	var possible []record.Caution
	early := map[graph.Node]bool{}
	for i := range p.Early {
		s := &p.Early[i]
		s.Values = plan.New(s.Selection.Expected(left), nil)
		if i == 0 && first != nil {
			s.Values = first
		}
		left = without(left, s.Values.Pending())
		maps.Copy(early, s.Selection.Planned())
		s.Unblocks, s.Debts = unblockedIn(s.Selection.Round, p.Blockers), safety.Triggers(p.View, s.Values)
		s.Stage = record.Stage{
			Number: p.history.Stages + i + 1, Expected: p.history.Stages + len(p.Early) + 1, Early: true, Status: record.Planned,
			Targets: s.Selection.Targets(), Blockers: blocker.Records(s.Unblocks), Changes: record.ChangesIn(s.Values), Actions: record.ActionsIn(s.Values),
			Cautions: safety.EarlyDestroys(p.View, s.Values, p.policy.Consent.BlindEngine == ""),
		}
		possible = append(possible, safety.PossibleDestroys(s.Selection, s.Number)...)
		p.Refusal = cmp.Or(p.Refusal, safety.Unsound(s.Selection, s.Values, s.Debts.Addrs()))
	}
	// The first stage tells of what lies ahead, since it is the one that is asked about.
	next := &p.Early[0]
	for _, b := range next.Unblocks {
		if blocker.IsGuess(b) {
			next.Cautions = append(next.Cautions, record.Caution{Kind: record.Guess, Addr: b.Addr, File: b.Place.File, Line: b.Place.Line})
		}
	}
	triggered := next.Debts.Addrs()
	next.Cautions = slices.Concat(next.Cautions, safety.Repeats(p.View, early, triggered),
		safety.LaterDestroys(p.Known(), slices.Concat(triggered, p.history.Account.Triggered()), next.Values, p.Records()[1:]), possible)
	// An answer from a module that could not be read must not pass for a safe one.
	p.Refusal = cmp.Or(p.Refusal, p.View.Err())
}

// unblockedIn returns the blockers that a round is for: those that it clears,
// and those that it only brings nearer but that have a source of their own in it.
func unblockedIn(round int, blockers []graph.Blocker) []graph.Blocker {
	var cleared, nearer []graph.Blocker
	accounted := map[addr.Addr]bool{}
	for _, b := range blockers {
		waitsLonger := slices.ContainsFunc(b.Sources, func(s graph.Source) bool { return s.Round > round })
		b.Sources = slices.DeleteFunc(slices.Clone(b.Sources), func(s graph.Source) bool { return s.Round != round })
		if waitsLonger || len(b.Sources) == 0 {
			nearer = append(nearer, b)
			continue
		}
		cleared = append(cleared, b)
		for _, source := range b.Sources {
			accounted[source.Addr] = true
		}
	}
	return append(cleared, slices.DeleteFunc(nearer, func(b graph.Blocker) bool {
		return !slices.ContainsFunc(b.Sources, func(source graph.Source) bool { return !accounted[source.Addr] })
	})...)
}
