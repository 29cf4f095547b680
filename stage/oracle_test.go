package stage

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

// oracle judges what reaches a scripted engine by the promises in docs/how-it-works.md. It shares no code with what it judges.
// It collects its faults, since a run would recover from a test's panic.
type oracle struct {
	story, faults []string
	count         map[string]int // of what has occurred

	whole     *scriptedPlan // the latest plan without targets
	forecasts []addr.Addr   // the creations behind a blocker in the latest preview
	due       bool          // Between has yet to succeed after an early stage

	commands declaredCommands
	watch
}

// watch is what holds for one command.
type watch struct {
	options Options
	reach
	saved    *scriptedPlan
	permits  map[*scriptedPlan]string
	reviewed *reviewedPreview
	seen     map[string][]entryJSON // by policy
	refused  bool
	settling bool // the last stage has been applied
}

// reviewedPreview is what one approval stands for.
type reviewedPreview struct {
	planned   map[thing]alteration
	forecasts []addr.Addr
	spent     map[thing]bool
}

func (o *oracle) tell(format string, args ...any) {
	o.story = append(o.story, fmt.Sprintf(format, args...))
}

func (o *oracle) fault(format string, args ...any) {
	o.tell("FAULT: "+format, args...)
	o.faults = append(o.faults, fmt.Sprintf(format, args...))
}

// begin starts a command. saved is the plan that it is handed, if any.
func (o *oracle) begin(options Options, mode plan.Mode, saved *scriptedPlan) {
	o.watch = watch{options: options, saved: saved, permits: map[*scriptedPlan]string{}, seen: map[string][]entryJSON{}}
	o.reach = reach{mode: mode, own: map[thing]bool{}, foreign: map[thing]bool{}}
	o.commands.fromNothing = o.commands.fromNothing && !mode.Destroy && !mode.Targeted() && len(mode.Replace) == 0
	if saved == nil {
		o.forecasts = nil
		return
	}
	if o.permits[saved] = "saved"; options.Continue {
		o.review(saved)
	}
}

func (o *oracle) review(first *scriptedPlan) {
	o.reviewed = &reviewedPreview{planned: map[thing]alteration{}, forecasts: o.forecasts, spent: map[thing]bool{}}
	for _, c := range slices.Concat(first.changes, o.whole.changes) {
		o.reviewed.planned[c.thing] = c
	}
}

func (o *oracle) planned(p *scriptedPlan, targets []addr.Addr) {
	o.tell("plan %d %v: %v", p.number, targets, p.changes)
	if !p.targeted {
		o.whole = p
	}
}

func (c alteration) String() string {
	return fmt.Sprintf("\n\t%s %s %v -> %v", c.action, c.thing, c.before, c.after)
}

func (o *oracle) event(event Event) {
	switch e := event.(type) {
	case Expected:
		for _, c := range e.Changes {
			if c.Certainty == record.Foreseen {
				o.forecasts = append(o.forecasts, c.Addr)
			}
		}
	case Proposed:
		o.proposed(e.Record())
	case Handled:
		for _, d := range e.Diagnostics {
			if d.Summary == "" {
				o.fault("a panic: %s", d.Raw)
			}
		}
	}
}

// approved notes a yes. Only a person can say that to a stage outside a preview that was approved.
func (o *oracle) approved(p *scriptedPlan, shown record.Stage) {
	switch {
	case shown.Covered:
		o.permits[p] = "covered"
	case o.reviewed != nil && o.options.Attended:
		o.permits[p] = "an exception"
	case o.reviewed == nil:
		if o.permits[p] = "approved"; o.options.Continue && (p.targeted || o.options.UntilEmpty) {
			o.review(p)
		}
	}
}

func (o *oracle) checked(policy string, data []byte, passes bool) {
	var document documentJSON
	if err := json.Unmarshal(data, &document); err != nil {
		o.fault("%s is given no JSON: %v", policy, err)
	}
	o.tell("%s passes: %t", policy, passes)
	if o.seen[policy] = append(o.seen[policy], document.Changes...); !passes {
		o.refused = true
		o.count["refusal by "+policy]++
	}
}

