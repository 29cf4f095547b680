package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/state"
)

// WriteHistory writes the journal, oldest run first.
func WriteHistory(w io.Writer, journal state.Journal, asJSON bool) error {
	switch {
	case asJSON:
		return writeJSON(w, journal)
	case len(journal.Runs) == 0:
		return WriteText(w, "No runs are recorded for this folder and workspace.\n")
	}
	return WriteText(w, strings.Join(list.Map(journal.Runs, runText), ""))
}

func runText(run state.Run) string {
	text := fmt.Sprintf("%s  %s  %s  %s  %.1fs\n", run.Started.Local().Format(time.DateTime), run.Command, run.Outcome, plural(len(run.Stages), "stage"), run.Seconds)
	for i, s := range run.Stages {
		text += fmt.Sprintf("  Stage %d (%.1fs): %s\n", i+1, s.Seconds, cmp.Or(strings.Join(s.Targets, ", "), "everything else"))
		change := func(c durations.Entry) string { return string(c.Action) + " " + c.Addr.String() }
		text += listed("    ", s.Applied, change, inJSON)
		text += ifAny("    %d more entries were not recorded\n", s.Omitted)
	}
	return text + listed("  ", run.Errors, func(p state.Problem) string {
		return strings.TrimSpace(fmt.Sprintf("Error: %s %s", p.Summary, p.Place))
	}, inJSON)
}
