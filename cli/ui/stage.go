package ui

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/stage/step"
)

// This file is the diffs of a staged run, in the order of the stages. closing.go is what follows them.

// stageView is a stage that has been planned.
type stageView struct {
	record.Stage
	rendering string // the engine's
	changes   []record.Change
	counts    plan.Counts
}

func viewOf(s step.Step) stageView {
	v := stageView{s.Record(), s.Plan.Rendering, s.Changes, countsOf(s.Changes)}
	if v.counts.Invoke = len(s.Actions); s.RefreshOnly {
		v.rendering = printed.WithoutDriftNote(v.rendering)
	}
	if len(s.Changes) == 0 {
		// Where nothing has needed the plan's JSON, the rendering tells.
		v.changes, v.counts = record.ChangesIn(plan.New(s.Plan.Outline, nil)), s.Plan.Counts
	}
	return v
}

// staged reports whether the run takes more than this stage.
func (v stageView) staged() bool { return v.Early || v.Number > 1 }

func (v stageView) lastStage() int {
	if v.Early {
		return max(v.Expected, v.Number+1)
	}
	return v.Number
}

// standing says which stage this is and what it comes to.
func (v stageView) standing() string {
	switch {
	case v.RefreshOnly:
		return fmt.Sprintf("Stage %d of %d expected: it only refreshes, and makes %s.", v.Number, v.lastStage(), plural(len(v.Changes), "move"))
	case v.Early:
		return fmt.Sprintf("Stage %d of %d expected: %s", v.Number, v.lastStage(), toDo(v.counts))
	case v.counts == plan.Counts{} && v.rendering == "":
		return fmt.Sprintf("Stage %d of %[1]d.", v.Number) // a saved plan that was not read
	}
	return fmt.Sprintf("Stage %d of %[1]d: %s", v.Number, toDo(v.counts))
}

// shown is what a run has printed, so that it prints nothing twice. The zero value is nothing.
type shown struct {
	latest map[string]string // the last diff under each heading, without colour
	texts  map[string]bool
}

// first reports whether a text is new, and remembers it.
func (s *shown) first(text string) bool {
	if s.texts == nil {
		s.texts = map[string]bool{}
	}
	text = diag.Plain(text)
	isNew := !s.texts[text]
	s.texts[text] = true
	return isNew
}

// preamble returns what is new of all that stands before the changes of some plans.
func (s *shown) preamble(plans ...printed.Rendering) (text string) {
	var legend string
	for _, p := range plans {
		if slices.Contains(list.Map(slices.Collect(strings.Lines(p.Drift)), s.first), true) {
			text += p.Drift
		}
		if strings.Count(p.Legend, "\n") > strings.Count(legend, "\n") {
			legend = p.Legend
		}
	}
	if legend != "" && s.first("the legend") {
		text += legend
	}
	return text
}

// diffs returns the sections that differ from what was last shown under their headings, and how many others there are.
func (s *shown) diffs(sections []printed.Section) (text string, repeats int) {
	var texts []string
	for _, section := range sections {
		if s.latest[section.Heading] != diag.Plain(section.Text) {
			texts = append(texts, section.Text)
		} else if section.Addr.Name != "" {
			repeats++
		}
	}
	if s.latest == nil {
		s.latest = map[string]string{}
	}
	// They are remembered only now, so that one section of a plan never hides another.
	for _, section := range sections {
		s.latest[section.Heading] = diag.Plain(section.Text)
	}
	return strings.Join(texts, "\n"), repeats
}

// diagnostics returns those that have not been shown. The engine repeats its warnings with every plan and apply.
func (s *shown) diagnostics(all []diag.Diagnostic) []diag.Diagnostic {
	return list.Filter(all, func(d diag.Diagnostic) bool {
		return !d.Warning || s.first(strings.TrimSpace(d.Summary+d.Raw))
	})
}

// onlyStage is the page of a run that is not known to take stages: the engine's own.
func (s *shown) onlyStage(v stageView) page {
	if v.rendering == "" {
		return nil
	}
	// A follow-up plan may come after it.
	own := printed.Split(v.rendering)
	s.preamble(own)
	s.diffs(own.Sections)
	return page{fromEngine("\n" + v.rendering + reset)}
}

