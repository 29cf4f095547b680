package ui

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"tfstage/internal/model/list"
)

// screenRows is how much a person is sure to see of what stands before a question.
const screenRows = 30

// block is a list, or some sentences, on the last screen.
type block struct {
	heading, style string
	entries        []entry
	noun           string // what an entry counts
	rest           string // where the entries that are cut can be found; if empty, the whole block is printed above
	joined         bool   // no empty line stands before it
	stderr         bool
}

type entry struct {
	text  string
	rank  rank
	count int // of what it stands for
}

// rank orders the cuts: the highest goes first.
type rank uint8

const (
	neverCut rank = iota
	leadRank      // the start of what an answer changes
	deletionRank
	stageRank
	warningRank
	changeRank
)

// sentences returns a block of lines, of which the first few are never cut.
func sentences(lines []string, sure int) block {
	b := block{noun: "note"}
	for i, line := range lines {
		b.entries = append(b.entries, entry{text: line, rank: warningRank, count: 1})
		if i < sure {
			b.entries[i].rank = neverCut
		}
	}
	return b
}

// fitted returns the blocks cut to so many rows, after those in full whose rest is nowhere else.
func fitted(blocks []block, rows, width int) page {
	blocks = list.Filter(blocks, func(b block) bool { return b.heading != "" || len(b.entries) > 0 })
	kept := list.Map(blocks, func(b block) []int { return b.mostWanted(screenRows) })
	screen := func() (p page) {
		for i, b := range blocks {
			p = append(p, b.page(kept[i])...)
		}
		return p
	}
	for i := nextToCut(blocks, kept); i >= 0 && screen().rows(width) > rows; i = nextToCut(blocks, kept) {
		kept[i] = kept[i][:len(kept[i])-1]
	}
	var above page
	for i, b := range blocks {
		if b.rest == "" && len(kept[i]) < len(b.entries) {
			b.heading, b.style, b.joined = strings.TrimSpace("In full: "+strings.TrimPrefix(b.heading, warningLead)), bold, false
			above = append(above, b.page(b.mostWanted(len(b.entries)))...)
		}
	}
	return append(above, screen()...)
}

// mostWanted returns the indexes of at most so many entries, in the order in which they are kept.
func (b block) mostWanted(most int) []int {
	indexes := make([]int, len(b.entries))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(i, j int) int { return int(b.entries[i].rank) - int(b.entries[j].rank) })
	return indexes[:min(len(indexes), most)]
}

// nextToCut returns the block whose last kept entry is wanted least, or -1. Of equals it takes the longest.
func nextToCut(blocks []block, kept [][]int) int {
	found, worst := -1, neverCut
	for i, b := range blocks {
		if len(kept[i]) == 0 {
			continue
		}
		r := b.entries[kept[i][len(kept[i])-1]].rank
		if r > worst || r == worst && found >= 0 && len(kept[i]) > len(kept[found]) {
			found, worst = i, r
		}
	}
	return found
}

func (b block) page(kept []int) (p page) {
	if !b.joined {
		p = append(p, plain("\n"))
	}
	if b.heading != "" {
		p = append(p, styled(b.style, b.heading).wrapped())
	}
	left := 0
	for _, e := range b.entries {
		left += e.count
	}
	for _, i := range slices.Sorted(slices.Values(kept)) {
		line := plain(b.entries[i].text + "\n")
		line.wraps = len(strings.Fields(line.text)) > 2 // an action stays with its address
		p, left = append(p, line), left-b.entries[i].count
	}
	if len(kept) < len(b.entries) {
		more := "more"
		if left > 0 {
			more = plural(left, "more "+b.noun)
		}
		p = append(p, plain("  and "+more+", "+cmp.Or(b.rest, `under "In full" above`)+"\n").wrapped())
	}
	return list.Map(p, func(s span) span { return s.onStderr(b.stderr) })
}

// rows returns how many rows of a terminal a page takes. With no width, that is its lines.
func (p page) rows(width int) (rows int) {
	var text strings.Builder
	for _, s := range p {
		text.WriteString(s.printable(false, width))
	}
	for line := range strings.Lines(text.String()) {
		if rows++; width > 0 {
			rows += max(utf8.RuneCountInString(line)-2, 0) / width
		}
	}
	return rows
}
