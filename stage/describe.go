package stage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/runner"
	"tfstage/state"
)

// describe gathers all that the user has to know before approving an early stage.
func (r *run) describe(s *selection, p *runner.Plan, changes *plan.Plan) (*Stage, error) {
	stage := &Stage{Targets: s.targets(), Blockers: s.unblocked(), Plan: p, values: changes, Changes: listChanges(changes), Repeats: s.repeats(), debts: map[state.Debt][]addr.Addr{}}
	later := map[addr.Addr]string{}
	for _, c := range s.view.Values().Changes {
		if c.Destroys() {
			later[c.Addr] = c.Verb()
		}
	}
	pointers := map[graph.Node][]addr.Addr{}
	for _, c := range changes.Pending() {
		for _, a := range s.view.Triggered(c) {
			debt := debtOn(s.view.Values().Object(a))
			stage.debts[debt], later[a] = append(stage.debts[debt], c.Addr), "replace"
		}
		if n := graph.NodeOf(c.Addr); c.Destroys() {
			if _, done := pointers[n]; !done {
				pointers[n] = s.leftPointingAt(n, changes, r.version.Has(runner.PlanJSON))
			}
			stage.Destructions = append(stage.Destructions, Destruction{Change{Addr: c.Addr, Action: c.Verb()}, pointers[n]})
		}
	}
	for _, a := range r.owed() {
		later[a] = "replace"
	}
	for _, a := range slices.SortedFunc(maps.Keys(later), addr.Addr.Compare) {
		if c := changes.Change(a); c == nil || !c.Destroys() {
			stage.Later = append(stage.Later, Change{Addr: a, Action: later[a]})
		}
	}
	stage.Unanswered = s.unanswered(stage)
	stage.guarded = r.guarded(stage)
	r.noteFallback(s, stage)
	// An answer from a module that could not be read must not pass for a safe one.
	return stage, r.graph.Err()
}

// unblocked returns the blockers that the stage is for: those that it clears,
// and those that it only brings nearer but that have a source of their own in it.
func (s *selection) unblocked() []graph.Blocker {
	var cleared, nearer []graph.Blocker
	accounted := map[addr.Addr]bool{}
	for _, b := range s.blockers {
		all := len(b.Sources)
		b.Sources = slices.DeleteFunc(slices.Clone(b.Sources), func(source graph.Source) bool { return source.Round != 1 })
		if len(b.Sources) < all || all == 0 {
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

// leftPointingAt returns the existing dependents of n that the stage does not bring up to date.
func (s *selection) leftPointingAt(n graph.Node, stage *plan.Plan, stateKnown bool) []addr.Addr {
	var left []addr.Addr
	for _, dependent := range s.view.Dependents(n) {
		if !s.view.PointsAt(dependent, n) {
			continue
		}
		if !stateKnown {
			left = append(left, s.view.Address(dependent))
		}
		for _, o := range s.view.Values().ObjectsOf(dependent.Path, dependent.Name) {
			if stage.Change(o.Addr) == nil {
				left = append(left, o.Addr)
			}
		}
	}
	return sortedAddrs(left)
}

// unanswered returns the blocks in or behind the early stages about which a safety question is open.
func (s *selection) unanswered(stage *Stage) []addr.Addr {
	var asked []addr.Addr
	for n := range s.plannedEarly() {
		asked = append(asked, s.view.Address(n))
	}
	for debt := range stage.debts {
		asked = append(asked, debt.Addr)
	}
	return sortedAddrs(slices.DeleteFunc(asked, func(a addr.Addr) bool { return !s.view.Unanswered(a) }))
}

// plannedEarly returns the blocks that this stage or a later early one evaluates.
func (s *selection) plannedEarly() map[graph.Node]bool {
	early := s.addrs()
	for _, b := range s.blockers {
		for _, source := range b.Sources {
			if source.Round > 1 {
				early = append(early, source.Addr)
			}
		}
	}
	return s.planned(early)
}

// repeats looks above the sources of every stage to come, so that the first one can tell of it.
func (s *selection) repeats() []Repeat {
	var repeats []Repeat
	for n := range s.plannedEarly() {
		for _, a := range s.instancesOf(n) {
			if call := s.view.AlwaysReplaced(a); call != nil {
				repeats = append(repeats, Repeat{a, *call})
			}
		}
	}
	slices.SortFunc(repeats, func(a, b Repeat) int { return a.Addr.Compare(b.Addr) })
	return repeats
}

func (r *run) noteFallback(s *selection, stage *Stage) {
	i := slices.IndexFunc(stage.Blockers, func(b graph.Blocker) bool { return b.Sources[0].Fallback })
	if i < 0 || !s.view.Whole() {
		return
	}
	b := stage.Blockers[i]
	why := fmt.Sprintf("The sources of %s could not be told by value", b.Addr)
	if err := s.view.Degraded(); err != nil {
		why = strings.ToUpper(err.Error()[:1]) + err.Error()[1:]
	} else if n := len(r.result.Stages); n > 0 && slices.ContainsFunc(r.result.Stages[n-1].Blockers, func(old graph.Blocker) bool { return graph.NodeOf(old.Addr) == graph.NodeOf(b.Addr) }) {
		why = fmt.Sprintf("Stage %d did not unblock %s", n, b.Addr)
	}
	r.note("%s, so this stage is widened to the reference level: all that the %s refers to.", why, b.Argument)
}

// guarded returns what the stage would destroy, now or by running again, without the user having named it.
func (r *run) guarded(s *Stage) []addr.Addr {
	guarded := slices.Clone(s.Unanswered)
	for _, c := range s.Changes {
		// Without a plan as JSON, only a creation can be checked well enough.
		if c.Destroys() || c.Action != "create" && !r.version.Has(runner.PlanJSON) {
			guarded = append(guarded, c.Addr)
		}
	}
	for _, repeat := range s.Repeats {
		guarded = append(guarded, repeat.Addr)
	}
	return slices.DeleteFunc(sortedAddrs(guarded), func(a addr.Addr) bool { return r.AllowEarlyDestroy || slices.Contains(r.Replace, a) })
}

// guard refuses a stage that destroys early with nobody there to see it.
func (r *run) guard(s *Stage) error {
	const remedy = "Approve it at a terminal, or pass -allow-early-destroy"
	switch i := slices.IndexFunc(s.Repeats, func(repeat Repeat) bool { return slices.Contains(s.guarded, repeat.Addr) }); {
	case len(s.guarded) == 0 || r.AllowEarlyDestroy:
		return nil
	case !r.version.Has(runner.PlanJSON):
		return refusal("stage %d would change %s. With %s an early stage may only create; pass -allow-early-destroy to let it do more", s.Number, list(s.guarded), r.version)
	case r.Attended:
		return nil
	case len(s.Unanswered) > 0:
		return refusal("tfstage cannot tell whether staging would replace %s, or run it more than once. %s", list(s.Unanswered), remedy)
	case i >= 0:
		return refusal("%s is replaced in every plan (%s at %s), so it would run in several stages instead of once. %s",
			s.Repeats[i].Addr, s.Repeats[i].Call.Function, s.Repeats[i].Call.Place, remedy)
	}
	return refusal("stage %d would delete or replace %s before the rest can be planned. %s", s.Number, list(s.guarded), remedy)
}