// nextStage is the page of a stage that comes without a preview. It also returns how many diffs it leaves out.
func (s *shown) nextStage(v stageView, withTally bool) (p page, repeats int) {
	own := printed.Split(v.rendering)
	diffs, repeats := s.diffs(own.Sections)
	p = slices.Concat(paragraph(s.preamble(own)), s.heading(v.Stage, v.lastStage(), ""), paragraph(diffs))
	if repeats > 0 {
		p = append(p, plain(fmt.Sprintf("\n  # (%s as shown above)\n", plural(repeats, "change"))))
	}
	if withTally {
		p = append(p, paragraph(own.Tally)...)
	}
	return p, repeats
}

// allStages is the page of the first stage, with the preview of those after it.
func (s *shown) allStages(v stageView, o *step.Preview) page {
	own, full := printed.Split(v.rendering), printed.Split(o.Rendering)
	sections, outputs := diffsByStage(v.Number, own, full, o)
	diffs, _ := s.diffs(sections[v.Number])
	p := slices.Concat(paragraph(s.preamble(full, own)), s.heading(v.Stage, o.LastStage, ""), paragraph(diffs))

	rendered, unrendered := map[addr.Addr]bool{}, map[int][]record.PreviewChange{}
	for _, next := range stagesOf(o.Preview)[1:] {
		for _, section := range sections[next.Number] {
			rendered[section.Addr] = true
		}
	}
	for _, c := range o.Changes {
		if !rendered[c.Addr] {
			unrendered[c.Stage] = append(unrendered[c.Stage], c)
		}
	}
	for _, next := range stagesOf(o.Preview)[1:] {
		diffs, _ := s.diffs(sections[next.Number])
		p = slices.Concat(p, s.heading(next, o.LastStage, " (expected)"), paragraph(diffs), page{plain(changeList(unrendered[next.Number]))})
	}
	diffs, _ = s.diffs(outputs)
	return append(p, paragraph(diffs)...)
}

// diffsByStage sorts the diffs of the first stage's plan, the full plan and the trial plan by their stage.
func diffsByStage(
	first int, own, full printed.Rendering, o *step.Preview,
) (sections map[int][]printed.Section, outputs []printed.Section) {
	full.Sections = list.Filter(full.Sections, func(section printed.Section) bool { return !o.Outdated[section.Addr] })
	now, later := own.Sections, laterSections(full.Sections, own.Sections, o.TrialDiffs)
	if outputs = list.Filter(full.Sections, isOutputs); outputsCovered(now, outputs) {
		now = slices.DeleteFunc(now, isOutputs)
	}
	stageOf := map[addr.Addr]int{}
	for _, c := range o.Changes {
		stageOf[c.Addr] = c.Stage
	}
	sections = map[int][]printed.Section{first: now}
	for _, section := range later {
		number := stageOf[section.Addr]
		if number <= first {
			number = o.LastStage
		}
		sections[number] = append(sections[number], section)
	}
	return sections, outputs
}

func paragraph(text string) page {
	if diag.Blank(text) {
		return nil
	}
	return page{fromEngine("\n" + strings.Trim(text, "\n") + "\n" + reset)}
}

func isOutputs(s printed.Section) bool { return s.Heading == printed.OutputsHeading }

// laterSections returns the diffs of the full and the trial plan that the first stage lacks.
// An id can forge a heading, so one that stands twice hides nothing.
func laterSections(full, first, trial []printed.Section) []printed.Section {
	times := map[string]int{}
	for _, s := range full {
		times[s.Heading]++
	}
	inFirst := list.Set(list.Map(first, func(s printed.Section) string { return s.Heading }))
	later := slices.DeleteFunc(slices.Clone(full), func(s printed.Section) bool {
		return s.Heading == "" || isOutputs(s) || inFirst[s.Heading] && times[s.Heading] == 1
	})
	return append(later, trial...)
}

