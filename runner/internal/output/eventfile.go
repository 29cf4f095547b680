package output

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// EventFile is the user's file of -json-into, which gets the events of every plan that worked and of every apply.
type EventFile struct {
	Path  string // empty if the user named none
	begun bool
}

// AddFile adds the events that the engine wrote into a private file.
func (f *EventFile) AddFile(private string) error {
	if f.Path == "" {
		return nil
	}
	events, err := os.ReadFile(private)
	if err != nil {
		return fmt.Errorf("no events were written for -json-into: %w", err)
	}
	return f.Add(string(events))
}

// Add adds the events of one call. The first call takes the place of what the file held.
func (f *EventFile) Add(events string) error {
	if f.Path == "" {
		return nil
	}
	mode, lines := os.O_TRUNC, slices.Collect(strings.Lines(events))
	if f.begun {
		mode = os.O_APPEND
		// One stream has one version event.
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"type":"version"`) })
	}
	file, err := os.OpenFile(f.Path, os.O_CREATE|os.O_WRONLY|mode, 0o600)
	if err == nil {
		_, err = file.WriteString(strings.Join(lines, ""))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the file of -json-into: %w", err)
	}
	f.begun = true
	return nil
}
