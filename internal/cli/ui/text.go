package ui

import (
	"cmp"
	"fmt"
	"slices"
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
	Console *Console
	Verbose bool
	Quiet   bool          // leave out the engine's progress lines
	Between bool          // the user has a command for after each early stage
	Engine  func() string // names the engine, once a run turns out to be staged

	introduced bool
	previewed  bool            // the run's one "Plan:" line is tfstage's
	upcoming   *stage.Outlook  // to be shown with the next stage
	estimate   record.Estimate // of the next apply
}

// Event implements Display.
func (t *Text) Event(event stage.Event) {
	console := t.Console
	switch e := event.(type) {
	case stage.Output:
		drawn := console.onProgress(func(p *progress) { p.note(e.Line) })
		console.print(outputPage(e.Line, t.Quiet, drawn)...)
	case stage.Note:
		console.print(plain("\n" + e.Text + "\n").onStderr(t.Quiet))
	case stage.Warning:
		console.print(styled(yellow, "Warning: "+e.Text).onStderr(true))
	case stage.Handled:
		if t.Verbose {
			console.print(diagnosticsPage(e.Diagnostics, true)...)
		}
	case stage.Working:
		// A new label keeps the clock running.
		if !console.onProgress(func(p *progress) { p.label = workingText(e) }) {
			console.startProgress(workingText(e), 0)
		}
	case stage.Expected:
		t.upcoming, t.previewed = e.Outlook, true
	case stage.Proposed:
		console.StopProgress()
		view := stageView{
			Stage: e.Record(), rendering: e.Plan.Rendering, tallied: e.Plan.Counts, diagnostics: e.Plan.Diagnostics,
			preview: t.upcoming, previewed: t.previewed, between: t.Between,
		}
		if !t.introduced && (view.preview != nil || view.staged()) {
			t.introduced = true
			console.print(plain("\ntfstage: this configuration takes more than one stage.\nEngine: " + t.Engine() + "\n"))
		}
		t.upcoming = nil
		console.print(view.page()...)
	case stage.Timed:
		t.estimate = e.Estimate
	case stage.Applying:
		if total := steps(e.Stage); total > 0 {
			console.startProgress(barLabel(e.Stage), total)
			console.onProgress(func(p *progress) { p.estimate = t.estimate })
		}
		t.estimate = record.Estimate{}
	case stage.Applied:
		console.StopProgress()
		console.print(appliedPage(e.Stage)...)
	}
}

// Finish implements Display.
func (t *Text) Finish(r *stage.Result, how Invocation) {
	t.Console.StopProgress()
	t.Console.print(endingPage(r, how)...)
}

func outputPage(line printed.Line, quiet, hasProgress bool) page {
	switch {
	case line.Stderr || line.Notice && quiet:
		return page{fromEngine(line.Text).onStderr(true)}
	case quiet, hasProgress && line.Step == printed.Running: // the bar says what is still running
		return nil
	}
	return page{fromEngine(line.Text)}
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
	c := s.Plan.Counts
	if c == (plan.Counts{}) {
		c = countsOf(s.Record().Changes)
	}
	return c.Add + c.Change + c.Remove
}

// diagnosticsPage puts errors on the error stream, and warnings too if asked.
func diagnosticsPage(all []diag.Diagnostic, warningsToStderr bool) page {
	return mapped(all, func(d diag.Diagnostic) span {
		text := cmp.Or(d.Raw, "Error: "+d.Summary)
		return fromEngine("\n" + strings.TrimRight(text, "\n") + "\n").onStderr(warningsToStderr || !d.Warning)
	})
}

func warningsIn(all []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(all), func(d diag.Diagnostic) bool { return !d.Warning })
}

func appliedPage(s *stage.Stage) page {
	if s.Applied == nil {
		return nil
	}
	p := diagnosticsPage(warningsIn(s.Applied.Diagnostics), false)
	if s.Early() && !s.Applied.Failed {
		p = append(p, plain(fmt.Sprintf("\nStage %d applied: %s.\n", s.Number, tally(s.Applied.Counts))))
	}
	return p
}
