package ui

import (
	"fmt"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

func countsOf(changes []record.Change) (counts plan.Counts) {
	for _, c := range changes {
		counts = counts.Plus(c.Counts())
	}
	return counts
}

// countWords is the engine's words for the counts of a plan or of an apply. Each is a format for one number.
type countWords struct{ imports, add, change, remove, forget, invoke string }

var (
	planWords  = countWords{"%d to import, ", "%d to add", ", %d to change", ", %d to destroy", ". %d to forget", ". Actions: %d to invoke"}
	applyWords = countWords{"%d imported, ", "%d added", ", %d changed", ", %d destroyed", ", %d forgotten", ". Actions: %d invoked"}
)

func (w countWords) of(c plan.Counts) string {
	ifAny := func(format string, count int) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf(format, count)
	}
	always := fmt.Sprintf(w.add+w.change+w.remove, c.Add, c.Change, c.Remove)
	return ifAny(w.imports, c.Import) + always + ifAny(w.forget, c.Forget) + ifAny(w.invoke, c.Invoke)
}

// toDo prints counts as the engine's "Plan:" line has them.
func toDo(c plan.Counts) string { return planWords.of(c) + "." }

// tally prints counts as the engine's closing line has them.
func tally(c plan.Counts) string { return applyWords.of(c) }
