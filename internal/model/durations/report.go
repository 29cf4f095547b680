package durations

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxReport = 64 << 20
	// maxSeconds is a month, which no change takes. It keeps sums from overflowing.
	maxSeconds = 31 * 24 * 60 * 60
)

// FromReport reads the durations in the file of an earlier -report.
func FromReport(r io.Reader) (Table, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxReport+1))
	if err != nil {
		return Table{}, err
	}
	if len(data) > maxReport {
		return Table{}, fmt.Errorf("it is larger than %d MiB, which is tfstage's limit", maxReport>>20)
	}
	if len(data) == 0 {
		return Table{Asked: true}, nil // its run was killed
	}
	var report struct {
		FormatVersion int `json:"format_version"`
		Outcome       string
		Earlier       []Entry `json:"earlier_durations"`
		Stages        []struct{ Changes []Entry }
	}
	switch err := json.Unmarshal(data, &report); {
	case err != nil:
		return Table{}, fmt.Errorf("it is damaged, or no report: %w", err)
	case report.FormatVersion > 1:
		return Table{}, errors.New("it was written by a newer tfstage")
	case report.FormatVersion < 1 || report.Outcome == "":
		return Table{}, errors.New("it is no report")
	}
	entries := report.Earlier
	for _, stage := range report.Stages {
		entries = append(entries, stage.Changes...)
	}
	for _, entry := range entries {
		if entry.Seconds < 0 || entry.Seconds > maxSeconds {
			return Table{}, fmt.Errorf("it is damaged: %s cannot have taken %g seconds", entry.Addr, entry.Seconds)
		}
	}
	table := New(entries)
	table.Asked = true
	return table, nil
}
