package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage"
	"tfstage/stage/step"
)

// review is what any run comes to for its summary: the stages that were planned, and those expected after them.
type review struct {
	rows     []tableRow
	statuses []string // of each row, in an apply
	total    plan.Counts
	changes  []reviewed
	actions  []record.Action
	commands []record.After
	notes    []string
	warnings []block
}

// reviewed is one change, planned or expected.
type reviewed struct {
	record.PreviewChange
	unapplied bool
}

func reviewOf(r *stage.Result, how Invocation) (v review) {
	if !how.Applies && r.Preview != nil && len(r.Preview.Stages) > 0 {
		p := r.Preview.Preview
		first := p.Stages[0]
		if len(r.Stages) > 0 {
			first = r.Stages[0].Stage
		}
		v.addExpected(p, 0)
		v.actions, v.commands, v.warnings = p.Actions, p.Commands, previewWarnings(withoutLater(first), p)
	} else {
		for i, s := range r.Stages {
			v.addPlanned(s, how.Applies, i == len(r.Stages)-1)
		}
	}
	v.nameTriggers(r)
	return v
}

// addExpected adds the stages of a preview that come after the one with a number.
func (v *review) addExpected(p record.Preview, after int) {
	for _, row := range list.Filter(previewRows(p), func(row tableRow) bool { return row.number > after }) {
		v.rows, v.total = append(v.rows, row), v.total.Plus(row.counts)
		if after > 0 {
			v.statuses = append(v.statuses, "not started")
		}
	}
	p.Changes = list.Filter(p.Changes, func(c record.PreviewChange) bool { return c.Stage > after })
	for _, c := range p.Changes {
		v.changes = append(v.changes, reviewed{c, after > 0})
	}
	v.notes = slices.Concat(totalNotes(p), timeNotes(p.Times))
}

func (v *review) addPlanned(planned step.Step, applies, isLatest bool) {
	s := planned.Record()
	whole := withoutHalves(s.Changes)
	row := tableRow{number: s.Number, counts: countsOf(whole), why: whySeparate(s)}
	if !s.Early && len(v.rows) == 0 {
		row.why = "Nothing is blocked"
	}
	toCount := row.counts
	if s.Status != record.Planned {
		row.counts, row.time = countsOf(appliedChanges(s)), fmt.Sprintf("%.1fs", s.Seconds)
	}
	if !isLatest {
		toCount = row.counts // what it left undone is in a later stage
	}
	v.rows, v.total, v.actions = append(v.rows, row), v.total.Plus(toCount), append(v.actions, s.Actions...)
	if applies {
		v.statuses = append(v.statuses, strings.ReplaceAll(string(s.Status), "_", " "))
	}
	for _, c := range whole {
		entry := record.PreviewChange{
			Addr: c.Addr, Deposed: c.Deposed, Action: c.Action, Stage: s.Number, Certainty: record.ByEngine,
			Attributes: c.Attributes, KeepsOld: c.KeepsOld, Particulars: c.Particulars,
		}
		onlyOldIsLeft := c.KeepsOld && s.Status == record.Applied
		v.changes = append(v.changes, reviewed{entry, applies && !c.Applied && !onlyOldIsLeft})
	}
	switch {
	case !isLatest || !s.Early:
		s = withoutLater(s)
	case planned.Preview == nil:
		rest := tableRow{number: s.Number + 1, uncounted: true, why: "The rest is planned after this stage"}
		v.rows, v.statuses = append(v.rows, rest), append(v.statuses, "not started")
	default:
		v.addExpected(onwardFrom(s, planned.Preview.Preview), s.Number)
		s = withoutLater(s)
	}
	v.warnings = append(v.warnings, warningBlocks(s)...)
}

// withoutHalves leaves out the deletion or the creation that stands beside an unfinished replacement.
func withoutHalves(changes []record.Change) []record.Change {
	unfinished := map[addr.Addr]bool{}
	for _, c := range changes {
		unfinished[c.Addr] = unfinished[c.Addr] || c.Action == plan.Replace && !c.Applied
	}
	return list.Filter(changes, func(c record.Change) bool {
		return !c.Applied || c.Deposed != "" || !unfinished[c.Addr]
	})
}

