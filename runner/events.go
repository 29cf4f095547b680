package runner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// With -json-into, the user's file gets the events of every plan that worked and of every apply.

// eventsSuffix names the file for a plan's events, beside the plan.
const eventsSuffix = ".events"

func (e *Engine) keepPlanEvents(p *Plan) error {
	if e.Flags.Value("json-into") == "" {
		return nil
	}
	events, err := os.ReadFile(p.File + eventsSuffix)
	if err != nil {
		return fmt.Errorf("the engine wrote no events for -json-into: %w", err)
	}
	return e.keepEvents(string(events))
}

func (e *Engine) keepEvents(events string) error {
	path := e.Flags.Value("json-into")
	if path == "" {
		return nil
	}
	mode, lines := os.O_TRUNC, slices.Collect(strings.Lines(events))
	if e.keptEvents {
		mode = os.O_APPEND
		// One stream has one version event.
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"type":"version"`) })
	}
	file, err := os.OpenFile(e.Resolve(path), os.O_CREATE|os.O_WRONLY|mode, 0o600)
	if err == nil {
		_, err = file.WriteString(strings.Join(lines, ""))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the file of -json-into: %w", err)
	}
	e.keptEvents = true
	return nil
}
