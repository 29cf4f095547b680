package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// untold is what the engine says of an apply to people but in no event, as far as the plan holds it.
type untold struct {
	imports     []object
	deposedKeys map[object]string // of old objects that an earlier apply left
}

// object is an instance with the id that the engine prints for it.
type object struct{ address, id string }

// untoldOf reads a plan's JSON. That is slow, so it is asked for only if the rendering shows a need.
func (e *Engine) untoldOf(ctx context.Context, p *Plan) (untold, error) {
	if p.shown == nil && p.Counts.Import == 0 && !strings.Contains(p.Rendering, "(deposed object ") {
		return untold{}, nil
	}
	shown, err := e.Show(ctx, p)
	if err != nil {
		return untold{}, err
	}
	var document struct {
		Changes []struct {
			Address, Deposed string
			Change           struct {
				Importing *struct{ ID string }
				Before    struct{ ID, Name json.RawMessage }
			}
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal(shown, &document); err != nil {
		return untold{}, fmt.Errorf("reading the engine's JSON: %w", err)
	}
	found := untold{deposedKeys: map[object]string{}}
	for _, c := range document.Changes {
		if c.Change.Importing != nil {
			found.imports = append(found.imports, object{c.Address, c.Change.Importing.ID})
		}
		if c.Deposed != "" {
			found.deposedKeys[object{c.Address, firstString(c.Change.Before.ID, c.Change.Before.Name)}] = c.Deposed
		}
	}
	return found, nil
}

// firstString returns the first of the values that is a string and not empty.
func firstString(values ...json.RawMessage) string {
	for _, value := range values {
		var text string
		if json.Unmarshal(value, &text) == nil && text != "" {
			return text
		}
	}
	return ""
}
