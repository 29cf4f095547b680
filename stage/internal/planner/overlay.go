package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
	"tfstage/stage/internal/schedule"
)

// planHolding makes the full plan. If that would replace what the run has made, it is made again with those held.
func (s *search) planHolding(ctx context.Context, f *findings) (err error) {
	if leftOver := s.progress.Kept().LeftOver; len(leftOver) > 0 && len(s.Mode.Targets) > 0 && s.Mode.Converges() {
		if err := s.open(); err != nil {
			return err
		}
		f.request.MoreTargets = schedule.LeftOverTargets(s.view(plan.New(nil, nil)), leftOver)
	}
	if f.full, err = s.plan(ctx, f.request); err != nil {
		return err
	} else if f.full.Remote {
		f.settings.NoOverlay = "the plans run remotely, where tfstage adds no files"
		return nil
	}
	held, err := s.holding(ctx, *f)
	if err != nil || held.full == f.full {
		return err
	}
	names := addr.List(list.Map(held.settings.Held, graph.Node.Addr))
	err = s.checkHeld(ctx, *f, held)
	mismatch, is := errors.AsType[schedule.Mismatch](err)
	switch {
	case err == nil:
		s.listener.Note("This run has made " + names + ", and does not change that again. The next run will.")
		*f = held
	case is && s.NoEarlyDestroy:
		return stop.Refusef("the next plan would replace %s, which this run has just made. That cannot be prevented, "+
			"since %s. Approve it at a terminal, or pass -allow-early-destroy", names, mismatch).Because(stop.EarlyDestroy)
	case is:
		s.listener.Warning(fmt.Sprintf("%s is replaced again although this run has made it, since %s", names, mismatch))
		s.progress, f.settings.NoOverlay, err = s.progress.Disowning(held.settings.Held), mismatch.Error(), nil
	}
	return err
}

// holding makes the full plan again until it replaces nothing that can be held. Holding one block can unblock another.
func (s *search) holding(ctx context.Context, f findings) (findings, error) {
	for {
		more, err := s.toHold(ctx, f.full)
		more = slices.DeleteFunc(more, func(n graph.Node) bool { return slices.Contains(f.settings.Held, n) })
		if err != nil || len(more) == 0 {
			return f, err
		}
		s.handled(f.full)
		f.settings.Held = slices.Concat(f.settings.Held, more)
		f.request.Overlay = s.graph.Overlay(graph.Edits{Held: f.settings.Held})
		if f.full, err = s.plan(ctx, f.request); err != nil {
			return f, err
		}
	}
}

// toHold reads a plan's values only if its text shows a replacement of what the run has made.
// If the text hides one, the run stops at it later.
func (s *search) toHold(ctx context.Context, full *runner.Plan) ([]graph.Node, error) {
	hasUUID := func(a addr.Addr) bool { return s.graph != nil && s.progress.Settled(a) && s.graph.SharesUUID(a) }
	makesAgain := func(c *plan.Change) bool {
		return c.Replaces() && s.progress.Made(c.Addr) || c.Actions.Update() && hasUUID(c.Addr)
	}
	if !s.Mode.Converges() || full.File == "" || s.noJSON != nil || !slices.ContainsFunc(full.Outline, makesAgain) {
		return nil, nil
	}
	values, err := s.engine.Values(ctx, full)
	if err != nil {
		return nil, err
	}
	return schedule.ToHold(values, s.progress.Made, hasUUID), nil
}

// checkHeld is checkOverlay for a full plan that holds some blocks, in all that does not depend on those.
func (s *search) checkHeld(ctx context.Context, plain, held findings) error {
	if held.full.File == "" {
		failure := stop.Failure(blocker.PlanFailed(held.full.Diagnostics), nil)
		return schedule.Mismatch{Refusal: errors.New(shortly(failure))}
	}
	plainValues, err := s.engine.Values(ctx, plain.full)
	if err != nil {
		return err
	}
	heldValues, err := s.engine.Values(ctx, held.full)
	if err != nil {
		return err
	}
	affected := s.graph.DependingOn(held.settings.Held)
	compared := func(a addr.Addr) bool { return !affected(graph.NodeOf(a)) }
	return s.checkOverlay(ctx, plain.request, plainValues, heldValues, compared)
}

// checkOverlay returns a Mismatch if a plan with an overlay has other values than the full plan, since something has
// seen the added files. Some values differ in every plan, so that part is planned again to tell those apart.
func (s *search) checkOverlay(
	ctx context.Context, request runner.PlanRequest, full, overlaid *plan.Plan, compared func(addr.Addr) bool,
) error {
	// A value that differs in every plan could hide them.
	if a, found := overlaid.Mentioning(inputs.OverlayPrefix); found {
		return schedule.Mismatch{Refusal: stop.Refusef("%s sees the files that tfstage adds to the folder", a)}
	}
	found := plan.Disagreements(full, overlaid, compared)
	if len(found) == 0 {
		return nil
	}
	request.Within = s.graph.Selecting(list.Map(found, func(d plan.Disagreement) addr.Addr { return d.Addr }), full)
	again, err := s.plan(ctx, request)
	if err != nil {
		return err
	}
	s.handled(again)
	if again.File != "" {
		values, err := s.engine.Values(ctx, again)
		if err != nil {
			return err
		}
		volatile := plan.Disagreements(full, values, compared)
		found = slices.DeleteFunc(found, func(d plan.Disagreement) bool { return slices.Contains(volatile, d) })
	}
	for _, d := range found {
		name := addr.Join(d.Addr.String(), d.Attribute)
		return schedule.Mismatch{Refusal: stop.Refusef("%s changes when tfstage adds its files to the folder", name)}
	}
	return nil
}

// checkKeepsOld returns a Mismatch if a schedule relies on the engine to keep old objects, and this one does not.
func (s *search) checkKeepsOld(ctx context.Context, expected schedule.Schedule) error {
	if !expected.KeepsOld() {
		return nil
	}
	if s.keepsOld == nil {
		keeps, err := s.engine.KeepsOldObjects(ctx)
		if err != nil {
			return err
		}
		s.keepsOld = &keeps
	}
	if !*s.keepsOld {
		return schedule.Mismatch{Refusal: stop.Refusef("this engine did not keep an old object when tfstage tried that")}
	}
	return nil
}
