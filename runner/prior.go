package runner

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// A saved plan holds the state that it starts from, so reading that costs no call unless the plan is encrypted.

// The states inside a plan: after its refresh and its reads, and before them.
const refreshedState, storedState = "tfstate", "tfstate-prev"

// readPrior notes the markers of the state that a plan starts from, and whether someone else has written that state.
// hasNone says that the plan would have shown a marker.
func (e *Engine) readPrior(ctx context.Context, p *Plan, hasNone bool) error {
	version, err := e.Version()
	if err != nil || p.File == "" || p.Remote {
		return err
	}
	prior, markers := stateInside(p.File, refreshedState), plan.Markers{}
	p.Encrypted = prior == nil && version.Tofu
	switch {
	case prior != nil:
		p.StateChanged, p.FromNothing = e.revision != nil && *e.revision != prior.Revision, len(prior.Resources) == 0
		e.revision, markers = &prior.Revision, prior.Only(addr.Addr.IsMarker).Markers
		p.SameReads = sameReads(prior, p.File)
	case p.Encrypted && !hasNone:
		values, err := e.decode(ctx, p)
		if err != nil {
			return err
		}
		p.FromNothing, markers = len(values.Objects) == 0, values.Markers
	}
	if version.Has(builtinData) {
		p.Markers = markers
	}
	return nil
}

// stateInside returns nil for an encrypted plan, for one of Terraform 0.11, and for what the engine will reject.
func stateInside(planFile, name string) *plan.StateFile {
	archive, err := zip.OpenReader(planFile)
	if err != nil {
		return nil
	}
	defer archive.Close()
	content, err := archive.Open(name)
	if err != nil {
		return nil
	}
	state, err := plan.ReadStateFile(content)
	if err != nil {
		return nil
	}
	return &state
}

func sameReads(refreshed *plan.StateFile, planFile string) (same []addr.Addr) {
	isRead := func(a addr.Addr) bool { return !a.Managed() }
	reads := refreshed.Only(isRead).Objects
	if len(reads) == 0 {
		return nil
	}
	before := cmp.Or(stateInside(planFile, storedState), &plan.StateFile{}).Only(isRead)
	for _, now := range reads {
		if was := before.Object(now.Addr); was != nil && bytes.Equal(was.Values, now.Values) {
			same = append(same, now.Addr)
		}
	}
	return same
}
