package ui

import (
	"cmp"
	"fmt"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/stage"
	"tfstage/stage/step"
)

// Display shows one run.
type Display interface {
	Event(stage.Event)
	Finish(*stage.Result, Invocation)
	// closeStage ends what is shown of the latest stage, and leaves room on the screen for what comes after.
	closeStage(next sequel, after page)
}

// Invocation is what a display needs to know of the command line.
type Invocation struct {
	Command  string // apply, destroy, plan or explain
	Applies  bool
	Destroy  bool
	Out      string // the file of plan -out
	ApplyOut string // the command that applies that file
	ApplyAll string // the one that also goes on from it
	// Refused is set when Resume is what was just refused, which is no way to go on.
	Refused bool
	Resume  string // the command that goes on from the result
	// Earlier is the durations of -timings, which the report keeps.
	Earlier []durations.Entry
	Remote  bool     // the engine ran the command itself, so there is no stage to tell of
	Details *Details // nil without -summary-details
}

// Text is the display for people.
type Text struct {
	Console *Console
	Verbose bool
	Quiet   bool          // leave out the engine's progress lines
	Between bool          // the user has a command for after each early stage
	Engine  func() string // names the engine, once a run turns out to be staged

	shown    shown
	preview  *record.Preview // once it is shown, the run's one "Plan:" line is tfstage's
	reviewed bool            // the run began with a saved stage, whose plan had that line
	upcoming *step.Preview   // to be shown with the next stage
	applied  []tableRow

	// These wait for the user's checks, whose output would push them off the screen.
	open   *closing
	faults []string
}

// Event implements Display.
func (t *Text) Event(event stage.Event) {
	console := t.Console
	console.activity.follow(event)
	switch e := event.(type) {
	case stage.Output:
		drawn := console.onProgress(func(p *progress) { p.note(e.Line) })
		console.print(outputPage(e.Line, t.Quiet, drawn)...)
	case stage.Note:
		console.print(plain("\n" + e.Text + "\n").onStderr(t.Quiet))
	case stage.Warning:
		if t.shown.first(e.Text) {
			t.faults = append(t.faults, e.Text)
		}
	case stage.Handled:
		if t.Verbose {
			console.print(diagnosticsPage(e.Diagnostics, true)...)
		}
	case stage.Working:
		if !console.onProgress(func(*progress) {}) {
			console.startProgress(console.activity.String, 0)
		}
	case stage.Expected:
		t.upcoming, t.preview = e.Preview, &e.Preview.Preview
	case stage.Proposed:
		console.stopProgress()
		t.openStage(viewOf(e.Step), e.Plan.Diagnostics)
	case stage.Applying:
		t.closeStage(theApply, nil)
		if total := steps(e.Step); total > 0 {
			console.startProgress(func() string { return barLabel(e.Step) }, total)
			console.onProgress(func(p *progress) { p.estimate = e.Estimate })
		}
	case stage.Applied:
		console.stopProgress()
		if e.Applied != nil {
			t.applied = append(t.applied, tableRow{number: e.Number, counts: e.Applied.Counts, why: "Applied"})
			console.print(diagnosticsPage(t.shown.diagnostics(diag.Warnings(e.Applied.Diagnostics)), false)...)
			console.print(appliedPage(e.Record(), e.Applied.Counts)...)
		}
	}
}

// openStage prints the diffs of a stage.
func (t *Text) openStage(v stageView, diagnostics []diag.Diagnostic) {
	diagnostics = t.shown.diagnostics(diagnostics)
	c := closing{stageView: v, preview: t.preview, withPreview: t.upcoming != nil, applied: t.applied, engineWarnings: len(diagnostics), between: t.Between}
	if intro := "\ntfstage: this configuration takes more than one stage.\n"; v.staged() && t.shown.first(intro) {
		t.Console.print(plain(intro + "Using " + t.Engine() + ".\n"))
	}
	var diffs page
	switch {
	case c.withPreview:
		diffs = t.shown.allStages(v, t.upcoming)
	case v.staged():
		diffs, c.repeats = t.shown.nextStage(v, t.preview == nil && !t.reviewed)
		t.reviewed = t.reviewed || v.rendering == ""
	default:
		diffs = t.shown.onlyStage(v)
	}
	t.Console.print(append(diffs, diagnosticsPage(diagnostics, false)...)...)
	t.open, t.upcoming = &c, nil
}

// closeStage implements Display.
func (t *Text) closeStage(next sequel, after page) {
	blocks, width := faultBlocks(t.faults), t.Console.width()
	if c := t.open; c != nil {
		blocks = c.blocks(next, append(t.warnings(*c, next), blocks...), width)
	}
	t.open, t.faults = nil, nil
	t.Console.print(fitted(blocks, screenRows-after.rows(width), width)...)
}

// warnings returns those of a stage that are new, and those that a question is about.
func (t *Text) warnings(c closing, next sequel) []block {
	s := c.Stage
	s.Warnings = list.Filter(s.Warnings, func(w record.Warning) bool {
		isNew := t.shown.first(warningKey(w))
		if w.Kind == record.LaterDestroy && next == aQuestion && c.approvesAll() {
			return false // the list of changes starts with it
		}
		return isNew || next != theApply && w.Kind != record.LaterDestroy
	})
	if !c.withPreview {
		return warningBlocks(s)
	}
	for _, later := range c.preview.Stages {
		for _, w := range later.Warnings {
			t.shown.first(warningKey(w))
		}
	}
	return previewWarnings(s, *c.preview)
}

func warningKey(w record.Warning) string { return string(w.Kind) + " " + warningText(w) }

// Finish implements Display.
func (t *Text) Finish(r *stage.Result, how Invocation) {
	t.Console.stopProgress()
	ending := endingPage(r, how)
	t.closeStage(theEnd, ending)
	t.Console.print(ending...)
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

func barLabel(s step.Step) string {
	if s.Number == 1 && !s.Early {
		return ""
	}
	return fmt.Sprintf("Stage %d:", s.Number)
}

// steps returns how many operations an apply will report.
func steps(s step.Step) int {
	c := s.Plan.Counts
	if c == (plan.Counts{}) || len(s.Record().Helpers) > 0 {
		c = countsOf(s.Record().Changes)
	}
	return c.Add + c.Change + c.Remove
}

// diagnosticsPage puts errors on the error stream, and warnings too if asked.
func diagnosticsPage(all []diag.Diagnostic, warningsToStderr bool) page {
	return list.Map(all, func(d diag.Diagnostic) span {
		text := cmp.Or(d.Raw, "Error: "+d.Summary)
		return fromEngine("\n" + strings.TrimRight(text, "\n") + "\n").onStderr(warningsToStderr || !d.Warning)
	})
}

// appliedPage says what an early stage has done.
func appliedPage(s record.Stage, counts plan.Counts) page {
	if !s.Early || s.Status != record.Applied {
		return nil
	}
	text := fmt.Sprintf("\nStage %d applied: %s.\n", s.Number, tally(counts))
	if deposed := halfReplaced([]record.Stage{s}, plan.Create); len(deposed) > 0 {
		text += "The old objects of these are deposed, and a later stage deletes them:\n" + listed("  ", deposed, addr.Addr.String, inReport)
	}
	return page{plain(text)}
}
