package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"tfstage/internal/model/durations"
)

// readTimings returns the durations in a report. With no file, the run takes those of its journal.
func readTimings(report string) (durations.Table, error) {
	if report == "" {
		return durations.Table{}, nil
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
