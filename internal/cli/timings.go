package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
)

// readTimings returns the durations in a report, or with no file those in the journal.
func (inv *invocation) readTimings(report string) (durations.Table, error) {
	if report == "" {
		return inv.journalTimings(), nil
	}
	var table durations.Table
	file, err := os.Open(report)
	if errors.Is(err, fs.ErrNotExist) {
		return durations.Table{Asked: true}, nil // the first run has yet to write it
	}
	if err == nil {
		defer file.Close()
		table, err = durations.FromReport(file)
	}
	if err != nil {
		return table, fmt.Errorf("cannot use %s for -timings: %w; give the -report file of an earlier apply, or leave the flag out", report, err)
	}
	return table, nil
}

func (inv *invocation) journalTimings() durations.Table {
	journal, _ := inv.store().History() // a damaged one has no durations, and is reported when it is written
	var entries []durations.Entry
	for _, run := range journal.Runs {
		for _, s := range run.Stages {
			for _, c := range s.Applied {
				if a, err := addr.Parse(c.Address); err == nil {
					entries = append(entries, durations.Entry{Addr: a, Action: c.Action, Seconds: c.Seconds})
				}
			}
		}
	}
	return durations.New(entries)
}
