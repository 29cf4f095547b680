package ui

import (
	"fmt"
	"strings"

	"tfstage/graph"
	"tfstage/internal/addr"
	"tfstage/internal/diag"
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
	Destroy  bool
	Out      string // the file of plan -out
	ApplyOut string // the command that applies that file
	Resume   string // the command that goes on from the result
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
		t.propose(e.Stage)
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
	total := 0
	for _, c := range s.Changes {
		total += map[string]int{"create": 1, "update": 1, "delete": 1, "replace": 2}[c.Action]
	}
	return total
}

// WantsChanges reports whether a bar will be drawn, for which a saved plan has to be read.
func (t *Text) WantsChanges() bool { return t.width() > 0 }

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

func (t *Text) propose(s *stage.Stage) {
	switch {
	case s.Early():
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d", s.Number))
		t.printf("  Unblocks:\n%s  Targets:\n%s", listed("    ", s.Blockers, blockerInShort), listed("    ", s.Targets, targetInShort))
	case s.Number > 1:
		t.introduce()
		t.printf("\n")
		t.styled(false, bold, fmt.Sprintf("Stage %d (last)", s.Number))
	}
	if s.Plan.Rendering != "" {
		t.engine(false, "\n"+s.Plan.Rendering+reset)
	}
	t.diagnostics(s.Plan.Diagnostics, false)
	t.cautions(s)
}

// cautions come after the plan, so that they stand next to the question.
func (t *Text) cautions(s *stage.Stage) {
	caution := func(style, heading, body string) {
		t.printf("\n")
		t.styled(false, style, heading)
		t.printf("%s", body)
	}
	if len(s.Destructions) > 0 {
		caution(red, "CAUTION: this stage deletes or replaces objects before the rest can be planned:", listed("  ", s.Destructions, func(d stage.Destruction) string {
			text := changeInShort(d.Change)
			if len(d.Dependents) > 0 {
				text += "\n    These go on pointing at the old object until a later stage:\n" + strings.TrimRight(listed("      ", d.Dependents, addr.Addr.String), "\n")
			}
			return text
		}))
	}
	if len(s.Repeats) > 0 {
		caution(red, "CAUTION: every plan replaces these, so they run again in later stages:", listed("  ", s.Repeats, func(r stage.Repeat) string {
			return fmt.Sprintf("%s (%s at %s)", r.Addr, r.Call.Function, r.Call.Place)
		}))
	}
	if len(s.Unanswered) > 0 {
		caution(red, "CAUTION: tfstage cannot tell whether staging replaces these, or runs them more than once:", listed("  ", s.Unanswered, addr.Addr.String))
	}
	if len(s.ChangedFiles) > 0 {
		caution(red, "CAUTION: these files changed during the run. The plan above is of what they hold now:", listed("  ", s.ChangedFiles, strings.Clone))
	}
	if len(s.Later) > 0 {
		caution(yellow, "Already known to come in a later stage:", listed("  ", s.Later, changeInShort))
	}
	if s.Unrefreshed {
		caution(yellow, "This destroy was planned without refresh (-refresh=false), because refreshing is blocked by:",
			listed("  ", s.Blockers, blockerName)+
				"The plan goes by the state alone: it may list objects that are already gone, and it\nreads no data source. Nothing is created or updated.\n")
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

func blockerName(b graph.Blocker) string {
	name := fmt.Sprintf("%s (%s, %s)", b.Addr, b.Argument, b.Place)
	if b.Hidden {
		name += " [forecast]"
	}
	return name
}

func blockerInShort(b graph.Blocker) string {
	if len(b.Sources) == 0 {
		return blockerName(b)
	}
	source := b.Sources[0]
	text := blockerName(b) + "\n      waits for " + sourceName(source)
	if spread := source.Spread(); source.Cause == "" && spread.Spread != graph.Direct && spread.Spread != graph.ComputedKey {
		text += fmt.Sprintf(" through %s at %s", spread.Name, spread.Place)
	}
	if len(b.Sources) > 1 {
		text += fmt.Sprintf(", and %d more", len(b.Sources)-1)
	}
	return text
}

func sourceName(s graph.Source) string { return addr.Join(s.Addr.String(), s.Attribute) }

func targetInShort(t stage.Target) string { return fmt.Sprintf("%s (%s)", t.Addr, t.Reason) }

func changeInShort(c stage.Change) string { return c.Action + " " + c.Addr.String() }

func tally(c runner.Counts) string {
	text := fmt.Sprintf("%d added, %d changed, %d destroyed", c.Add, c.Change, c.Remove)
	if c.Import > 0 {
		text = fmt.Sprintf("%d imported, %s", c.Import, text)
	}
	if c.Forget > 0 {
		text += fmt.Sprintf(", %d forgotten", c.Forget)
	}
	return text
}