// outputsCovered reports whether the full plan's outputs say all that the first stage's sections do of them.
func outputsCovered(first, outputs []printed.Section) bool {
	words := func(line string) string { return strings.Join(strings.Fields(diag.Plain(line)), " ") }
	said := map[string]bool{}
	for _, s := range outputs {
		for line := range strings.Lines(s.Text) {
			said[words(line)] = true
		}
	}
	return !slices.ContainsFunc(first, func(s printed.Section) bool {
		return isOutputs(s) && slices.ContainsFunc(slices.Collect(strings.Lines(s.Text)), func(line string) bool { return !said[words(line)] })
	})
}

// heading names a stage, and says what it is for unless that has been said.
func (s *shown) heading(stage record.Stage, last int, remark string) page {
	p := page{plain("\n"), styled(bold, fmt.Sprintf("Stage %d of %d%s%s", stage.Number, last, remark, declaredAs(stage)))}
	if !stage.Early {
		return p
	}
	// Whether they were sure at the time makes no difference now.
	named := list.Map(stage.Targets, func(t record.Target) string { return t.Addr.String() })
	if !s.first(fmt.Sprint(stage.Number, named)) {
		return p
	}
	blockers := list.Filter(ownBlockers(stage), func(b record.Blocker) bool { return b.Spares == nil })
	if len(blockers) > 0 {
		p = append(p, plain("  Unblocks:\n"+listed("    ", blockers, blockerInShort, inReport)))
	}
	if spared, reads := sparedBy(stage); len(spared) > 0 {
		p = append(p, plain("  Spares:\n"+listed("    ", spared, addr.Addr.String, inReport)+
			"  They only look replaced, since these are put off:\n"+listed("    ", reads, blockerInShort, inReport)))
	}
	return append(p, plain("  Targets:\n"+listed("    ", optionalLast(stage.Targets), targetInShort, inReport)+helpersText("  ", stage)))
}

func helpersText(indent string, s record.Stage) string {
	if len(s.Helpers) == 0 {
		return ""
	}
	return indent + "Helpers, which keep create_before_destroy and go in the last stage:\n" + listed(indent+"  ", s.Helpers, addr.Addr.String, inReport)
}

func declaredAs(s record.Stage) string {
	if s.Declared == nil {
		return ""
	}
	return fmt.Sprintf(", for %q", s.Declared.Name)
}

// commandText says when a declared stage's command runs, and what it is.
func commandText(after record.After) string {
	return fmt.Sprintf("After stage %d, %q runs: %s", after.Stage, after.Name, strings.ReplaceAll(after.Command, "\n", "\n  "))
}

func blockerName(b record.Blocker) string {
	if b.Argument == "" {
		return b.Address
	}
	return fmt.Sprintf("%s (%s, %s)", b.Address, b.Argument, b.Place)
}

func blockerInShort(b record.Blocker) string {
	text := blockerName(b)
	if b.WaitsFor != "" {
		text += "\n      " + waitsFor(b.ByReference) + b.WaitsFor
	}
	if b.Through != "" {
		text += " through " + b.Through
	}
	return text + ifAny(", and %d more", b.Others)
}

func waitsFor(byReference bool) string {
	if byReference {
		return "may wait for "
	}
	return "waits for "
}

// optionalLast keeps optional targets from crowding what has to be there out of a list that is cut short.
func optionalLast(targets []record.Target) []record.Target {
	optional := func(t record.Target) bool { return t.Reason == record.Optional }
	return append(slices.DeleteFunc(slices.Clone(targets), optional), list.Filter(targets, optional)...)
}

func targetInShort(t record.Target) string {
	reason := map[record.Reason]string{
		record.Needed: "needed", record.Expected: "expected", record.Optional: "optional", record.AsDeclared: "declared", record.Undeclared: "not declared",
		record.ByReference: "may be needed: the blocked expression refers to it", record.Safety: "for safety: " + t.Why,
	}[t.Reason]
	return fmt.Sprintf("%s (%s)", t.Addr, reason)
}

func changeInShort(c record.Change) string {
	return string(c.Action) + " " + objectName(c.Addr, c.Deposed)
}

func objectName(a addr.Addr, deposed string) string {
	if deposed != "" {
		return a.String() + " (deposed object)"
	}
	return a.String()
}
