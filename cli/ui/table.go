package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// tableRow is one stage in the table of stages.
type tableRow struct {
	number    int
	from      int // set if it stands for the stages from that one on
	counts    plan.Counts
	mayGrow   bool // it creates instances whose number is not known
	uncounted bool
	time, why string
}

func (r tableRow) label() string {
	if r.from > 0 {
		return fmt.Sprintf("%d-%d", r.from, r.number)
	}
	return strconv.Itoa(r.number)
}

// previewRows returns a row for each stage that a preview expects.
func previewRows(p record.Preview) []tableRow {
	rows := list.Map(stagesOf(p), func(s record.Stage) tableRow {
		return tableRow{number: s.Number, why: whySeparate(s), uncounted: p.Partial && s.Number > p.Stages[0].Number}
	})
	for _, c := range p.Changes {
		row := &rows[c.Stage-rows[0].number]
		row.counts, row.mayGrow = row.counts.With(expectedAction(c)), row.mayGrow || !c.Addr.Exact()
		if c.KeepsOld {
			row.counts.Remove--
			rows[len(rows)-1].counts.Remove++
		}
	}
	if p.Times != nil {
		for i, seconds := range p.Times.Seconds {
			rows[i].time = strings.TrimPrefix(about(seconds), "about ")
		}
	}
	return rows
}

// whySeparate names one blocker that waits for a stage. The shortest is most likely in the user's own code.
func whySeparate(s record.Stage) string {
	if !s.Early {
		return "Everything else"
	}
	switch {
	case s.RefreshOnly:
		return "A move has a blocked end, so a refresh-only plan makes it"
	case s.Declared != nil && (len(ownBlockers(s)) == 0 || hasTarget(s, record.AsDeclared)):
		return fmt.Sprintf("Declared as %q (%s)", s.Declared.Name, s.Declared.Place)
	case hasTarget(s, record.Undeclared):
		return "No declared stage needs these"
	case hasTarget(s, record.AsDeclared):
		return "-first names these"
	}
	reasons := list.Map(ownBlockers(s), func(b record.Blocker) string {
		switch {
		case b.Argument == "":
			return b.WaitsFor + " has to come first"
		case b.WaitsFor == "":
			return blockerName(b)
		case b.ByReference:
			return fmt.Sprintf("%s (%s) may need %s", b.Address, b.Place, b.WaitsFor)
		}
		return fmt.Sprintf("%s (%s) needs %s", b.Address, b.Place, b.WaitsFor)
	})
	if len(reasons) == 0 {
		return "A later stage needs it"
	}
	why := slices.MinFunc(reasons, func(a, b string) int { return len(a) - len(b) })
	if len(reasons) > 1 {
		why += "; " + plural(len(reasons)-1, "more blocker")
	}
	return why
}

func hasTarget(s record.Stage, reason record.Reason) bool {
	return slices.ContainsFunc(s.Targets, func(t record.Target) bool { return t.Reason == reason })
}

// ownBlockers returns those that a stage is for. The blockers of a destroy only keep it from refreshing.
func ownBlockers(s record.Stage) []record.Blocker {
	if len(s.WarningsOf(record.Unrefreshed)) > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Blockers), record.Blocker.IsDeclaredStage)
}

type column struct {
	title    string
	optional bool // it is left out if it has nothing to tell
	cell     func(tableRow) string
}

func countColumn(title string, optional bool, count func(plan.Counts) int) column {
	return column{title, optional, func(r tableRow) string {
		switch text := strconv.Itoa(count(r.counts)); {
		case r.uncounted && !optional:
			return "?"
		case r.mayGrow && title == "Add":
			return text + "+"
		default:
			return text
		}
	}}
}

var columns = []column{
	{"Stage", false, tableRow.label},
	countColumn("Import", true, func(c plan.Counts) int { return c.Import }),
	countColumn("Add", false, func(c plan.Counts) int { return c.Add }),
	countColumn("Change", false, func(c plan.Counts) int { return c.Change }),
	countColumn("Destroy", false, func(c plan.Counts) int { return c.Remove }),
	countColumn("Forget", true, func(c plan.Counts) int { return c.Forget }),
	{"Time", true, func(r tableRow) string { return r.time }},
}

func columnsFor(rows []tableRow) []column {
	return list.Filter(columns, func(c column) bool {
		filled := func(r tableRow) bool { return c.cell(r) != "" && c.cell(r) != "0" }
		return !c.optional || slices.ContainsFunc(rows, filled)
	})
}

// table returns the rows as a block for a terminal of that width, or with 0 of any.
func table(rows []tableRow, width int) block {
	lines := make([]string, len(rows)+1)
	for i, c := range columnsFor(rows) {
		cells := slices.Insert(list.Map(rows, c.cell), 0, c.title)
		widest := slices.Max(list.Map(cells, func(cell string) int { return len(cell) }))
		if i == 0 {
			widest = -widest // the stage's number stands at the left
		}
		for row, cell := range cells {
			lines[row] += fmt.Sprintf("%*s  ", widest, cell)
		}
	}
	b := block{heading: lines[0] + "Why it is separate", style: bold, noun: "stage", rest: "headed above"}
	for i, row := range rows {
		b.entries = append(b.entries, entry{text: withWhy(lines[i+1], row.why, width), rank: stageRank, count: 1})
	}
	for i := range min(len(rows), stagesAlwaysShown) {
		b.entries[i].rank = neverCut
	}
	return b
}

const stagesAlwaysShown = 3

// withWhy ends a row with its reason, which goes under the numbers if an address in it is too long for its column.
func withWhy(numbers, why string, width int) string {
	longest := slices.Max(list.Map(strings.Split(why, " "), func(word string) int { return len(word) }))
	if width > 0 && len(numbers)+longest > width {
		return strings.TrimRight(numbers, " ") + "\n" + wrapped("  "+why, width)
	}
	indent := strings.Repeat(" ", len(numbers))
	return numbers + strings.TrimPrefix(wrapped(indent+why, width), indent)
}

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
