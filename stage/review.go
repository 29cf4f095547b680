package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/owed"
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
	if err := r.CheckPreview(record.WithStage(ctx, p.record), data); err != nil {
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
	if len(p.record.CautionsOf(record.ChangedFile)) > 0 {
		r.approval = nil // it was for another configuration
	}
	if r.Continue && !r.continued && p.Plan.HasChanges && (p.record.Early || r.UntilEmpty) {
		p.record.Approves = record.WholePreview
	}
	if r.approval == nil || !p.Plan.HasChanges || p.saved {
		return nil
	}
	values, err := r.readValues(ctx, p)
	if err != nil {
		return err
	}
	outside := r.approval.Outside(values, setsIn(ctx, r, values))
	p.record.Cautions = append(p.record.Cautions, outside...)
	p.record.Covered, p.record.Approves = len(outside) == 0, record.Exception
	return nil
}

// approve asks about a stage. With Continue, the answer about the first one stands for its whole preview.
func approve(ctx context.Context, r *run, p *proposal) error {
	if r.continued && !p.record.Covered && !r.Attended {
		return &stop.Error{Kind: stop.Incomplete, Cause: stop.OutsidePreview{Stage: p.Number}}
	}
	if err := r.Approver.Approve(ctx, p.Stage); err != nil || p.record.Approves != record.WholePreview {
		return err
	}
	// These digests never leave the process, so they need no secret key.
	r.continued, r.approval = true, &preview.Approval{Preview: preview.OfLastStage(p.values, p.Number), Known: preview.Key{}.Digests(p.values.Changes)}
	if p.record.Early {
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

// reviewedFiles returns the digests of the files that a review binds. Only a local plan can pass all of its variables on.
func reviewedFiles(snapshot inputs.Snapshot, remote bool) map[string]string {
	files := maps.Clone(snapshot.Files)
	maps.Copy(files, snapshot.Generated)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return !inputs.ConfigFile.MatchString(path.Base(name)) && (!remote || !inputs.IsAutomatic(name))
	})
	return files
}

// reviewOf returns what lets a later run go on from a stage that is being saved.
func reviewOf(ctx context.Context, r *run, p *proposal) (*record.Review, error) {
	key, err := keyOf(ctx, r, p)
	if err != nil {
		return nil, err
	}
	automatic, err := automaticVariables(r.engine)
	if err != nil {
		return nil, err
	}
	snapshot, given := *r.planner.inputs, r.engine.GivenVariables()
	review := &record.Review{
		Workspace: snapshot.Workspace, Backend: key.Each(snapshot.Backend), Files: key.Each(reviewedFiles(snapshot, p.Plan.Remote)),
		Flags: r.CommandLine.Kept, Commands: key.Commands(r.CommandLine.Unkept), Digests: key.Digests(nil),
		Ephemeral: slices.DeleteFunc(slices.Concat(given, automatic), func(name string) bool { return !r.planner.graph.Ephemeral(name) }),
	}
	if p.Plan.Remote {
		review.Variables = given
	}
	if !p.record.Early {
		return review, nil
	}
	review.Digests = key.Digests(p.ahead.Planned())
	for _, s := range p.ahead.Records() {
		review.Guarded = addr.Sorted(slices.Concat(review.Guarded, r.policy().Consent.Guarded(s)))
	}
	return review, nil
}

// resumeReview checks that a saved stage may be gone on from, and returns the approval that its review stands for.
func resumeReview(ctx context.Context, r *run, p *proposal, note *state.SavedStage) (*preview.Approval, error) {
	if note != nil && (note.Review == nil || p.record.Early && note.Preview == nil) || r.planner.blindEngine != "" {
		return nil, stop.Refuse(stop.NoPreview{})
	}
	values, err := r.readValues(ctx, p)
	if err != nil {
		return nil, err
	}
	if values.Withheld {
		return nil, plan.ErrWithheld
	}
	if err := cmp.Or(reuseVariables(r, p, note), r.planner.checkInputs()); err != nil {
		return nil, err
	}
	if note == nil {
		return &preview.Approval{}, checkIsLastStage(ctx, r, p)
	}
	key, err := keyOf(ctx, r, p)
	if err == nil {
		err = checkSameInputs(ctx, r, p, note, key)
	}
	if err != nil || !p.record.Early {
		return &preview.Approval{}, err
	}
	if err := r.policy().Consent.Guard(p.record, p.guarded); err != nil {
		return nil, err
	}
	if err := r.policy().Consent.Guard(record.Stage{}, note.Review.Guarded); err != nil {
		return nil, err
	}
	return &preview.Approval{Preview: *note.Preview, Known: note.Review.Digests, Key: key}, nil
}

