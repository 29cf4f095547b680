package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"tfstage/cli/ui"
	"tfstage/internal/model/durations"
	"tfstage/stage"
)

// recordFile is a file of -report or -summary.
type recordFile struct {
	flag   string
	file   *os.File
	render func(io.Writer, *stage.Result, ui.Invocation) error
}

type records []recordFile

// openRecords opens the files before the run, so that a bad path costs nothing
// and an earlier run's report is never taken for this one's.
func openRecords(report, summary string) (records, error) {
	var opened records
	open := func(r recordFile, path string, mode int) (err error) {
		if path == "" {
			return nil
		}
		if r.file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY|mode, 0o644); err != nil {
			return fmt.Errorf("cannot write the file of -%s: %w; give a path in a folder that exists and is writable", r.flag, err)
		}
		opened = append(opened, r)
		return nil
	}
	if err := open(recordFile{flag: "summary", render: ui.WriteSummary}, summary, os.O_APPEND); err != nil {
		return nil, err
	}
	err := open(recordFile{flag: "report", render: ui.WriteReport}, report, os.O_TRUNC)
	return opened, err
}

func (all records) write(result *stage.Result, how ui.Invocation) (failures error) {
	for _, r := range all {
		if err := errors.Join(r.render(r.file, result, how), r.file.Close()); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the run's outcome is %s, but the file of -%s could not be written: %w", result.Outcome, r.flag, err))
		}
	}
	return failures
}

// summaryDetails returns nil unless there is a summary that is to have them.
func (inv Invocation) summaryDetails() *ui.Details {
	switch {
	case inv.Settings.Value("summary") == "" || !inv.Settings.Bool("summary-details", false):
		return nil
	case inv.Flags.Bool("show-sensitive", false):
		return &ui.Details{NoDiffs: "with -show-sensitive they hold secrets"}
	case inv.Flags.Bool("json", false):
		return &ui.Details{NoDiffs: "with -json the engine prints none"}
	}
	return &ui.Details{}
}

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
