package runner

import (
	"bytes"
	"context"
	"os"
	"slices"
	"time"

	"tfstage/internal/model/plan"
)

// unsavedState is where the engine leaves a state that its backend would not take.
const unsavedState = "errored.tfstate"

// unsavedStateTime returns when that file was written, or the zero time.
func (e *Engine) unsavedStateTime() time.Time {
	info, err := os.Stat(e.Resolve(unsavedState))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// HasUnpushedState reports whether errored.tfstate was written after since, and
// may hold something that the backend's state lacks.
func (e *Engine) HasUnpushedState(ctx context.Context, since time.Time) bool {
	if !e.unsavedStateTime().After(since) {
		return false
	}
	// What cannot be read cannot be told to have been pushed.
	unsaved, err := decoded(e.show(ctx, unsavedState))
	if err != nil {
		return true
	}
	current, err := e.State(ctx)
	return err != nil || !slices.EqualFunc(unsaved.Objects, current.Objects, func(a, b *plan.Object) bool {
		return a.Addr == b.Addr && bytes.Equal(a.Values, b.Values)
	})
}
