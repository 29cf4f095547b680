package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/plan"
	"tfstage/runner"
)

// earlyStage returns the narrowest stage that gets further.
func (r *run) earlyStage(ctx context.Context, a *analysis) (*Stage, error) {
	if err := r.hopeless(a); err != nil {
		return nil, err
	}
	if err := r.probeModules(ctx, a); err != nil {
		return nil, err
	}
	for level := graph.ByValue; level <= graph.ByGraph; level++ {
		a.widen(level)
		chosen := r.choose(a)
		if len(chosen.reasons) == 0 {
			continue
		}
		p, changes, err := r.planSafely(ctx, chosen)
		if more := (*blockedAgain)(nil); errors.As(err, &more) {
			// An old engine can hide one blocker behind another that has nothing to do with it.
			if a, err = r.diagnose(slices.Concat(a.errors, more.errors), a.facts); err != nil {
				return nil, err
			}
			return r.earlyStage(ctx, a)
		} else if stop := (*Stop)(nil); errors.As(err, &stop) {
			return nil, r.surprised(err)
		} else if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(changes.Pending(), func(c *plan.Change) bool { return !r.repeatsItself(c.Addr) }) {
			r.previous = a
			return r.describe(chosen, p, changes)
		}
	}
	b := a.blockers[0]
	return nil, r.surprised(&Stop{Outcome: Failed, Diagnostics: a.errors, Message: fmt.Sprintf(
		"no progress: the %s of %s (%s) is still unknown, and nothing that it refers to has a new change to apply. "+
			"Look above it for something that differs in every plan, or use keys that are known at plan time", b.Argument, b.Addr, b.Place)})
}

// repeatsItself reports whether a change to an instance is one that this run has made already.
func (r *run) repeatsItself(a addr.Addr) bool { return r.applied[a] && !slices.Contains(r.owed(), a) }

func (a *analysis) reported() []graph.Blocker {
	return slices.DeleteFunc(slices.Clone(a.blockers), func(b graph.Blocker) bool { return b.Hidden })
}

func (a *analysis) widen(level graph.Level) {
	if level == graph.ByValue {
		return
	}
	reported := a.reported()
	for i, b := range reported {
		reported[i] = a.view.Widen(b, level)
	}
	a.blockers = a.view.Forecast(reported)
}

// hopeless returns why no series of stages can succeed, if that is so.
func (r *run) hopeless(a *analysis) error {
	for _, b := range a.blockers {
		subject := fmt.Sprintf("the %s of %s (%s)", b.Argument, b.Addr, b.Place)
		switch {
		case b.Flaw == nil:
		case b.Flaw.Sensitive:
			return refusal("%s is derived from a sensitive value, which the engine rejects even once it is known; "+
				"key it by something else, or wrap the value in nonsensitive() if it may be shown", subject)
		case b.Flaw.Null:
			return refusal("%s is null or has a null key, which the engine rejects; leave the null out, for example with compact()", subject)
		default:
			return refusal("%s comes from %s at %s, which is unknown in every plan, so no stage can help; "+
				"pass the value in as a variable, or keep it in a resource such as time_static or random_uuid", subject, b.Flaw.Call.Function, b.Flaw.Call.Place)
		}
		for _, s := range b.Sources {
			// A file or a definition is there once it has been written, even if it will be written again.
			if s.Fallback || s.Doubt == graph.Possible || s.Cause == graph.File || s.Cause == graph.Definition {
				continue
			}
			if call := a.view.AlwaysReplaced(s.Addr); call != nil {
				return refusal("%s waits for %s, which %s at %s replaces in every plan, so it would be unknown again after each stage; "+
					"trigger the replacement by something that changes only when it should", subject, s.Addr, call.Function, call.Place)
			}
			if r.repeatsItself(s.Addr) && (s.Doubt == graph.Sure || !b.Hidden) {
				return &Stop{Outcome: Failed, Message: fmt.Sprintf("no progress: %s waits for %s, which was just applied and has a change pending again; "+
					"stop it from differing in every plan, for example with ignore_changes", subject, s.Addr)}
			}
		}
	}
	return nil
}

// probeModules finds the instance keys of modules where the engine saved no
// failed plan. A plan that selects no instance still reads the variables and the
// data sources that those keys come from.
func (r *run) probeModules(ctx context.Context, a *analysis) error {
	var probes []addr.Addr
	for _, b := range a.blockers {
		for _, s := range b.Sources {
			if s.Round == 1 && !s.Addr.Module.Exact() {
				probes = append(probes, a.view.Address(graph.NodeOf(s.Addr)))
			}
		}
	}
	if a.view.Whole() || len(probes) == 0 {
		return nil
	}
	p, err := r.plan(ctx, runner.PlanRequest{Targets: sortedAddrs(probes)})
	if err != nil || p.Failed {
		return err
	}
	values, err := r.values(ctx, p)
	if err == nil {
		a.view = a.view.WithValues(values)
		a.widen(graph.ByReference)
	}
	return err
}

// blockedAgain is a stage's plan failing on blockers that the whole plan did not report.
type blockedAgain struct{ errors []diag.Diagnostic }

func (*blockedAgain) Error() string { return "the stage's own plan is blocked" }