// onwardFrom returns the preview of a stage for a table. That of a saved one has the changes, but not the stages.
func onwardFrom(s record.Stage, p record.Preview) record.Preview {
	p.Times = nil
	if len(p.Stages) == 0 {
		p.Stages = []record.Stage{s}
		for number := s.Number + 1; number < p.LastStage; number++ {
			p.Stages = append(p.Stages, record.Stage{Number: number, Early: true})
		}
	}
	return p
}

// nameTriggers gives their true reason to the replacements that an earlier stage has triggered.
// tfstage asks for those with -replace.
func (v *review) nameTriggers(r *stage.Result) {
	triggered := list.Set(r.Pending)
	if r.Preview != nil {
		for _, c := range r.Preview.Changes {
			triggered[c.Addr] = triggered[c.Addr] || c.ReplacedFor == record.Triggered
		}
	}
	for i, c := range v.changes {
		if c.ReplacedFor == record.Requested && triggered[c.Addr] {
			v.changes[i].ReplacedFor = record.Triggered
		}
	}
}

// withoutLater leaves out the warnings that a summary has among its deletions.
func withoutLater(s record.Stage) record.Stage {
	s.Warnings = list.Filter(s.Warnings, func(w record.Warning) bool { return w.Kind != record.LaterDestroy })
	return s
}

func (v review) table() string {
	columns := columnsOf(v.rows)
	rules := slices.Repeat([]string{"---:"}, len(columns))
	if v.statuses != nil {
		columns = slices.Insert(columns, 1, append([]string{"Status"}, v.statuses...))
		rules = slices.Insert(rules, 1, "---")
	}
	line := func(i int, why string) string {
		cells := list.Map(columns, func(column []string) string { return column[i] })
		return "| " + strings.Join(cells, " | ") + " | " + escaped(clipped(why, longestText)) + " |"
	}
	var lines []string
	for i, row := range v.rows {
		lines = append(lines, line(i+1, row.why))
	}
	rule := "| " + strings.Join(rules, " | ") + " | --- |"
	return line(0, "Why it is separate") + "\n" + rule + "\n" + within(partBudget, lines) + "\n"
}

var replaceReasons = map[record.ReplaceReason]string{
	record.Requested: "asked for with -replace",
	record.Tainted:   "it is tainted",
	record.Triggered: "forced by replace_triggered_by",
}

// text says what a change does, and why.
func (c reviewed) text() string {
	address := code(c.Addr.String())
	text, why := fmt.Sprintf("%s %s", c.Action, address), []string{}
	switch {
	case c.Action == plan.NoOp:
		text = "no change to " + address
	case c.Unplanned():
		text = address + " cannot be planned yet"
	case c.Action == plan.Move && c.MovedFrom != addr.Addr{}:
		text = "move " + code(c.MovedFrom.String()) + " to " + address
	case c.Action == plan.Update && len(c.Attributes) > 0:
		why = append(why, escaped(strings.Join(c.Attributes, ", ")))
	}
	if c.ReplacedFor != "" {
		why = append(why, replaceReasons[c.ReplacedFor])
	}
	if len(c.ForcedBy) > 0 {
		why = append(why, "forced by "+escaped(strings.Join(c.ForcedBy, ", ")))
	}
	if len(why) > 0 {
		text += ": " + strings.Join(why, "; ")
	}
	if remarks := c.remarks(); len(remarks) > 0 {
		text += " (" + strings.Join(remarks, "; ") + ")"
	}
	return text
}

func (c reviewed) remarks() (remarks []string) {
	add := func(holds bool, text string) {
		if holds {
			remarks = append(remarks, text)
		}
	}
	add(c.Deposed != "", "deposed object")
	add(c.Action != plan.Move && c.MovedFrom != addr.Addr{}, "moved from "+code(c.MovedFrom.String()))
	add(c.Action != plan.Import && c.Imports, "imported first")
	add(c.Trial && c.Certainty == record.Unknown, "if its key remains")
	add(c.Unplanned() && c.Expected != "", "expected: "+string(c.Expected))
	add(c.Certainty == record.Foreseen && !c.Trial, "expected")
	add(c.OrCreate, "or created, if no import names it")
	add(c.KeepsOld, "the old object is kept until the last stage")
	add(c.unapplied, "not applied")
	return remarks
}
