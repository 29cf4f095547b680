package ui

import (
	"fmt"
	"strings"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/diag"
	"tfstage/internal/record"
	"tfstage/runner"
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
	// Refused is set when Resume is what was just refused, which is no way to go on.
	Refused bool
	Resume  string // the command that goes on from the result
}

// Text is the display for people.
type Text struct {
	*Console
	Verbose bool
	Quiet   bool          // leave out the engine's progress lines
	Engine  func() string // names the engine, once a run turns out to be staged

	introduced bool
}

// Event implements Display.
func (t *Text) Event(event stage.Event) {
	switch e := event.(type) {
	case stage.Output:
		// The bar says what is still running.
		if barred := t.onBar(func(p *progress) { p.note(e.Line) }); e.Stderr || !t.Quiet && (!barred || e.Step != runner.Running) {
			t.engine(e.Stderr, e.Text)
		}
	case stage.Note:
		t.write(t.Quiet, clean("\n"+e.Text+"\n", false))
	case stage.Warning:
		t.styled(true, yellow, "Warning: "+e.Text)
	case stage.Handled:
		if t.Verbose {
			t.diagnostics(e.Diagnostics, true)
		}
	case stage.Expected:
		t.introduce()
		t.printf("\n%s", expectedStages(e.Outlook))
	case stage.Proposed:
		t.propose(e.Record(), e.Plan)
	case stage.Applying:
		t.startBar(steps(e.Stage))
	case stage.Applied:
		t.stopBar()
		t.applied(e.Stage)
	}
}

// steps returns how many operations an apply will report.
func steps(s *stage.Stage) int {
	if c := s.Plan.Counts; c != (runner.Counts{}) {
		return c.Add + c.Change + c.Remove
	}
	c := countsOf(s.Record().Changes)
	return c.Add + c.Change + c.Remove
}

var countsByAction = map[string]runner.Counts{
	"create": {Add: 1}, "update": {Change: 1}, "delete": {Remove: 1}, "replace": {Add: 1, Remove: 1}, "import": {Import: 1}, "forget": {Forget: 1},
}

func countsOf(changes []record.Change) (counts runner.Counts) {
	for _, c := range changes {
		counts = counts.Plus(countsByAction[c.Action])
	}
	return counts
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

func (t *Text) propose(s record.Stage, planned *runner.Plan) {
	switch {
	case s.Early:
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d", s.Number))
		t.printf("  Unblocks:\n%s  Targets:\n%s", listed("    ", s.Blockers, blockerInShort), listed("    ", s.Targets, targetInShort))
	case s.Number > 1:
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d (last)", s.Number))
	}
	if planned.Rendering != "" {
		t.engine(false, "\n"+planned.Rendering+reset)
	}
	t.diagnostics(planned.Diagnostics, false)
	// Cautions come after the plan, so that they stand next to the question.
	for _, group := range cautionGroups(s) {
		t.printf("\n")
		t.styled(false, group.style, group.heading)
		t.printf("%s%s", listed("  ", group.entries, strings.Clone), group.footnote)
	}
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
	name := fmt.Sprintf("%s (%s, %s)", b.Address, b.Argument, b.Place)
	if b.Forecast {
		name += " [forecast]"
	}
	return name
}

func blockerInShort(b record.Blocker) string {
	text := blockerName(b)
	if b.WaitsFor != "" {
		text += "\n      waits for " + b.WaitsFor
	}
	if b.Through != "" {
		text += " through " + b.Through
	}
	if b.Others > 0 {
		text += fmt.Sprintf(", and %d more", b.Others)
	}
	return text
}

func sourceName(s graph.Source) string { return addr.Join(s.Addr.String(), s.Attribute) }

func targetInShort(t record.Target) string {
	if t.Why != "" {
		return fmt.Sprintf("%s (%s): %s", t.Addr, t.Reason, t.Why)
	}
	return fmt.Sprintf("%s (%s)", t.Addr, t.Reason)
}

func changeInShort(c record.Change) string { return c.Action + " " + c.Addr.String() }

func tally(c runner.Counts) string {
	text := fmt.Sprintf("%d added, %d changed, %d destroyed", c.Add, c.Change, c.Remove)
	if c.Import > 0 {
		text = fmt.Sprintf("%d imported, %s", c.Import, text)
	}
	if c.Forget > 0 {
		text += fmt.Sprintf(", %d forgotten", c.Forget)
	}
	if c.Invoke > 0 {
		text += fmt.Sprintf(". Actions: %d invoked", c.Invoke)
	}
	return text
}
