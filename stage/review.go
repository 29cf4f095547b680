package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"

	"tfstage/internal/addr"
	"tfstage/internal/inputs"
	"tfstage/internal/plan"
	"tfstage/internal/record"
	"tfstage/internal/stop"
	"tfstage/runner"
	"tfstage/stage/internal/preview"
	"tfstage/state"
)

// This file is about the preview as a whole: showing it, checking it, and one approval of all of it.

// showPreview tells of the whole run before its first blocked stage.
func showPreview(r *run, p *proposal) {
	if p.ahead == nil || r.result.Outlook != nil || r.settling {
		return
	}
	r.result.Outlook = outlookOf(p.ahead, r.chdir())
	if p.record.Early {
		noteGuessedTimes(r)
		r.result.Outlook.Rendering = p.whole.Rendering
		r.Events(Expected{r.result.Outlook})
	}
}

func noteGuessedTimes(r *run) {
	if times := r.result.Outlook.Preview.Times; r.Fastest && times != nil && times.Measured == 0 {
		r.Events(Note{stop.NoDurations})
	}
}

// checkPreview runs the user's check of all that is known of the run: before the
// first stage, and before any other with a change that it has not seen with its values.
func checkPreview(ctx context.Context, r *run, p *proposal) error {
	first, outlook := r.seen == nil, r.result.Outlook
	switch {
	case r.CheckPreview == nil || !first && !p.Plan.HasChanges:
		return nil
	case r.planner.blindEngine != "":
		return stop.Refuse(stop.CheckImpossible{Engine: r.planner.blindEngine})
	case first && p.record.Early && (outlook == nil || outlook.Preview.Partial):
		return stop.Refuse(stop.NoPreview{})
	}
	values, err := r.readValues(ctx, p)
	if err != nil || !first && r.seen.Has(values) {
		return err
	}
	data, err := previewJSON(ctx, r, p)
	if err == nil {
		values, err = plan.Decode(data)
	}
	if err != nil {
		return err
	}
	if err := r.CheckPreview(ctx, data); err != nil {
		return stop.Refuse(stop.CheckRefused{Stage: p.Number, Preview: true, Err: err})
	}
	r.seen = r.seen.With(values)
	return nil
}

func previewJSON(ctx context.Context, r *run, p *proposal) ([]byte, error) {
	own, err := r.engine.Show(ctx, p.Plan)
	switch {
	case err != nil || !p.record.Early:
		return own, err
	case p.saved:
		return preview.PlanJSON(own, own, r.result.Outlook.Preview.Changes)
	case p.ahead.Basis() != plan.WholePlan:
		// What an earlier whole plan had was checked then, and would now lack its values.
		unplanned := slices.DeleteFunc(p.ahead.Record().Changes, func(c record.PreviewChange) bool { return c.Certainty == record.ByEngine })
		return preview.PlanJSON(own, own, unplanned)
	}
	whole, err := r.engine.Show(ctx, p.whole)
	if err != nil {
		return nil, err
	}
	return preview.PlanJSON(whole, own, p.ahead.Record().Changes)
}

// compareWithApproval notes in a stage's record whether the approval of the preview covers it.
func compareWithApproval(ctx context.Context, r *run, p *proposal) error {
	if r.approval == nil || !p.Plan.HasChanges || p.saved {
		return nil
	}
	values, err := r.readValues(ctx, p)
	if err != nil {
		return err
	}
	outside := r.approval.Outside(values, setsIn(ctx, r, values))
	p.record.Cautions = append(p.record.Cautions, outside...)
	// A changed file is something that the person has to be asked about again.
	p.record.Covered = len(outside)+len(p.record.CautionsOf(record.ChangedFile)) == 0
	return nil
}

// approve asks about a stage. With Continue, the answer about the first early one stands for its whole preview.
func approve(ctx context.Context, r *run, p *proposal) error {
	if r.approval != nil && !p.record.Covered && !r.Attended {
		return &stop.Error{Kind: stop.Incomplete, Cause: stop.OutsidePreview{Stage: p.Number}}
	}
	if err := r.Approver.Approve(ctx, p.Stage); err != nil {
		return err
	}
	if r.Continue && r.approval == nil && p.record.Early && !r.settling {
		// These digests never leave the process, so they need no secret key.
		r.approval = &preview.Approval{Preview: r.result.Outlook.Preview, Known: preview.Key{}.Digests(p.ahead.Planned())}
	}
	return nil
}

