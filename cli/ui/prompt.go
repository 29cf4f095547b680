package ui

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/term"

	"tfstage/internal/model/bug"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/stage/step"
)

// Prompter asks the loop's questions on the console.
type Prompter struct {
	Console     *Console
	Display     Display // which has shown the stage
	AutoApprove bool
	Input       bool // false for -input=false
	Destroy     bool
	RefreshOnly bool
	Workspace   string
}

// Approve implements stage.Approver.
func (p *Prompter) Approve(ctx context.Context, s step.Step) error {
	question, next := p.question(s), aQuestion
	if p.AutoApprove || s.Record().Covered {
		question, next = nil, theApply
	}
	p.Display.closeStage(next, question)
	if err := p.Console.failure(); err != nil {
		return &stop.Error{Outcome: stop.Interrupted, Message: fmt.Sprintf("stage %d could not be shown (%s), so it was not applied; run again with somewhere for the output to go", s.Number, err)}
	}
	if next == theApply {
		return nil
	}
	return p.confirm(ctx, fmt.Sprintf("stage %d", s.Number), question)
}

// ApproveCommand implements stage.Approver.
func (p *Prompter) ApproveCommand(ctx context.Context) error {
	if p.AutoApprove {
		return nil
	}
	return p.confirm(ctx, "the command", prompt("Do you want to run this command?", "Only 'yes' will be accepted to approve."))
}

func (p *Prompter) confirm(ctx context.Context, subject string, question page) error {
	unanswered := func(why string) error {
		text := fmt.Sprintf("%s needs approval, but %s; answer \"yes\", or pass -auto-approve", subject, why)
		return &stop.Error{Outcome: stop.Declined, Message: text}
	}
	if !p.Input {
		return unanswered("input is turned off")
	}
	answer, err := p.ask(ctx, question, false)
	if err != nil {
		return unanswered("the input has ended")
	}
	if answer != "yes" {
		return &stop.Error{Outcome: stop.Declined, Message: subject + " was not approved"}
	}
	return nil
}

func (p *Prompter) question(s step.Step) page {
	question, effect := "Do you want to perform these actions", "The actions described above will be performed."
	switch {
	case p.Destroy && s.Early && s.Record().Approves != record.WholePreview:
		question, effect = "Do you really want to destroy these resources", fmt.Sprintf("This approves stage %d only. There is no undo.", s.Number)
	case p.Destroy:
		question, effect = "Do you really want to destroy all resources", "Everything listed above will be destroyed. There is no undo."
	case p.RefreshOnly:
		question, effect = "Would you like to update the state to reflect these changes", "No real object will be changed."
	case s.Early && s.Record().Approves == record.Exception:
		effect = fmt.Sprintf("This approves stage %d only. A later stage is asked about unless it stays inside the preview.", s.Number)
	case s.Early && s.Record().Approves == record.WholePreview:
		question, effect = "Do you want to perform all of these actions", "This approves every stage inside the preview. Any other is asked about."
	case s.Early:
		effect = fmt.Sprintf("This approves stage %d only. You are asked again before the next.", s.Number)
	}
	if p.Workspace != "default" {
		question += fmt.Sprintf(" in workspace %q", p.Workspace)
	}
	return prompt(question+"?", effect+"\n  Only 'yes' will be accepted to approve.")
}

func prompt(question, detail string) page {
	p := page{plain("\n"), styled(bold, question)}
	if detail != "" {
		p = append(p, plain("  "+detail+"\n").wrapped())
	}
	return append(p, plain("\n  Enter a value: "))
}

// Variable implements stage.Approver.
func (p *Prompter) Variable(ctx context.Context, name, description string, sensitive bool) (string, bool) {
	if !p.Input {
		return "", false
	}
	answer, err := p.ask(ctx, prompt("var."+name, description), sensitive)
	return answer, err == nil
}

func (p *Prompter) ask(ctx context.Context, question page, secret bool) (string, error) {
	defer p.Console.Yield()()
	in := p.Console.In
	fd, read := int(in.Fd()), func() ([]byte, error) { return readLine(in) }
	if p.Console.Interactive() {
		// What was typed during an apply is no answer to a plan that had not been shown.
		dropTypedAhead(fd)
		if modes, err := term.GetState(fd); err == nil && secret {
			defer func() { _ = term.Restore(fd, modes) }() // an interrupt leaves the echo off
			read = func() ([]byte, error) { return term.ReadPassword(fd) }
		}
	}
	p.Console.print(question...)
	defer p.Console.print(plain("\n"))
	var line []byte
	var err error
	ended := bug.Go(func() { line, err = read() })
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-ended:
		return strings.TrimRightFunc(string(line), unicode.IsSpace), err
	}
}

// readLine reads byte by byte, so that the next answer stays in the input.
func readLine(in io.Reader) ([]byte, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := in.Read(next); err != nil || next[0] == '\n' {
			return line, err
		}
	}
}
