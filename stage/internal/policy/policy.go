// Package policy gives plans to the user's checks, so that each sees every change with its values before that is applied.
package policy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage/internal/approval"
	"tfstage/stage/step"
)

// Check refuses a plan, given as JSON, by returning an error.
type Check = func(ctx context.Context, plan []byte) error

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
	ctx = record.WithStage(ctx, s.Stage)
	if c.preview != nil && (c.seen == nil || s.Plan.HasChanges && !c.seen.hasAll(contentsOf(s.Values))) {
		if c.seen, err = c.runOnPreview(ctx, s); err != nil {
			return c, err
		}
		c.tried = c.tried || s.Preview != nil && s.Preview.TrialJSON != nil
	}
	if c.stage == nil {
		return c, nil
	}
	data, err := c.show(ctx, s.Plan)
	if err == nil {
		data, err = withoutHelpers(data, s.Helpers)
	}
	if err != nil {
		return c, err
	}
	if err := c.stage(ctx, data); err != nil {
		return c, stop.Refusef("the -check command refused stage %d (%s); change the configuration or the policy",
			s.Number, err)
	}
	return c, nil
}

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
	data, err := c.previewJSON(ctx, s)
	if err == nil {
		data, err = withoutHelpers(data, s.Helpers)
	}
	if err != nil {
		return nil, err
	}
	shown, err := plan.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := c.preview(ctx, data); err != nil {
		return nil, stop.Refusef("the -check-preview command refused the run before stage %d (%s); "+
			"change the configuration or the policy", s.Number, err)
	}
	seen := contentsOf(shown)
	maps.Copy(seen, c.seen)
	return seen, nil
}

func (c Checks) previewJSON(ctx context.Context, s step.Step) ([]byte, error) {
	own, err := c.show(ctx, s.Plan)
	if err != nil || !s.Early {
		return own, err
	}
	// What has been checked with its values is not given again without them.
	valueless := slices.DeleteFunc(slices.Clone(s.Preview.Changes), func(entry record.PreviewChange) bool {
		return !s.Saved && (c.tried || entry.Trial || s.Preview.Full == nil && entry.Certainty != record.Foreseen)
	})
	if s.Saved || s.Preview.Full == nil {
		return merged(valueless, own)
	}
	full, err := c.show(ctx, s.Preview.Full)
	if err != nil {
		return nil, err
	}
	if s.Preview.TrialJSON == nil {
		return merged(valueless, full, own)
	}
	return merged(valueless, full, s.Preview.TrialJSON, own)
}

// content is a digest of one change with its values, or of one invocation.
type content [sha256.Size]byte

type contents map[content]bool

func contentsOf(values *plan.Plan) contents {
	all := contents{}
	for _, c := range values.Changes {
		if c.Acts() {
			all[sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q", c.Addr, c.DeposedKey, c.Actions, c.Import, c.Before, c.After, c.AfterUnknown))] = true
		}
	}
	for _, i := range values.Invocations {
		all[sha256.Sum256(fmt.Appendf(nil, "%q %q %q", i.Name(), i.Config.After, i.Config.AfterUnknown))] = true
	}
	return all
}

func (c contents) hasAll(others contents) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(others)), func(one content) bool { return !c[one] })
}
