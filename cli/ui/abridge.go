package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/diag"
)

// diffLine is a line of a diff, with its place among the blocks that indentation shows.
type diffLine struct {
	raw    string
	place  int  // equal for the same line, in the same block, of two diffs
	parent int  // the index of the line that opens its block, or -1
	closes int  // the index of the line whose block it ends, or -1
	open   bool // it stands for something that was not known, or not shown
}

// linePlace tells a line from all others of its diff.
type linePlace struct {
	parent, occurrence int
	words              string
}

var (
	openEnded = regexp.MustCompile(`\(known after apply\)|^# \((\d+ unchanged \w+ hidden|if its key remains)\)$`)
	blockEnd  = regexp.MustCompile(`^[\]})]|^EOT`)
	// The column of a line's name counts as its depth, whether a mark stands before it or not.
	lineLead = regexp.MustCompile(`^ *((-/\+|\+/-|<=|[-+~]) )?`)
)

// diffLines reads the body of a diff. places numbers the lines, and is shared by the diffs that are compared.
func diffLines(body string, places map[linePlace]int) (lines []diffLine) {
	type opener struct{ index, depth int }
	var around []opener
	occurrences := map[linePlace]int{}
	for raw := range strings.Lines(body) {
		text := diag.Plain(raw)
		// The engine pads names to the longest in their block.
		name, value, _ := strings.Cut(strings.TrimSpace(text), " = ")
		words, depth := strings.TrimSpace(name)+" = "+value, len(lineLead.FindString(text))
		if name == "" {
			continue
		}
		line := diffLine{raw: raw, parent: -1, closes: -1, open: openEnded.MatchString(strings.TrimSpace(text))}
		for len(around) > 0 && around[len(around)-1].depth >= depth {
			if last := around[len(around)-1]; last.depth == depth && blockEnd.MatchString(name) {
				line.closes = last.index
			}
			around = around[:len(around)-1]
		}
		key := linePlace{parent: -1, words: words}
		if line.closes >= 0 {
			key.parent = lines[line.closes].place
		} else if len(around) > 0 {
			line.parent = around[len(around)-1].index
			key.parent = lines[line.parent].place
		}
		occurrences[key]++
		key.occurrence = occurrences[key]
		if _, numbered := places[key]; !numbered {
			places[key] = len(places)
		}
		line.place = places[key]
		around, lines = append(around, opener{len(lines), depth}), append(lines, line)
	}
	return lines
}

// abridged returns the lines of a diff's body that an earlier body lacks, inside their blocks. It
// returns all of it unless every line that was known then is still there, in the same block and order.
func abridged(earlier, now string) string {
	places := map[linePlace]int{}
	old, lines := diffLines(earlier, places), diffLines(now, places)
	indexOf, kept := map[int]int{}, make([]bool, len(lines))
	for i, line := range lines {
		indexOf[line.place], kept[i] = i, true
	}
	previous := -1
	for _, line := range old {
		i, stays := indexOf[line.place]
		if !stays && !line.open || stays && i < previous {
			return now
		}
		if stays {
			previous, kept[i] = i, false
		}
	}
	if !slices.Contains(kept, true) {
		return ""
	}
	for i, line := range slices.Backward(lines) {
		if around := max(line.parent, line.closes); kept[i] && around >= 0 {
			kept[around] = true
		}
	}
	var text strings.Builder
	hidden := 0
	for i, line := range lines {
		if kept[i] || line.closes >= 0 && kept[line.closes] {
			text.WriteString(line.raw)
		} else {
			hidden++
		}
	}
	if hidden > 0 {
		fmt.Fprintf(&text, "%s    # (%s as shown above)\n", reset, plural(hidden, "more line"))
	}
	return text.String()
}
