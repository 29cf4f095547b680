package graph

import (
	"cmp"
	"errors"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// Facts is what the engine has shown.
type Facts struct {
	Values *plan.Plan
	// Failed blocks raised an error. Of the Suspects some did, unless Values shows them planned.
	Failed, Suspects []Node
	// Targets and Excludes are the user's -target and -exclude.
	Targets, Excludes []addr.Addr
}

// View is a configuration seen together with one set of facts.
type View struct {
	*Graph
	facts    Facts
	basis    plan.Basis
	failed   []Node
	blocked  *deps.Downstream
	excluded *deps.Downstream
	targeted map[Node]bool // nil without -target
	planned  map[Node]bool
	ev       *eval.Evaluator
	// These are set by Expecting: the results that a trial plan is given, and what the engine had planned without them.
	expected      map[addr.Addr]*plan.Object
	plannedBefore map[Node]bool

	examined, unanswered map[Node]bool
	degraded             error
	predicted            []*plan.Change
	state                *plan.Plan          // that edits have to keep, if it is not the one of the facts
	reparsed             int                 // bytes, for the edits that were tried
	lines                map[string][]string // of the files that advice has quoted
}

// View returns g seen with facts.
func (g *Graph) View(facts Facts) *View {
	v := &View{
		Graph: g, facts: facts, basis: facts.Values.Basis,
		planned: map[Node]bool{}, examined: map[Node]bool{}, unanswered: map[Node]bool{}, lines: map[string][]string{},
	}
	v.applyTargets()
	for _, c := range facts.Values.Changes {
		if v.basis == plan.FullPlan && !c.Removes() {
			for _, n := range NodeOf(c.Addr).Enclosing() {
				v.planned[n] = true
			}
		}
	}
	v.failed = slices.Concat(facts.Failed, list.Filter(facts.Suspects, func(n Node) bool {
		return !v.planned[n] && v.isTargeted(n)
	}))
	v.blocked = g.deps.Downstream(v.failed...)
	inputs := eval.Inputs{Rules: g.rules, Workspace: g.workspace, Values: facts.Values}
	if v.basis.CoversAll() {
		inputs.Reached = v.reached
	} else {
		// Terraform 1.3 leaves those flags out, and of the rules only this one identifies such an old engine.
		inputs.FlagsIncomplete = !g.rules.Refines
	}
	v.ev = eval.New(g.deps, inputs)
	return v
}

// Advanced returns the view after more stages, with values in place of the failed plan's.
func (v *View) Advanced(values *plan.Plan) *View {
	return v.View(Facts{Values: values.As(plan.ExpectedPlan), Failed: v.failed})
}

// WithValues returns the same view of the failures with the values of a plan that worked.
func (v *View) WithValues(values *plan.Plan) *View {
	facts := v.facts
	facts.Values = values.As(v.basis)
	view := v.View(facts)
	// The engine has accepted the keys that come from them.
	view.ev.FlagsIncomplete = false
	return view
}

func (v *View) applyTargets() {
	var excludes []Node
	for _, a := range v.facts.Excludes {
		if n := NodeOf(a); n.Whole() {
			excludes = append(excludes, deps.CallOf(n.Path))
		} else {
			excludes = append(excludes, n)
		}
	}
	v.excluded = v.deps.Downstream(excludes...)
	if targets := list.Map(v.facts.Targets, NodeOf); len(targets) > 0 {
		v.targeted = list.Set(deps.Walk(targets, v.DirectNeeds))
	}
}

func (v *View) isTargeted(n Node) bool { return v.targeted == nil || v.targeted[n] }

// wanted reports whether both the user's -target and -exclude leave n in the plan.
func (v *View) wanted(n Node) bool { return v.isTargeted(n) && !v.excluded.Has(n) }

// Selected reports whether a plan with the user's -target and -exclude can have an instance.
func (v *View) Selected(a addr.Addr) bool {
	contains := func(flag addr.Addr) bool { return flag.Contains(a) }
	// A target with a key filters its block, even if another target needs all of it.
	sameBlock := func(target addr.Addr) bool { return target.Unkeyed().Contains(a.Unkeyed()) }
	if slices.ContainsFunc(v.facts.Targets, sameBlock) {
		return slices.ContainsFunc(v.facts.Targets, contains)
	}
	return v.wanted(NodeOf(a)) && !slices.ContainsFunc(v.facts.Excludes, contains)
}

func (v *View) reached(n Node) bool { return v.planned[n] || !v.blocked.Has(n) }

// Blocked reports whether an address's block failed to plan, or depends on one that did.
func (v *View) Blocked(a addr.Addr) bool { return v.blocked.Has(NodeOf(a)) }

// Values returns the plan or the state that v was made with.
func (v *View) Values() *plan.Plan { return v.facts.Values }

// HasFullPlan reports whether Values is a plan of everything.
func (v *View) HasFullPlan() bool { return v.basis.CoversAll() }

// Degraded returns why the first question that could not be answered by value was not.
func (v *View) Degraded() error { return v.degraded }

// Unanswered reports whether it is not known which instances a's block has, or
// whether they get replaced. The other answers about it must then not pass for safe.
func (v *View) Unanswered(a addr.Addr) bool {
	n := NodeOf(a)
	if !v.examined[n] && !v.unanswered[n] {
		v.examined[n] = true
		v.examine(n)
	}
	return v.unanswered[n]
}

// examine asks every question on which the safety of changing n rests,
// so that Unanswered does not depend on what was asked before.
func (v *View) examine(n Node) {
	for _, block := range v.Blocks(n) {
		v.Pending(block)
	}
	var instances []addr.Addr
	v.askAbout(n, func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			instances = append(instances, scope.Address(b, key))
		})
	})
	for _, a := range instances {
		v.AlwaysReplaced(a)
	}
	for _, o := range v.facts.Values.ObjectsOf(n.Path, n.Name) {
		v.Predicted()
		v.AlwaysReplaced(o.Addr)
		v.askAbout(n, func() {
			if scope, b := v.ev.Find(o.Addr); b != nil {
				scope.Triggers(b, o.Addr.Key)
			}
		})
	}
}

