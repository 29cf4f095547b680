// Package policy gives plans to the user's checks, so that each sees every change with its values before it is applied.
package policy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/approval"
	"tfstage/stage/step"
)

// Check refuses a plan, given as JSON, by returning an error.
type Check = func(ctx context.Context, about record.Stage, plan []byte) error

// Show returns a saved plan as JSON.
type Show func(context.Context, *runner.Plan) ([]byte, error)

// Checks is the user's checks, with what that of the preview has seen. It is a value: its methods return new ones.
type Checks struct {
	show           Show
	preview, stage Check
	seen           contents // nil until the check of the preview has run
	tried          bool     // it has seen a trial plan
}

// New returns the checks of a run. Either may be nil.
func New(show Show, preview, stage Check) Checks {
	return Checks{show: show, preview: preview, stage: stage}
}

// Run refuses a stage that a check does not pass.
func (c Checks) Run(ctx context.Context, s step.Step) (_ Checks, err error) {
	if s.NoJSON != nil && (c.preview != nil || c.stage != nil) {
		return c, s.NoJSON
	}
	if c.preview != nil && (c.seen == nil || s.Plan.HasChanges && !c.seen.hasAll(contentsOf(s.Values))) {
		if c.seen, err = c.runOnPreview(ctx, s); err != nil {
			return c, err
		}
		c.tried = c.tried || s.Preview != nil && slices.ContainsFunc(s.Preview.Changes, isTried) && (!s.Saved || isShown(s))
	}
	if c.stage == nil {
		return c, nil
	}
	data, err := c.show(ctx, s.Plan)
	if err == nil {
		data, err = withoutHelpers(data, slices.Concat(s.Helpers, s.Markers))
	}
	if err != nil {
		return c, err
	}
	if err := c.stage(ctx, s.Stage, data); err != nil {
		return c, stop.Refusef("the -check command refused stage %d (%s); change the configuration or the policy",
			s.Number, err)
	}
	return c, nil
}

func isTried(c record.PreviewChange) bool { return c.Trial }

// Spend forgets the changes of an applied stage, since one look does not stand for the same change twice.
func (c Checks) Spend(s step.Step) Checks {
	if c.seen != nil && s.Values != nil {
		applied := contentsOf(s.Values)
		c.seen = maps.Clone(c.seen)
		maps.DeleteFunc(c.seen, func(one content, _ bool) bool { return applied[one] })
	}
	return c
}

// runOnPreview returns all that the check has seen, once it has passed what is known of the run now.
func (c Checks) runOnPreview(ctx context.Context, s step.Step) (contents, error) {
	if c.seen == nil && s.Early && (s.Preview == nil || s.Preview.Partial) {
		return nil, approval.ErrNoPreview
	}
	data, err := c.PreviewJSON(ctx, s)
	if err != nil {
		return nil, err
	}
	shown, err := plan.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := c.preview(ctx, s.Stage, data); err != nil {
		return nil, stop.Refusef("the -check-preview command refused the run before stage %d (%s); "+
			"change the configuration or the policy", s.Number, err)
	}
	seen := contentsOf(shown)
	maps.Copy(seen, c.seen)
	return seen, nil
}

// PreviewJSON returns all that is known of the run as one plan.
func (c Checks) PreviewJSON(ctx context.Context, s step.Step) ([]byte, error) {
	if isShown(s) {
		return s.Review.Shown.Plan, nil
	}
	data, err := c.merged(ctx, s)
	if err != nil {
		return nil, err
	}
	return withoutHelpers(data, slices.Concat(s.Helpers, s.Markers))
}

func isShown(s step.Step) bool { return s.Review != nil && s.Review.Shown != nil }

// merged gives an object that no plan has the action "unknown", unless one is expected.
func (c Checks) merged(ctx context.Context, s step.Step) ([]byte, error) {
	own, err := c.show(ctx, s.Plan)
	if err != nil || !s.Early {
		return own, err
	}
	texts := [][]byte{own}
	if !s.Saved && s.Preview.Full != nil {
		full, err := c.show(ctx, s.Preview.Full)
		if err != nil {
			return nil, err
		}
		if texts = [][]byte{full, own}; s.Preview.TrialJSON != nil {
			texts = [][]byte{full, s.Preview.TrialJSON, own}
		}
	}
	plans := make([]plan.Document, len(texts))
	for i, text := range texts {
		if plans[i], err = plan.ReadDocument(text); err != nil {
			return nil, err
		}
		if i < len(texts)-1 {
			plans[i] = plans[i].WithGaps(s.Preview.Gaps) // the stage's own plan is applied as it is
		}
	}
	if len(plans) > 2 {
		plans[0].Entries = list.Filter(plans[0].Entries, func(e plan.Entry) bool { return !s.Preview.Outdated[e.Addr] })
	}
	var valueless []plan.Entry
	for _, change := range s.Preview.Changes {
		// What has been checked with its values is not given again without them.
		checked := c.tried || change.Trial || s.Preview.Full == nil && change.Certainty != record.Foreseen
		if s.Saved || !checked {
			action := cmp.Or(change.Expected, change.Action)
			valueless = append(valueless, plan.Valueless(change.Addr, change.Deposed, action, string(change.Certainty)))
		}
	}
	return plan.Merge(plans, valueless).JSON(), nil
}

// withoutHelpers returns a plan without tfstage's own resources. created is those that the stage adds.
func withoutHelpers(data []byte, created []addr.Addr) ([]byte, error) {
	if !bytes.Contains(data, []byte(`"name":"tfstage_`)) {
		return data, nil
	}
	doc, err := plan.ReadDocument(data)
	if err != nil {
		return nil, err
	}
	// A plan that others have saved can have a resource of the user's with such a name.
	users := map[string]bool{}
	for _, entry := range doc.Entries {
		if entry.Addr.IsHelper() && !entry.Removes() && !slices.Contains(created, entry.Addr) {
			users[entry.Addr.Name] = true
		}
	}
	return doc.JSONWithout(func(name string) bool { return addr.Addr{Name: name}.IsHelper() && !users[name] }), nil
}

// content is a digest of one change with its values, or of one invocation.
type content [sha256.Size]byte

type contents map[content]bool

func contentsOf(values *plan.Plan) contents {
	all := contents{}
	for _, c := range list.Filter(values.Changes, (*plan.Change).Acts) {
		text := fmt.Appendf(nil, "%q %q %q %q %q %q", c.ID(), c.Actions, c.Import, c.Before, c.After, c.AfterUnknown)
		all[sha256.Sum256(text)] = true
	}
	for _, i := range values.Invocations {
		all[sha256.Sum256(fmt.Appendf(nil, "%q %q %q", i.Name(), i.Config.After, i.Config.AfterUnknown))] = true
	}
	return all
}

func (c contents) hasAll(others contents) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(others)), func(one content) bool { return !c[one] })
}
