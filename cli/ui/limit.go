package ui

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// The sizes of a summary, in bytes. The changes and their diffs get what the other parts leave.
const (
	summaryLimit = 60_000 // GitHub takes 65,536 characters in a comment
	partBudget   = 5_000  // for each part that is not about single changes
	longestText  = 900    // of a message or a command, which fits a part however it is escaped
	longestDiff  = 12_000 // once anything has to be cut, so that one diff does not push out all others
	frameBudget  = 700    // for the headings of the changes, and the note of what was cut
	foldBudget   = 150    // for the title of a stage's diffs
)

// class is how much a change matters to a reviewer. The last is cut first.
type class uint8

const (
	deletions class = iota
	updates         // and all else that touches an existing object
	creations
	reads
)

var classNouns = [...]string{deletions: "deletion", updates: "other change", creations: "creation", reads: "read"}

func classOf(c reviewed) class {
	switch action := expectedAction(c.PreviewChange); {
	case action.Destroys():
		return deletions
	case action == plan.Create:
		return creations
	}
	return updates
}

// piece is a change's line or its diff.
type piece struct {
	class class
	text  string
	stage int // set for a diff
}

func (p piece) isDiff() bool { return p.stage > 0 }

// fit returns the pieces that there is room for, and a paragraph about the others.
func fit(lines, diffs []piece, room int) (kept []piece, cuts string) {
	all := slices.Concat(lines, diffs)
	slices.SortStableFunc(all, func(a, b piece) int { return cmp.Compare(a.class, b.class) })
	if fitting(all, room) == len(all) {
		return all, ""
	}
	if all = list.Map(all, unpadded); fitting(all, room) == len(all) {
		return all, ""
	}
	isLong := func(p piece) bool { return p.isDiff() && len(p.text) > longestDiff }
	count := fitting(list.Map(all, shortened), room)
	cuts = "**This summary is cut to fit a comment.**"
	if count < len(all) {
		cuts += " It leaves out " + leftOut(all[count:]) + "."
	}
	if long := list.Filter(all[:count], isLong); len(long) > 0 {
		cuts += " It has only the start of " + plural(len(long), "long diff") + "."
	}
	return list.Map(all[:count], shortened), cuts + " The output of the run has everything.\n\n"
}

// fitting returns how many of the first pieces there is room for.
func fitting(pieces []piece, room int) int {
	room -= frameBudget
	frames := map[int]int{}
	for i, p := range pieces {
		if room -= len(p.text) + 1; p.isDiff() {
			frame := max(frames[p.stage], foldBudget+2*len(fenceFor(p.text)))
			room, frames[p.stage] = room-frame+frames[p.stage], frame
		}
		if room < 0 {
			return i
		}
	}
	return len(pieces)
}

var padding = regexp.MustCompile(`(?m)^(\+ +\w+) {2,}= `)

// unpadded takes out the spaces that line up the values of a new object. Much of its diff can be those.
func unpadded(p piece) piece {
	if p.isDiff() && p.class >= creations {
		p.text = padding.ReplaceAllString(p.text, "$1 = ")
	}
	return p
}

func shortened(p piece) piece {
	if p.isDiff() && len(p.text) > longestDiff {
		rest := plural(strings.Count(p.text[longestDiff:], "\n"), "more line")
		p.text = fmt.Sprintf("%s\n# (cut here: %s)\n", clipped(p.text, longestDiff), rest)
	}
	return p
}

func leftOut(pieces []piece) string {
	var lines, diffs [len(classNouns)]int
	for _, p := range pieces {
		if p.isDiff() {
			diffs[p.class]++
		} else {
			lines[p.class]++
		}
	}
	var parts []string
	for of, noun := range classNouns {
		if lines[of] > 0 {
			parts = append(parts, plural(lines[of], noun))
		}
		if diffs[of] > 0 {
			parts = append(parts, "the diffs of "+plural(diffs[of], noun))
		}
	}
	return strings.Join(parts, ", and ")
}