// ask runs one question for the evaluator, and reports whether it was answered.
func (v *View) ask(question func()) bool {
	err := v.guard(question)
	v.degraded = cmp.Or(v.degraded, err)
	return err == nil
}

// guard runs a question, and records a fault of tfstage's own.
func (v *View) guard(question func()) error {
	err := v.ev.Guard(question)
	if fault, is := errors.AsType[*bug.Error](err); is {
		v.bugs = append(v.bugs, fault)
	}
	return err
}

// askAbout is ask for a question on which the safety of changing n rests.
func (v *View) askAbout(n Node, question func()) bool {
	answered := v.ask(question)
	if !answered {
		v.unanswered[n] = true
	}
	return answered
}

// moduleOutline returns the module that holds n, with addr.AnyKey for each call that has keys.
func (g *Graph) moduleOutline(n Node) addr.Module {
	var outline addr.Module
	for _, step := range n.Addr().Module.Steps() {
		call := g.deps.Block(Node{Path: outline.Path(), Name: "module." + step.Name})
		if call != nil && call.Repetition() != nil {
			step.Key = addr.AnyKey
		}
		outline = outline.Child(step.Name, step.Key)
	}
	return outline
}

// Blocks returns the address of n in each instance of its module.
// One with addr.AnyKey in it stands for the instances whose keys are not known, or may not be shown.
func (v *View) Blocks(n Node) (blocks []addr.Addr) {
	outline := addr.Addr{Module: v.moduleOutline(n), Name: n.Name}
	if outline.Module.Exact() || !v.askAbout(n, func() {
		for _, scope := range v.ev.Scopes(n.Path) {
			shown := addr.Addr{Module: scope.Shown(), Name: n.Name}
			if shown.Module == scope.Addr || !slices.Contains(blocks, shown) {
				blocks = append(blocks, shown)
			}
		}
	}) {
		return []addr.Addr{outline}
	}
	return blocks
}

// Pending returns the instances of a block, in its module instance, that are yet to change.
func (v *View) Pending(block addr.Addr) (pending []addr.Addr) {
	if v.askAbout(NodeOf(block), func() {
		if b := v.deps.Block(NodeOf(block)); b != nil {
			actual := list.FlatMap(v.scopesShownAs(block), func(s *eval.Scope) []addr.Addr { return s.Pending(b) })
			pending = list.Unique(list.Map(actual, v.ev.Shown))
		}
	}) {
		return pending
	}
	changes := v.facts.Values.ChangesOf(block.Module.Path(), block.Name)
	return plan.AddrsOf(changes, func(c *plan.Change) bool { return c.Pending() && c.Addr.Module == block.Module })
}

// eachInstance calls visit for every instance of a block, as part of a question.
func (v *View) eachInstance(n Node, visit func(*eval.Scope, *config.Block, addr.Key)) {
	if b := v.deps.Block(n); b != nil {
		for _, scope := range v.ev.Scopes(n.Path) {
			for _, key := range scope.Expand(b).Keys {
				visit(scope, b, key)
			}
		}
	}
}
