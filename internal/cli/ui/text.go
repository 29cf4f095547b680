package ui

import (
	"fmt"
	"strings"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

// Display shows one run.
type Display interface {
	Event(stage.Event)
	Finish(*stage.Result, Invocation)
}

// Invocation is what a display needs to know of the command line.
type Invocation struct {
	Command  string // apply, destroy, plan or explain
	Applies  bool
	Destroy  bool
	Out      string // the file of plan -out
	ApplyOut string // the command that applies that file
	HasNote  bool   // that file has a note beside it
	// Refused is set when Resume is what was just refused, which is no way to go on.
	Refused bool
	Resume  string // the command that goes on from the result
	// Earlier is the durations of -timings, which the report keeps.
	Earlier []durations.Entry
}

// Text is the display for people.
type Text struct {
	*Console
	Verbose bool
	Quiet   bool          // leave out the engine's progress lines
	Between bool          // the user has a command for after each early stage
	Engine  func() string // names the engine, once a run turns out to be staged

	introduced bool
	previewed  bool           // the run's one "Plan:" line is tfstage's
	upcoming   *stage.Outlook // to be shown with the next stage
}

// Event implements Display.
func (t *Text) Event(event stage.Event) {
	switch e := event.(type) {
	case stage.Output:
		t.output(e.Line)
	case stage.Note:
		t.write(t.Quiet, clean("\n"+e.Text+"\n", false))
	case stage.Warning:
		t.styled(true, yellow, "Warning: "+e.Text)
	case stage.Handled:
		if t.Verbose {
			t.diagnostics(e.Diagnostics, true)
		}
	case stage.Working:
		t.startStatus(workingText(e))
	case stage.Expected:
		t.upcoming, t.previewed = e.Outlook, true
	case stage.Proposed:
		t.StopProgress()
		t.propose(e.Stage)
	case stage.Timed:
		t.onBar(func(p *progress) { p.estimate = e.Estimate })
	case stage.Applying:
		t.startBar(barLabel(e.Stage), steps(e.Stage))
	case stage.Applied:
		t.StopProgress()
		t.applied(e.Stage)
	}
}

func (t *Text) output(line printed.Line) {
	barred := t.onBar(func(p *progress) { p.note(line) })
	switch {
	case line.Stderr || line.Notice && t.Quiet:
		t.engine(true, line.Text)
	case t.Quiet:
	case barred && line.Step == printed.Running: // the bar says what is still running
	default:
		t.engine(false, line.Text)
	}
}

func workingText(w stage.Working) string {
	switch {
	case w.Blocked:
		return fmt.Sprintf("Blocked: working out stage %d", w.Stage)
	case w.Stage > 1:
		return fmt.Sprintf("Planning stage %d", w.Stage)
	}
	return "Planning"
}

func barLabel(s *stage.Stage) string {
	if s.Number == 1 && !s.Early() {
		return ""
	}
	return fmt.Sprintf("Stage %d:", s.Number)
}

// steps returns how many operations an apply will report.
func steps(s *stage.Stage) int {
	if c := s.Plan.Counts; c != (plan.Counts{}) {
		return c.Add + c.Change + c.Remove
	}
	c := countsOf(s.Record().Changes)
	return c.Add + c.Change + c.Remove
}

func (t *Text) diagnostics(all []diag.Diagnostic, allToErr bool) {
	for _, d := range all {
		if d.Raw == "" {
			d.Raw = "Error: " + d.Summary + "\n"
		}
		t.engine(allToErr || !d.Warning, "\n"+strings.TrimRight(d.Raw, "\n")+"\n")
	}
}

func (t *Text) introduce() {
	if !t.introduced {
		t.introduced = true
		t.printf("\ntfstage: this configuration takes more than one stage.\nEngine: %s\n", t.Engine())
	}
}

func (t *Text) propose(proposed *stage.Stage) {
	s, planned := proposed.Record(), proposed.Plan
	upcoming := t.upcoming
	t.upcoming = nil
	if upcoming != nil {
		t.introduce()
		t.printf("\n%s", expectedStages(upcoming.Preview, upcoming.Obstacle))
		t.later(upcoming, planned.Rendering)
	}
	switch {
	case s.Early:
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d", s.Number))
		t.printf("  Unblocks:\n%s  Targets:\n%s", listed("    ", s.Blockers, blockerInShort), listed("    ", optionalLast(s.Targets), targetInShort))
	case s.Number > 1:
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d (last)", s.Number))
	}
	rendering := planned.Rendering
	if t.previewed {
		rendering = withoutTally(rendering)
	}
	if rendering != "" {
		t.engine(false, "\n"+rendering+reset)
	}
	t.diagnostics(planned.Diagnostics, false)
	if upcoming != nil {
		total := totalLines(upcoming.Preview)
		t.styled(false, bold, "\n"+total[0])
		t.printf("%s", listed("  ", total[1:], strings.Clone))
	}
	if s.Early || s.Number > 1 {
		t.styled(false, bold, "\n"+standing(s, planned.Counts, planned.Rendering))
	}
	if s.Early && t.Between {
		t.printf("Your -between command runs after each early stage.\n")
	}
	// Warnings come after the plan, so that they stand next to the question.
	for _, group := range warningGroups(s) {
		t.printf("\n")
		t.styled(false, group.style, group.heading)
		t.printf("%s%s", listed("  ", group.entries, strings.Clone), group.footnote)
	}
}

// standing says which stage this is and what it comes to, for the line above the question.
func standing(s record.Stage, tallied plan.Counts, rendering string) string {
	counts := countsOf(s.Changes)
	counts.Invoke = len(s.Actions)
	if len(s.Changes) == 0 {
		counts = tallied
	}
	switch {
	case !s.Early && counts == plan.Counts{} && rendering == "":
		return fmt.Sprintf("Stage %d of %[1]d.", s.Number) // a saved plan that was not read
	case !s.Early:
		return fmt.Sprintf("Stage %d of %[1]d: %s", s.Number, toDo(counts))
	}
	return fmt.Sprintf("Stage %d of %d expected: %s", s.Number, max(s.Expected, s.Number+1), toDo(counts))
}

func (t *Text) applied(s *stage.Stage) {
	if s.Applied == nil {
		return
	}
	for _, d := range s.Applied.Diagnostics {
		if d.Warning {
			t.diagnostics([]diag.Diagnostic{d}, false)
		}
	}
	if s.Early() && !s.Applied.Failed {
		t.printf("\nStage %d applied: %s.\n", s.Number, tally(s.Applied.Counts))
	}
}

func blockerName(b record.Blocker) string {
	name := b.Address
	if b.Argument != "" {
		name += fmt.Sprintf(" (%s, %s)", b.Argument, b.Place)
	}
	if b.Forecast {
		name += " [forecast]"
	}
	return name
}

func blockerInShort(b record.Blocker) string {
	text := blockerName(b)
	if b.WaitsFor != "" {
		text += "\n      " + waitsFor(b.ByReference) + b.WaitsFor
	}
	if b.Through != "" {
		text += " through " + b.Through
	}
	if b.Others > 0 {
		text += fmt.Sprintf(", and %d more", b.Others)
	}
	return text
}

func waitsFor(byReference bool) string {
	if byReference {
		return "may wait for "
	}
	return "waits for "
}

// optionalLast keeps optional targets from crowding what has to be there out of a list that is cut short.
func optionalLast(targets []record.Target) []record.Target {
	var own, optional []record.Target
	for _, t := range targets {
		if t.Reason == record.Eager {
			optional = append(optional, t)
		} else {
			own = append(own, t)
		}
	}
	return append(own, optional...)
}

func targetInShort(t record.Target) string {
	if t.Reason == record.Fallback {
		t.Why = "the blocked expression refers to it, so it may be needed"
	}
	if t.Why != "" {
		return fmt.Sprintf("%s (%s): %s", t.Addr, t.Reason, t.Why)
	}
	return fmt.Sprintf("%s (%s)", t.Addr, t.Reason)
}

func changeInShort(c record.Change) string { return c.Action + " " + c.Addr.String() }