func keyOf(ctx context.Context, r *run, p *proposal) (preview.Key, error) {
	// A remote plan's file holds only the name of its run, which is no secret.
	if p.Plan.Remote && !p.values.Withheld {
		content, err := r.engine.Show(ctx, p.Plan)
		return preview.KeyOf(content), err
	}
	content, err := os.ReadFile(p.Plan.File)
	return preview.KeyOf(content), err
}

// configuration returns the digests of the configuration files alone. A saved plan brings its own variables.
func configuration(snapshot inputs.Snapshot) map[string]string {
	files := maps.Clone(snapshot.Files)
	maps.DeleteFunc(files, func(name, _ string) bool { return !inputs.ConfigFile.MatchString(path.Base(name)) })
	return files
}

// reviewOf returns what lets a later run go on inside the preview of a stage that is being saved.
func reviewOf(ctx context.Context, r *run, p *proposal) (*record.Review, error) {
	key, err := keyOf(ctx, r, p)
	review := &record.Review{
		Workspace: r.planner.inputs.Workspace, Flags: r.CommandLine.Kept,
		Files: key.Each(configuration(*r.planner.inputs)), Digests: key.Digests(p.ahead.Planned()),
	}
	if p.Plan.Remote {
		review.Variables = r.engine.GivenVariables()
	}
	for _, s := range p.ahead.Records() {
		review.Guarded = addr.Sorted(slices.Concat(review.Guarded, r.policy().Consent.Guarded(s)))
	}
	return review, err
}

// resumeReview checks that a saved stage may be gone on from, and returns the approval that its review stands for.
func resumeReview(ctx context.Context, r *run, p *proposal, note *state.SavedStage) (*preview.Approval, error) {
	if note != nil && (note.Preview == nil || note.Review == nil) || r.planner.blindEngine != "" {
		return nil, stop.Refuse(stop.NoPreview{})
	}
	values, err := r.readValues(ctx, p)
	if err != nil {
		return nil, err
	}
	if values.Withheld {
		return nil, plan.ErrWithheld
	}
	if err := cmp.Or(r.engine.ReuseVariables(variablesToReuse(p, note)), r.planner.checkInputs()); err != nil {
		return nil, err
	}
	if note == nil {
		return nil, checkIsLastStage(ctx, r, p)
	}
	key, err := keyOf(ctx, r, p)
	if err != nil {
		return nil, err
	}
	now := inputs.Snapshot{Files: key.Each(configuration(*r.planner.inputs))}
	if changed := now.ChangedSince(inputs.Snapshot{Files: note.Review.Files}); len(changed) > 0 {
		return nil, stop.Refuse(stop.NotReviewed{Files: changed})
	}
	if workspace := r.planner.inputs.Workspace; workspace != note.Review.Workspace {
		return nil, stop.Refuse(stop.OtherWorkspace{Reviewed: note.Review.Workspace, Selected: workspace})
	}
	if err := r.policy().Consent.Guard(p.record, p.guarded); err != nil {
		return nil, err
	}
	if err := r.policy().Consent.Guard(record.Stage{}, note.Review.Guarded); err != nil {
		return nil, err
	}
	return &preview.Approval{Preview: *note.Preview, Known: note.Review.Digests, Key: key}, nil
}

// variablesToReuse leaves out those of a remote workspace. A run shows what it is given, and they may be secret.
func variablesToReuse(p *proposal, note *state.SavedStage) *plan.Plan {
	variables := maps.Clone(p.values.Variables)
	if p.Plan.Remote {
		maps.DeleteFunc(variables, func(name string, _ json.RawMessage) bool {
			return note == nil || !slices.Contains(note.Review.Variables, name)
		})
	}
	return &plan.Plan{Variables: variables}
}

// checkIsLastStage refuses a saved plan with no note, if it is an early stage that has lost it.
func checkIsLastStage(ctx context.Context, r *run, p *proposal) error {
	onlyRemoves := !slices.ContainsFunc(p.values.Pending(), func(c *plan.Change) bool { return !c.Removes() })
	if p.values.Complete || onlyRemoves && len(p.values.Remaining()) == 0 {
		return nil
	}
	// Not every engine's JSON tells whether a plan has targets. But only a blocked configuration has early stages.
	whole, err := r.plan(ctx, runner.PlanRequest{Speculative: p.Plan.Remote})
	if err == nil && whole.Failed {
		return stop.Refuse(stop.NoPreview{})
	}
	return err
}
