package ui

import (
	"cmp"
	"fmt"
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// closing is the last screen of a stage: all that its diffs come to.
type closing struct {
	stageView
	preview        *record.Preview // the run's, if it has shown one
	withPreview    bool            // that was shown with this stage
	applied        []tableRow
	repeats        int // its diffs that were left out, since they stand further up
	engineWarnings int
	between        bool
}

// sequel is what comes after a closing.
type sequel uint8

const (
	theApply sequel = iota
	aQuestion
	theEnd
)

// blocks returns the parts of the screen. warnings is tfstage's own that are yet to be shown.
func (c closing) blocks(next sequel, warnings []block, width int) []block {
	var blocks []block
	switch {
	case c.withPreview:
		total := sentences(slices.Concat(totalNotes(*c.preview), timeNotes(c.preview.Times)), 1)
		total.heading, total.style = totalLine(*c.preview), bold
		blocks = append(blocks, table(previewRows(*c.preview), width), total)
	case c.staged() && next == aQuestion:
		rows := c.rows()
		blocks = append(blocks, table(rows, width), sentences(totalOfRows(rows), 1))
	}
	notes := c.notes(next)
	for i, b := range append(warnings, c.commands(), sentences(notes, len(notes))) {
		b.joined = i > 0
		blocks = append(blocks, b)
	}
	switch {
	case next == aQuestion && c.staged():
		blocks = append(blocks, c.answered())
	case c.staged() && (next == theApply || !c.withPreview):
		blocks = append(blocks, block{heading: c.standing(), style: bold})
	}
	return blocks
}

// rows returns the stages as they stand part-way through a run.
func (c closing) rows() []tableRow {
	rows := append(slices.Clone(c.applied), tableRow{number: c.Number, counts: c.counts, why: whySeparate(c.Stage)})
	if len(c.applied) >= stagesAlwaysShown {
		// The stage that is asked about must not be cut.
		var sum plan.Counts
		for _, row := range c.applied {
			sum = sum.Plus(row.counts)
		}
		rows = []tableRow{{from: c.applied[0].number, number: c.Number - 1, counts: sum, why: "Applied"}, rows[len(rows)-1]}
	}
	switch {
	case !c.Early:
		return rows
	case c.preview == nil || c.preview.LastStage != c.lastStage():
		return append(rows, tableRow{number: c.Number + 1, uncounted: true, why: "The rest is planned after this stage"})
	}
	for _, row := range previewRows(*c.preview) {
		if row.time = ""; row.number > c.Number {
			rows = append(rows, row)
		}
	}
	// A deletion can come later than the preview had it.
	last := &rows[len(rows)-1]
	for _, w := range c.WarningsOf(record.LaterDestroy) {
		if slices.ContainsFunc(c.preview.Changes, func(p record.PreviewChange) bool {
			return p.Addr == w.Addr && p.Action == w.Action && p.Stage <= c.Number
		}) {
			last.counts = last.counts.With(w.Action)
		}
	}
	return rows
}

// totalOfRows does not start with "Plan:", since tools would take that for another plan.
func totalOfRows(rows []tableRow) []string {
	var total plan.Counts
	var remark string
	for _, row := range rows {
		if total = total.Plus(row.counts); row.mayGrow || row.uncounted {
			remark = " That may grow."
		}
	}
	return []string{"In all: " + toDo(total) + remark}
}

// commands lists those of the declared stages that a yes may start.
func (c closing) commands() block {
	b, commands := block{noun: "command"}, c.Commands
	if c.withPreview {
		commands = c.preview.Commands
	}
	for _, after := range commands {
		b.entries = append(b.entries, entry{text: commandText(after), rank: stageRank, count: 1})
	}
	return b
}

func (c closing) notes(next sequel) (notes []string) {
	if c.engineWarnings > 0 && c.staged() {
		notes = append(notes, fmt.Sprintf("The plan also has %s, after its diffs above.", plural(c.engineWarnings, "warning")))
	}
	if c.Early && c.between {
		notes = append(notes, "Your -between command runs after each early stage.")
	}
	if c.withPreview {
		needs := c.preview.Needs
		needs.AllowEarlyDestroy = needs.AllowEarlyDestroy && next == theEnd
		notes = append(notes, needsNotes(needs)...)
	}
	return notes
}

// approvesAll reports whether a yes stands for the whole preview.
func (c closing) approvesAll() bool { return c.withPreview && c.Approves == record.WholePreview }

const changesAlwaysShown = 4

// answered lists what a yes changes.
func (c closing) answered() block {
	b, changes := block{heading: c.standing(), style: bold, noun: "change", rest: "among the diffs above"}, c.changes
	if c.approvesAll() {
		b.heading, changes = fmt.Sprintf("All %d stages:", len(c.preview.Stages)+1), changesOf(*c.preview)
	}
	b.entries = changeEntries(changes, fewestGrouped)
	if len(b.entries) > changesAlwaysShown && b.entries[changesAlwaysShown].rank == deletionRank {
		b.rest = "" // no deletion may be left to be found among the diffs
	}
	if c.repeats > 0 {
		// Its diffs are spread over the run, so only this list has them all.
		b.rest, b.entries = "", changeEntries(changes, len(changes)+1)
	}
	for i := range min(len(b.entries), changesAlwaysShown) {
		b.entries[i].rank = leadRank
	}
	for _, action := range c.Actions {
		b.entries = append(b.entries, entry{text: "  invoke " + action.Address, rank: warningRank, count: 1})
	}
	return b
}

// changesOf returns what a preview expects to change.
func changesOf(p record.Preview) (changes []record.Change) {
	for _, c := range p.Changes {
		if action := expectedAction(c); action != plan.NoOp && action != plan.Unknown {
			changes = append(changes, record.Change{Addr: c.Addr, Deposed: c.Deposed, Action: action})
		}
	}
	return changes
}

// changeEntries lists deletions first, and the instances of a block as one entry if there are so many.
func changeEntries(changes []record.Change, fewest int) (entries []entry) {
	alike := func(c record.Change) string { return blockOf(c.Addr) + string(c.Action) + c.Deposed }
	for _, group := range groupedBy(changes, fewest, alike) {
		c := group[0]
		e := entry{text: "  " + ofGroup(changeInShort(c), c.Addr, len(group)), rank: changeRank, count: len(group)}
		if c.Action.Destroys() {
			e.rank = deletionRank
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.rank, b.rank) })
	return entries
}
