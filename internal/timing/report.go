package timing

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tfstage/internal/addr"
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
	var report struct {
		FormatVersion int `json:"format_version"`
		Outcome       string
		Stages        []struct {
			Changes []struct {
				Address addr.Addr
				Action  string
				Seconds float64
			}
		}
	}
	switch err := json.Unmarshal(data, &report); {
	case err != nil:
		return Table{}, fmt.Errorf("it is damaged, or no report: %w", err)
	case report.FormatVersion > 1:
		return Table{}, errors.New("it was written by a newer tfstage")
	case report.FormatVersion < 1 || report.Outcome == "":
		return Table{}, errors.New("it is no report")
	}
	var entries []Entry
	for _, stage := range report.Stages {
		for _, c := range stage.Changes {
			if c.Seconds < 0 || c.Seconds > maxSeconds {
				return Table{}, fmt.Errorf("it is damaged: %s cannot have taken %g seconds", c.Address, c.Seconds)
			}
			entries = append(entries, Entry{c.Address, c.Action, c.Seconds})
		}
	}
	table := New(entries)
	table.Asked = true
	return table, nil
}