func checkSameInputs(ctx context.Context, r *run, p *proposal, note *state.SavedStage, key preview.Key) error {
	review, now := note.Review, *r.planner.inputs
	if changed := inputs.Differing(key.Each(reviewedFiles(now, p.Plan.Remote)), review.Files); len(changed) > 0 {
		return stop.Refuse(stop.NotReviewed{Files: changed})
	}
	if now.Workspace != review.Workspace {
		return stop.Refuse(stop.OtherWorkspace{Reviewed: review.Workspace, Selected: now.Workspace})
	}
	given := key.Commands(r.CommandLine.Commands)
	for _, command := range review.Commands {
		if command.Flag != "between" && !slices.Contains(given, command) {
			return stop.Refuse(stop.CommandMissing{Flag: command.Flag})
		}
	}
	if review.Backend == nil {
		// An earlier release kept no backend, but it kept what the stage's objects were.
		current, err := r.engine.State(ctx)
		if err == nil && !owed.Unapplied(note, current) {
			return stop.Refuse(stop.OtherBackend{})
		}
		return err
	}
	if changed := inputs.Differing(key.Each(now.Backend), review.Backend); len(changed) > 0 {
		return stop.Refuse(stop.OtherBackend{Settings: changed})
	}
	return nil
}

// reuseVariables gives the later stages the variables of a saved plan.
func reuseVariables(r *run, p *proposal, note *state.SavedStage) error {
	automatic, err := automaticVariables(r.engine)
	if err != nil {
		return err
	}
	review, given := &record.Review{}, r.engine.GivenVariables()
	if note != nil {
		review = note.Review
	}
	isSet := func(name string) bool { return slices.Contains(given, name) || slices.Contains(automatic, name) }
	if i := slices.IndexFunc(review.Ephemeral, func(name string) bool { return !isSet(name) }); i >= 0 {
		return stop.Refuse(stop.VariableMissing{Name: review.Ephemeral[i]})
	}
	variables := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(p.values.Variables)) {
		// A remote run shows what it is given, and the workspace's own variables may be secret.
		ofWorkspace := p.Plan.Remote && !slices.Contains(review.Variables, name)
		switch {
		case r.planner.graph.Ephemeral(name): // the plan has its default
		case ofWorkspace && note != nil && slices.Contains(given, name):
			return stop.Refuse(stop.VariableAdded{Name: name})
		case ofWorkspace:
		case p.Plan.Remote || isSet(name) || !p.values.HasDefault(name):
			variables[name] = p.values.Variables[name]
		}
	}
	return r.engine.ReuseVariables(&plan.Plan{Variables: variables})
}

// destroysAll reports whether a saved plan may be that of a destroy.
func destroysAll(values *plan.Plan) bool {
	return !slices.ContainsFunc(values.Remaining(), addr.Addr.Managed) && !slices.ContainsFunc(values.Pending(), func(c *plan.Change) bool { return !c.Removes() })
}

// checkIsLastStage refuses a saved plan with no note, if it is an early stage that has lost it.
func checkIsLastStage(ctx context.Context, r *run, p *proposal) error {
	if p.values.Complete || destroysAll(p.values) {
		return nil
	}
	// Not every engine's JSON tells whether a plan has targets. But only a blocked configuration has early stages.
	whole, err := r.plan(ctx, runner.PlanRequest{Speculative: p.Plan.Remote})
	if err == nil && whole.Failed {
		return stop.Refuse(stop.NoPreview{})
	}
	return err
}