func (o *oracle) applying(p *scriptedPlan) {
	permit := o.permits[p]
	delete(o.permits, p)
	o.tell("apply %d, as %q", p.number, permit)
	if o.refused {
		o.fault("a stage is applied after a policy's refusal")
	}
	for _, c := range p.changes {
		if permit == "" {
			o.fault("neither approved, covered nor saved: %s", c)
		}
		if excess := o.reviewed.excess(c); permit == "covered" && excess != "" {
			o.fault("applied as covered, but %s: %s", excess, c)
		}
		o.checkOrder(c)
		o.checkReach(c, p)
		for policy, given := range map[string]bool{"Check": o.options.Check != nil, "CheckPreview": o.options.CheckPreview != nil} {
			if given && !slices.ContainsFunc(o.seen[policy], c.is) {
				o.fault("%s has not seen, with its values: %s", policy, c)
			}
		}
	}
	o.commands.permitted = append(o.commands.permitted, o.commands.proposed.Commands...)
	o.count["stage that is "+permit]++
	if o.settling {
		o.count["follow-up stage"]++
	}
}

func (c alteration) is(entry entryJSON) bool { return reflect.DeepEqual(c.entry(), entry) }

// excess says how a change goes beyond the preview, if it does.
func (r *reviewedPreview) excess(c alteration) string {
	if r == nil {
		return "no preview was approved"
	}
	shown, listed := r.planned[c.thing]
	forecast := slices.ContainsFunc(r.forecasts, func(a addr.Addr) bool { return a == c.addr() || a.Name == c.block && a.Key == addr.AnyKey })
	switch {
	case r.spent[c.thing]:
		return "its entry is spent"
	case !listed && forecast && c.action == "create":
		return ""
	case !listed:
		return "it is not in the preview"
	case c.action != shown.action && (shown.action != "replace" || c.action == "delete"):
		return "the preview has " + shown.action
	}
	places := func(t traits) []string { return append([]string{t.id, t.shape, t.label}, t.names[:]...) }
	if !slices.EqualFunc(places(shown.after), places(c.after), func(then, now string) bool { return then == notKnown || then == now }) {
		return fmt.Sprint("the preview has the values ", shown.after)
	}
	return ""
}

// made spends the approval of a change, and each policy's look at it.
func (o *oracle) made(c alteration) {
	o.noteMade(c)
	o.commands.created = append(o.commands.created, c.block)
	if o.reviewed != nil {
		o.reviewed.spent[c.thing] = true
	}
	for policy, entries := range o.seen {
		o.seen[policy] = slices.DeleteFunc(entries, c.is)
	}
}

func (o *oracle) applied(p *scriptedPlan, applied *runner.Applied) {
	o.tell("done: %v, failed: %t", applied.Done, applied.Failed)
	o.due = o.due || !o.mode.Destroy && o.options.Between != nil && p.targeted && !o.settling && len(applied.Done) > 0
	if !o.mode.Destroy {
		o.noteDue(applied)
	}
	o.settling = o.settling || !p.targeted && !applied.Failed
	if applied.Failed && len(applied.Done) > 0 {
		o.count["apply that stops part-way"]++
	}
}

func (o *oracle) ranBetween(works bool) {
	o.tell("Between works: %t", works)
	if o.mode.Destroy {
		o.fault("a command runs in a destroy")
	}
	if o.due = o.due && !works; !works {
		o.count["failure of Between"]++
	}
}

// ended judges the end of an apply command.
func (o *oracle) ended(result *Result) {
	o.tell("%s: %v", result.Outcome, result.Stop)
	o.count["outcome "+string(result.Outcome)]++
	o.countReach(result)
	if o.mode.Destroy {
		if result.Outcome == stop.Converged && !o.mode.Targeted() && len(result.Stages) > 0 {
			o.due, o.commands.due = false, nil
		}
		return
	}
	if result.Outcome == stop.Converged && o.due {
		o.fault("the run has converged, and Between is still due")
	}
	if result.Outcome == stop.Converged && len(o.commands.due) > 0 {
		o.fault("the run has converged, and the commands of %v are still due", o.commands.due)
	}
	if last := len(result.Stages) - 1; result.Outcome == stop.Incomplete && last >= 0 && len(result.Stages[last].Record().WarningsOf(record.OutsidePreview)) > 0 {
		o.count["stop outside the preview"]++
	}
}
