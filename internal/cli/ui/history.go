package ui

import (
	"fmt"
	"strings"
	"time"

	"tfstage/state"
)

// History prints the journal, oldest run first.
func (c *Console) History(journal state.Journal, asJSON bool) error {
	if asJSON {
		return writeJSON(c.Out, journal)
	}
	if len(journal.Runs) == 0 {
		c.printf("No runs are recorded for this folder and workspace.\n")
	}
	for _, run := range journal.Runs {
		c.printf("%s  %s  %s  %s  %.1fs\n", run.Started.Local().Format(time.DateTime), run.Command, run.Outcome, plural(len(run.Stages), "stage"), run.Seconds)
		for i, s := range run.Stages {
			targets := "everything else"
			if len(s.Targets) > 0 {
				targets = strings.Join(s.Targets, ", ")
			}
			c.printf("  Stage %d (%.1fs): %s\n%s", i+1, s.Seconds, targets,
				listed("    ", s.Applied, func(c state.Change) string { return c.Action + " " + c.Address }))
			if s.Omitted > 0 {
				c.printf("    %d more entries were not recorded\n", s.Omitted)
			}
		}
		c.printf("%s", listed("  ", run.Errors, func(p state.Problem) string {
			return strings.TrimSpace(fmt.Sprintf("Error: %s %s", p.Summary, p.Place))
		}))
	}
	return c.failure()
}
