package ui

import (
	"fmt"
	"io"
	"slices"

	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// WriteWhatFollows says that a saved plan is only an early stage, and what comes after it. A note of the first release has no preview.
func WriteWhatFollows(w io.Writer, s record.Stage, preview *record.Preview) error {
	if preview == nil || preview.Partial {
		return WriteText(w, fmt.Sprintf("\ntfstage: this plan is only stage %d. More stages follow, for:\n", s.Number)+
			listed("  ", s.Blockers, blockerName, inNote))
	}
	later := record.Preview{}
	for _, c := range preview.Changes {
		if c.KeepsOld && c.Stage == s.Number {
			c.Action, c.Deposed, c.Stage = string(plan.Delete), "old", preview.LastStage
		}
		if c.Stage > s.Number {
			later.Changes = append(later.Changes, c)
		}
	}
	text := fmt.Sprintf("\ntfstage: this plan is only stage %d of %d expected. The later stages have %s\n", s.Number, preview.LastStage, toDo(totalOf(later)))
	text += listed("", changeEntries(changesOf(later), fewestGrouped), func(e entry) string { return e.text }, inNote)
	for _, note := range slices.Concat(totalNotes(later), list.Map(preview.Commands, commandText), needsNotes(preview.Needs)) {
		text += note + "\n"
	}
	return WriteText(w, text+helpersText("", s))
}
